import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, before, describe, it } from "mocha";
import { Lab, SUDO_USER } from "../../../lab/lab.ts";

const BOOT_ID = "cat /proc/sys/kernel/random/boot_id";

const PLAYBOOK = `
- hosts: inner
  gather_facts: false
  become: true
  tasks:
    - reboot: { reboot_timeout: 90, connect_timeout: 1 }
      register: restart
    - assert: { that: [restart.rebooted, restart is changed] }
    - shell: ${BOOT_ID} >/root/seen
`;

describe("a host reboots behind a bastion", function () {
  this.timeout(600_000);
  let lab;
  before(async () => (lab = await Lab.create("reboot", { hosts: 2 })));
  after(() => lab?.destroy());

  it("waits for the new boot, and goes on in it", async () => {
    const [bastion, host] = lab.hosts;
    const oldBoots = await Promise.all([bastion.run(BOOT_ID), host.run(BOOT_ID)]);
    writeFileSync(`${lab.folder}/site.yml`, PLAYBOOK);
    const config = `${lab.folder}/ssh_config`;
    writeFileSync(
      config,
      `Host ${host.address}\nProxyJump root@${bastion.address}\nHost *\nIdentityFile ${lab.privateKey}\nUserKnownHostsFile ${lab.knownHosts}\n`,
    );
    const inventory = lab.writeInventory({
      groups: { inner: [host] },
      vars: { ansible_user: SUDO_USER, ansible_ssh_common_args: `-F ${config}` },
    });
    const { status, output } = await lab.keelson(["run", "-i", inventory, `${lab.folder}/site.yml`]);
    assert.equal(status, 0, output);
    const newBoot = await host.run(BOOT_ID);
    assert.notEqual(newBoot, oldBoots[1]);
    assert.equal(await host.run("cat /root/seen"), newBoot);
    const logins = await host.run("journalctl --boot --output=cat --grep=^Accepted");
    assert.deepEqual([...new Set(logins.match(/(?<=from )\S+/g))], [bastion.address]);
    assert.equal(await bastion.run(BOOT_ID), oldBoots[0]);
  });
});
