import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { after, before, describe, it } from "mocha";
import { sh } from "../../../../engine/transport/script.ts";
import { scratch } from "../../../support/scratch.ts";
import { freePort, publicKey, startSshd } from "../../../support/sshd.ts";
import { begin, eventually, isolate, output, target } from "../support.ts";
import { CLIENTS, fixtures, QUICK, unreachable } from "./support.ts";

const count = (sshd, pattern) => sshd.log().match(pattern)?.length ?? 0;
const logins = (sshd) => count(sshd, /^Accepted /gm);
/** By the kernel's table, since sshd does not log every end in the same words. */
function openConnections({ port }) {
  const hex = port.toString(16).toUpperCase().padStart(4, "0");
  return readFileSync("/proc/net/tcp", "utf8").match(new RegExp(`:${hex} \\w+:\\w+ 01 `, "g"))?.length ?? 0;
}

const hostBlock = (name, sshd, first = "") => `Host ${name}
  ${first}
  HostName 127.0.0.1
  Port ${sshd.port}
  User root
  IdentityFile ${sshd.key}
  UserKnownHostsFile ${sshd.knownHosts}\n`;

for (const ansible_connection of CLIENTS) {
  describe(`jump hosts, with ${ansible_connection}`, () => {
    const connect = isolate();
    const { cleanups, relayTo } = fixtures();
    let bastion, inner, node;
    before(async () => {
      [bastion, inner, node] = await Promise.all([
        startSshd({ config: `${QUICK}\nMaxStartups 3:100:3`, users: { ann: { password: "gate" } } }),
        startSshd({ config: `${QUICK}\nMaxSessions 0`, address: "[::1]" }),
        startSshd({ config: QUICK }),
      ]);
    });
    after(() => Promise.all([bastion, inner, node].map((sshd) => sshd.stop())));

    const configFile = (bastionFirst) =>
      `${scratch({
        config:
          hostBlock("bastion", bastion, bastionFirst) +
          hostBlock("inner ::1", inner, "HostName ::1") +
          hostBlock("node*", node),
      })}/config`;
    const behind = (args, variables = {}, name = "node1", config = configFile()) =>
      target({ ansible_connection, ansible_ssh_common_args: `-F ${config} ${args}`, ...variables }, name);
    const greet = (where, options) => output(connect(options).host(where), "echo hi");

    it("takes 30 hosts through one connection to a bastion with MaxStartups 3:100:3, and then hangs up", async () => {
      const [connections, config, earlier] = [connect(), configFile(), logins(bastion)];
      const names = Array.from({ length: 30 }, (_, index) => `node${index}`);
      const hosts = names.map((name) => connections.host(behind("-J bastion", {}, name, config)));
      assert.deepEqual(
        await Promise.all(hosts.map((host, index) => output(host, `echo node${index}`))),
        names,
      );
      assert.equal(logins(bastion), earlier + 1);
      await eventually(() => openConnections(bastion) === 1);
      await connections.close();
      await eventually(() => openConnections(bastion) === 0);
    });

    it("gets separate runs through the bastion's throttling", async () => {
      const greetings = Array.from({ length: 6 }, () => greet(behind("-J bastion")));
      assert.deepEqual(await Promise.all(greetings), Array(6).fill("hi"));
    });

    it("follows a chain, each hop with its own settings and host key", async () => {
      const earlier = [bastion, inner].map(logins);
      const host = connect().host(behind(`-J bastion,root@[::1]:${inner.port}`));
      const stdin = randomBytes(6_000_000);
      assert.ok((await host.run(sh`cat`, { stdin })).stdout.equals(stdin));
      assert.deepEqual(
        [bastion, inner].map(logins),
        earlier.map((number) => number + 1),
      );
    });

    it("shares a bastion that is spelt as a ProxyCommand", async () => {
      const [connections, config, earlier] = [connect(), configFile(), logins(bastion)];
      const args = `-o ProxyCommand="ssh -F ${config} -W %h:%p -q root@bastion"`;
      await Promise.all(
        ["node1", "node2"].map((name) => output(connections.host(behind(args, {}, name)), ":")),
      );
      assert.equal(logins(bastion), earlier + 1);
    });

    it("refuses a bastion whose key has changed, whatever its settings", async () => {
      const file = `${scratch()}/known_hosts`;
      writeFileSync(file, `[127.0.0.1]:${bastion.port} ${publicKey(node.hostKeys.ed25519)}\n`);
      const config = configFile(`UserKnownHostsFile ${file}\nStrictHostKeyChecking no`);
      await unreachable(
        greet(behind("-J bastion", {}, "node1", config), { acceptNewHostKeys: true }),
        /^Could not reach node1 through the jump host bastion\. The host key of bastion .* has changed/,
      );
    });

    it("says which leg failed", async () => {
      const port = await freePort();
      await unreachable(
        greet(behind(`-J bastion:${port}`)),
        /^Could not reach node1 through the jump host bastion\. Could not connect to bastion .*refused/,
      );
      await unreachable(
        greet(behind("-J bastion", { ansible_port: port })),
        /^Could not connect to node1 \(127.0.0.1:\d+, through bastion\): the jump host /,
      );
    });

    it("asks once for a bastion's password, and never gives it the host's", async () => {
      const config = configFile("User ann\nPubkeyAuthentication no");
      const where = (name) => behind("-J bastion", { ansible_password: "gate" }, name, config);
      await unreachable(greet(where("node1")), /Could not log in to bastion .* as ann/);
      const questions = [];
      const connections = connect({ ask: async (question) => (questions.push(question), "gate") });
      await Promise.all(["node1", "node2"].map((name) => output(connections.host(where(name)), ":")));
      assert.deepEqual(questions, ["(ann@bastion) Password: "]);
    });

    for (const [fault, cut] of [
      ["resets", (socket) => socket.resetAndDestroy()],
      ["goes silent", (socket) => socket.unpipe()],
    ]) {
      it(`connects again after the link to the bastion ${String(fault)}`, async () => {
        const { sockets, ansible_port } = await relayTo(bastion.port);
        const config = configFile(
          `Port ${ansible_port}\nUserKnownHostsFile /dev/null\nServerAliveInterval 1\nServerAliveCountMax 1`,
        );
        const connections = connect({ acceptNewHostKeys: true });
        const [busy, idle] = ["node1", "node2"].map((name) =>
          connections.host(behind("-J bastion", {}, name, config)),
        );
        const log = `${scratch()}/log`;
        cleanups.push(() => writeFileSync(`${log}.end`, ""));
        await output(idle, ":");
        const { done } = await begin(
          busy,
          `echo once >>${log}; echo in; until [ -e ${log}.end ]; do sleep 0.05; done`,
        );
        sockets.forEach(cut);
        await unreachable(done, /^Lost the connection to node1 .*through bastion/);
        await output(busy, `touch ${log}.end; sleep 0.1`);
        assert.equal(await output(idle, "echo back"), "back");
        assert.equal(readFileSync(log, "utf8"), "once\n");
        assert.equal(sockets.length, 4);
      });
    }
  });
}
