import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { getent } from "../../../../engine/modules/facts/getent.ts";
import { packageFacts } from "../../../../engine/modules/facts/packages.ts";
import { serviceFacts } from "../../../../engine/modules/facts/services.ts";
import { sh } from "../../../../engine/transport/script.ts";
import { runModule } from "../../../support/modules.ts";
import { labHost, RPM_ROOT } from "../system/lab-host.ts";

describe("facts from a host's databases", () => {
  let machine, host;
  before(async function () {
    this.timeout(600_000);
    ({ machine, host } = await labHost());
  });
  async function factsOf(module, args = {}, on = host) {
    const { facts, changed, roundTrips } = await runModule(on, module, args, { check: true });
    assert.deepEqual([changed, roundTrips], [false, 1]);
    return facts;
  }

  it("getent gives one entry, or all, or null", async () => {
    assert.deepEqual(await factsOf(getent, { database: "passwd", key: "root", service: "files" }), {
      getent_passwd: { root: ["x", "0", "0", "root", "/root", "/bin/bash"] },
    });
    assert.deepEqual((await factsOf(getent, { database: "group" })).getent_group.root, ["x", "0", ""]);
    const { getent_hosts } = await factsOf(getent, { database: "hosts", service: "files" });
    assert.deepEqual(getent_hosts["127.0.1.1"], ["node1"]);
    const missing = { database: "passwd", key: "nemo" };
    await assert.rejects(factsOf(getent, missing), /could not be found/);
    assert.deepEqual(await factsOf(getent, { ...missing, fail_key: false }), {
      getent_passwd: { nemo: null },
    });
    await assert.rejects(factsOf(getent, { database: "nothing" }), /Unknown database/);
  });

  it("getent masks password hashes", async () => {
    await machine.run("useradd hashed; echo 'hashed:!$6$salt$hash' | chpasswd -e");
    const masked = [];
    await getent.plan({ database: "shadow", key: "hashed" }, { host, mask: (text) => masked.push(text) });
    assert.deepEqual(masked, ["$6$salt$hash"]);
  });

  it("service_facts tells running, disabled and masked services apart", async () => {
    const { services } = await factsOf(serviceFacts);
    const ssh = { name: "ssh.service", state: "running", status: "enabled", source: "systemd" };
    assert.deepEqual(services["ssh.service"], ssh);
    assert.equal(services["sshd.service"].state, "active");
    assert.equal(services["keepalived.service"].status, "disabled");
    assert.equal(services["systemd-binfmt.service"].status, "masked");
  });

  it("package_facts reads dpkg's database", async () => {
    const { packages } = await factsOf(packageFacts);
    const [version, arch] = (await machine.run("dpkg-query -W -f '${Version} ${Architecture}' sudo")).split(
      " ",
    );
    assert.deepEqual(packages.sudo, [{ name: "sudo", version, arch, category: "admin", source: "apt" }]);
    await assert.rejects(factsOf(packageFacts, { manager: "rpm" }), /The host has no rpm/);
  });

  it("package_facts reads rpm's database", async () => {
    const spec =
      "Name: kt\nVersion: 1.2\nRelease: 3\nSummary: x\nLicense: x\nBuildArch: noarch\n%description\n%files\n";
    const { host: inRoot } = await labHost({
      prefix: `unshare --mount sh -c 'mount --rbind /dev ${RPM_ROOT}/dev && mount --bind /proc ${RPM_ROOT}/proc && exec chroot ${RPM_ROOT} "$@"' sh`,
    });
    const withOwnDatabase = { run: (script) => inRoot.run(sh`export HOME=/tmp/facts; ${script}`) };
    const built =
      await withOwnDatabase.run(sh`mkdir "$HOME" && cd && echo '%_dbpath /tmp/facts/db' >.rpmmacros &&
      printf %s ${spec} >spec && rpmbuild --quiet -bb --define '__spec_clean_template exit' spec &&
      rpm -i --justdb rpmbuild/RPMS/*/*.rpm`);
    assert.equal(built.status, 0, built.stderr.toString());
    assert.deepEqual((await factsOf(packageFacts, {}, withOwnDatabase)).packages, {
      kt: [{ name: "kt", version: "1.2", release: "3", epoch: null, arch: "noarch", source: "rpm" }],
    });
  });
});
