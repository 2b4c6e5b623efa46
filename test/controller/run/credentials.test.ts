import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { startSshd } from "../../support/sshd.ts";
import { addressOf, confined, credentialsFor, here, requestFor } from "./support.ts";

describe("a run's credentials", () => {
  let sshd, other, keyOnly, knownHosts, wrongKey;
  const PING = [{ ping: null }];
  before(async () => {
    sshd = await startSshd();
    other = await startSshd({ users: { ann: { password: "ann's word" } }, sudoers: "ann ALL=(ALL) ALL" });
    ({ known_hosts: knownHosts, ...keyOnly } = credentialsFor(sshd));
    wrongKey = readFileSync(other.knownHosts, "utf8").replace(other.port, sshd.port);
  });
  after(() => Promise.all([sshd.stop(), other.stop()]));

  it("serve all hosts, single ones and delegates, as people save them", async () => {
    const { result, log, reached } = await confined(
      requestFor(sshd, [{ ping: null }, { command: "id -un", become: true, delegate_to: "node2" }], {
        inventory: {
          all: { hosts: { node1: addressOf(sshd), node2: { ...addressOf(other), ansible_user: "ann" } } },
        },
        limit: "node1",
        verbosity: 1,
        credentials: { "ssh-privatekey": keyOnly["ssh-privatekey"].trim().replaceAll("\n", "\r\n") },
        hostCredentials: {
          node1: { known_hosts: knownHosts.trim() },
          node2: {
            password: "ann's word\n",
            "become-password": "ann's word\r\n",
            known_hosts: credentialsFor(other).known_hosts,
          },
        },
      }),
    );
    assert.equal(result.reason, "Completed", log);
    assert.match(log, /stdout: root/);
    assert.deepEqual(reached, { node1: true, node2: true });
  });

  it("of a host replace the common login", async () => {
    const hostCredentials = { node1: { "ssh-privatekey": credentialsFor(other)["ssh-privatekey"] } };
    const { result, reached } = await confined(requestFor(sshd, PING, { hostCredentials }));
    assert.deepEqual([result.reason, result.untouched, reached], ["Unreachable", true, { node1: false }]);
    assert.match(result.message, /the key host-node1\/ssh-privatekey/);
  });

  it("reach a host through a jump host", async () => {
    const vars = { ansible_ssh_common_args: `-J root@127.0.0.1:${sshd.port}` };
    const { result, log } = await confined(requestFor(sshd, PING, { vars }));
    assert.equal(result.reason, "Completed", log);
  });

  it("serve the system's ssh in a Job", async () => {
    const vars = { ansible_connection: "openssh", ansible_ssh_common_args: "-F none -o IdentityAgent=none" };
    const request = requestFor(sshd, PING, { vars, credentials: keyOnly });
    const { result, log } = await here({ ...request, pinnedKeys: knownHosts });
    assert.equal(result.reason, "Completed", log);
    const first = await here({ ...request, pinsNewKeys: true });
    assert.equal(first.pinnedKeys, knownHosts, first.log);
  });

  it("refuse an unknown host key, whatever the playbook says", async () => {
    const vars = {
      ansible_host_key_checking: false,
      ansible_ssh_common_args: "-o StrictHostKeyChecking=no -o UserKnownHostsFile=none",
    };
    const { result, pinnedKeys } = await confined(requestFor(sshd, PING, { vars, credentials: keyOnly }));
    assert.deepEqual([result.reason, pinnedKeys], ["Unreachable", ""]);
    assert.match(result.message, /is not known[^]*known_hosts in the Inventory's Secret.*PinOnFirstContact/);
  });

  it("pin a new key at once, hold the host to it, and let the Secret replace it", async () => {
    const request = requestFor(sshd, PING, { credentials: keyOnly, pinsNewKeys: true });
    const reports = [];
    const first = await confined(request, { onReport: (report) => reports.push(report) });
    assert.deepEqual([first.result.reason, first.pinnedKeys], ["Completed", knownHosts]);
    assert.ok(reports.some(({ pinnedKeys }) => pinnedKeys === knownHosts));

    const changed = await confined({ ...request, pinnedKeys: wrongKey });
    assert.match(changed.result.message, /has changed[^]*put its new key in known_hosts/);
    const credentials = { ...keyOnly, known_hosts: wrongKey };
    const replaced = await confined({ ...request, credentials, pinnedKeys: knownHosts });
    assert.match(replaced.result.message, /has changed from the one in known_hosts:1/);
  });
});
