import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import { Lab } from "../lab/lab.ts";

const PUBLISH_WITHOUT_LISTS = `set -e
  mkdir -p /srv/debs/root/DEBIAN; cd /srv/debs
  printf '%s\\n' 'Package: kt-nft' 'Version: 1' 'Architecture: all' 'Maintainer: none' 'Description: test' |
    tee Packages >root/DEBIAN/control
  dpkg-deb -Znone -b root kt.deb
  printf 'Filename: ./kt.deb\\nSize: %s\\nSHA256: %.64s\\n' "$(stat -c %s kt.deb)" "$(sha256sum kt.deb)" >>Packages
  rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
  echo 'deb [trusted=yes] copy:/srv/debs ./' >/etc/apt/sources.list`;

describe("the pod_network role", function () {
  this.timeout(300_000);
  let lab;
  before(async () => (lab = await Lab.create("pod-network", { hosts: 1 })));
  after(() => lab?.destroy());

  it("installs its packages on a fresh image, which has no package lists", async () => {
    const [host] = lab.hosts;
    await host.run(PUBLISH_WITHOUT_LISTS);
    const vars = {
      kube_host: { name: host.name, install: { packages: ["kt-nft"], mtu: 1500 } },
      kube_cluster: { pod_subnet: "10.244.0.0/16" },
    };
    const playbook = join(lab.folder, "site.yml");
    writeFileSync(playbook, JSON.stringify([{ hosts: "all", gather_facts: false, roles: ["pod_network"] }]));

    const { status, output } = await lab.keelson(["run", "-i", lab.writeInventory({ vars }), playbook]);
    assert.equal(status, 0, output);
    assert.equal(await host.run("dpkg-query --show kt-nft"), "kt-nft\t1");
  });
});
