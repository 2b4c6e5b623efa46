import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, before, describe, it } from "mocha";
import { cached } from "../../../lab/cache.ts";
import { run } from "../../../lab/commands.ts";
import { unpackedPackages } from "../../../lab/debian.ts";
import { Lab, SUDO_USER } from "../../../lab/lab.ts";

const PASSWORD = "it's $ecret é";

const PLAYBOOK = `
- hosts: all
  gather_facts: false
  become: true
  tasks:
    - shell: echo $(id -un) >/tmp/{{item}}
      become_user: "{{item}}"
      loop: [root, nobody]
    - command: sleep 60
      timeout: 1
      ignore_errors: true
`;

describe("sudo-rs needs a password", function () {
  this.timeout(600_000);
  let lab, host;
  before(async () => {
    const tools = await unpackedPackages("sudo-rs", ["sudo-rs"]);
    const install = ["install", "-D", "--mode=4755", `${tools}/usr/bin/sudo-rs`];
    const layer = await cached("sudo-rs-layer", install, (folder) =>
      run([...install, `${folder}/usr/bin/sudo`]),
    );
    lab = await Lab.create("sudo-rs", { hosts: 1, layers: [layer] });
    [host] = lab.hosts;
    await host.run(`chpasswd; rm /etc/sudoers.d/*; echo '${SUDO_USER} ALL=(ALL:ALL) ALL' >/etc/sudoers`, {
      input: `${SUDO_USER}:${PASSWORD}\n`,
    });
    assert.match(await host.run("sudo --version 2>&1"), /sudo-rs/);
    writeFileSync(`${lab.folder}/site.yml`, PLAYBOOK);
  });
  after(() => lab?.destroy());

  function runWith(ansible_become_password) {
    const inventory = lab.writeInventory({ vars: { ansible_user: SUDO_USER, ansible_become_password } });
    return lab.keelson(["run", "-i", inventory, `${lab.folder}/site.yml`]);
  }

  it("names an absent password", async () => {
    const { status, output } = await runWith(undefined);
    assert.equal(status, 2, output);
    assert.match(output, /sudo to root failed on node1: [^]*Pass -K/);
  });

  it("names a wrong password", async () => {
    const { status, output } = await runWith("wrong");
    assert.equal(status, 2, output);
    assert.match(output, /sudo to root failed on node1: the password was not accepted/);
  });

  it("works with the right password, and can stop a command", async () => {
    const { status, output } = await runWith(PASSWORD);
    assert.equal(status, 0, output);
    assert.equal(await host.run("cat /tmp/root /tmp/nobody; pgrep -x sleep || :"), "root\nnobody");
  });
});
