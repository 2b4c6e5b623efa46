import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, copyFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { connect as connectTo } from "node:net";
import { after, before, describe, it } from "mocha";
import { scratch } from "../../../support/scratch.ts";
import { freePort, generateKey, publicKey, startSshd } from "../../../support/sshd.ts";
import { begin, eventually, isolate, output, run, target } from "../support.ts";
import { CLIENTS, fixtures, QUICK, unreachable } from "./support.ts";

const PASSWORD = "it's $ecret \\ é";

function lock(key, ...format) {
  execFileSync("ssh-keygen", ["-qp", "-a", "1", ...format, "-N", "passphrase", "-f", key]);
  return key;
}

for (const ansible_connection of CLIENTS)
  describe(`logging in, with ${ansible_connection}`, () => {
    const connect = isolate();
    const { cleanups, listen, relayTo, startAgent } = fixtures();
    let sshd;
    before(
      async () =>
        (sshd = await startSshd({
          config: `${QUICK}\nRekeyLimit 1M`,
          users: { ann: { password: PASSWORD } },
        })),
    );
    after(() => sshd.stop());

    const host = (variables, options) =>
      connect(options).host(
        target({
          ...sshd.variables,
          ansible_connection,
          ansible_ssh_common_args: `-F none -o UserKnownHostsFile=${sshd.knownHosts}`,
          ...variables,
        }),
      );
    const isBuiltin = ansible_connection === "ssh";
    // The system's ssh would find its default keys in the real home folder.
    const keyless = { ansible_ssh_private_key_file: isBuiltin ? null : "/nonexistent" };
    const whoami = (variables, options) => output(host(variables, options), "id -un");
    function authorized(type, passphrase) {
      const key = generateKey(`${scratch()}/key`, type, passphrase);
      appendFileSync(sshd.authorizedKeys, `${publicKey(key)}\n`);
      return key;
    }

    /** A host behind a relay whose sockets a test can reset or silence. */
    async function relayedHost(args = "") {
      const { sockets, ansible_port } = await relayTo(sshd.port);
      return {
        sockets,
        relayed: host({ ansible_port, ansible_ssh_extra_args: args }, { acceptNewHostKeys: true }),
      };
    }

    it("uses key files of each type, and the default ones", async () => {
      for (const type of ["ecdsa", "rsa"])
        assert.equal(await whoami({ ansible_ssh_private_key_file: authorized(type) }), "root");
      if (!isBuiltin) return;
      mkdirSync(`${process.env.HOME}/.ssh`);
      copyFileSync(sshd.key, `${process.env.HOME}/.ssh/id_ed25519`);
      assert.equal(await whoami(keyless), "root");
    });

    it("uses the agent, unless IdentitiesOnly rules its keys out", async () => {
      const [wrong, right] = [generateKey(`${scratch()}/wrong`), authorized("rsa")];
      await startAgent([wrong, right]);
      assert.equal(await whoami(keyless), "root");
      const only = { ansible_ssh_extra_args: "-o IdentitiesOnly=yes" };
      await unreachable(whoami({ ...only, ansible_ssh_private_key_file: wrong }), /Tried the key \S+wrong$/);
      lock(right);
      assert.equal(await whoami({ ...only, ansible_ssh_private_key_file: right }), "root");
    });

    it("sends a password only once, and to no process's arguments", async () => {
      const ann = (ansible_password) => ({ ...keyless, ansible_user: "ann", ansible_password });
      const seen = await output(host(ann(PASSWORD)), "id -un; cat /proc/[0-9]*/cmdline");
      assert.ok(seen.startsWith("ann") && !seen.includes(PASSWORD));
      await unreachable(whoami(ann("wrong")), /^Could not log in to node1 .* as ann: .*Tried the password/);
      await eventually(() =>
        /closed by authenticating user ann|reset by authenticating user ann/.test(sshd.log()),
      );
      assert.equal(sshd.log().match(/Failed password for ann/g).length, 1);
    });

    it("answers keyboard-interactive with the password, also after a key from the agent", async () => {
      const pam = await startSshd({
        config: `${QUICK}\nUsePAM yes\nKbdInteractiveAuthentication yes\nAuthenticationMethods publickey,keyboard-interactive`,
        users: { ann: { password: PASSWORD } },
      });
      cleanups.push(pam.stop);
      const ann = { ...pam.variables, ansible_user: "ann", ansible_password: PASSWORD };
      assert.equal(await whoami(ann), "ann");
      await unreachable(
        whoami({ ...ann, ansible_password: null }, { ask: assert.fail }),
        /asked 'Password:', which takes ansible_password/,
      );
      await startAgent([pam.key]);
      const ansible_ssh_common_args = `-F none -o UserKnownHostsFile=${pam.knownHosts}`;
      assert.equal(await whoami({ ...ann, ...keyless, ansible_ssh_common_args }), "ann");
    });

    it("asks for a passphrase once for all hosts, again if it is wrong, and only for a key that is wanted", async () => {
      const [unwanted, locked] = [lock(generateKey(`${scratch()}/unwanted`)), lock(authorized("ed25519"))];
      rmSync(`${locked}.pub`);
      const [questions, answers] = [[], ["wrong", "passphrase"]];
      const connections = connect({
        ask: async (question, { secret }) => (questions.push([question, secret]), answers.shift()),
      });
      const variables = {
        ...sshd.variables,
        ansible_connection,
        ansible_ssh_private_key_file: unwanted,
        ansible_ssh_extra_args: `-i ${locked}`,
      };
      const users = ["a", "b", "c"].map((name) =>
        output(connections.host(target(variables, name)), "id -un"),
      );
      assert.deepEqual(await Promise.all(users), ["root", "root", "root"]);
      assert.deepEqual(questions, [
        [`Passphrase for ${locked}: `, true],
        [`That was wrong. Passphrase for ${locked}: `, true],
      ]);
    });

    it("explains an encrypted key that it cannot unlock", async () => {
      const variables = { ansible_ssh_private_key_file: lock(authorized("ecdsa"), "-m", "PEM") };
      await unreachable(
        whoami(variables),
        /key: it is encrypted, so load it with ssh-add, or run on a terminal/,
      );
      await unreachable(whoami(variables, { ask: async () => "" }), /its passphrase was not given/);
      assert.equal(await whoami(variables, { ask: async () => "passphrase" }), "root");
    });

    it("reaches an IPv6 address, however it is spelt", async () => {
      const six = await startSshd({ config: QUICK, address: "[::1]" });
      cleanups.push(six.stop);
      for (const ansible_host of ["[::1]", "0:0:0:0:0:0:0:1"]) {
        assert.equal(await whoami({ ...six.variables, ansible_host }), "root");
      }
    });

    it("waits out a server that turns connections away", async () => {
      const busy = await startSshd({ config: `${QUICK}\nMaxStartups 1:100:1` });
      cleanups.push(busy.stop);
      const idler = connectTo(busy.port, "127.0.0.1");
      await once(idler, "data");
      await unreachable(whoami({ ...busy.variables, ansible_timeout: 1 }), /^The SSH handshake with node1/);

      const user = whoami(busy.variables);
      await eventually(() => busy.log().includes("past MaxStartups"));
      idler.destroy();
      assert.equal(await user, "root");
    });

    if (isBuiltin)
      it("says what it tried, and what it could not", async () => {
        process.env.SSH_AUTH_SOCK = `${scratch()}/gone`;
        const [wrong, locked] = [generateKey(`${scratch()}/wrong`), authorized("ed25519", "passphrase")];
        await unreachable(
          whoami({
            ansible_ssh_private_key_file: wrong,
            ansible_ssh_extra_args: `-i ${locked} -i ~/missing`,
            ansible_password: "x",
          }),
          /^Could not log in to node1 \(127.0.0.1:\d+\) as root: permission denied \(the host accepts publickey\b.*Tried the key \S+wrong, the password\. .*agent at \S+gone.*it is encrypted.*missing: there is no such file$/,
        );
        await unreachable(whoami(keyless), /There was nothing to try/);
      });

    it("names the step that failed", async () => {
      await unreachable(whoami({ ansible_port: await freePort() }), /^Could not connect to node1 .*refused/);
      // A name with an empty label fails without a question to any name server.
      await unreachable(whoami({ ansible_host: "no..such" }), /^Could not look up node1 /);
      const silent = await listen(() => {});
      await unreachable(
        whoami({ ansible_port: silent.ansible_port, ansible_timeout: 1 }),
        /handshake .*no answer in 1 s/,
      );
      const web = await listen((socket) => void socket.end("HTTP/1.1 400 Bad Request\r\n\r\n"));
      await unreachable(whoami({ ansible_port: web.ansible_port }), /^The SSH handshake with node1 /);
    });

    it("can be aborted while it connects", async () => {
      const controller = new AbortController();
      const { ansible_port } = await listen(() => controller.abort(new Error("enough")));
      await assert.rejects(run(host({ ansible_port }), ":", { signal: controller.signal }), /enough/);
    });

    it("carries on through new key exchanges, also compressed", async () => {
      const stdin = Buffer.alloc(6_000_000, "keelson");
      for (const args of ["", "-C"]) {
        assert.ok(
          (await run(host({ ansible_ssh_extra_args: args }), "cat", { stdin })).stdout === stdin.toString(),
        );
      }
    });

    for (const [fault, args, cut, message] of [
      ["resets", "", (socket) => socket.resetAndDestroy(), /Lost the connection to node1 .*(reset|closed)/],
      ["closes", "", (socket) => socket.end(), /Lost the connection to node1 .*closed/],
      [
        "goes silent",
        "-o ServerAliveInterval=1 -o ServerAliveCountMax=1",
        (socket) => socket.unpipe(),
        /stopped answering|not responding/,
      ],
    ]) {
      it(`notices a link that ${String(fault)}, and reconnects without repeating the command`, async () => {
        const { sockets, relayed } = await relayedHost(args);
        const log = `${scratch()}/log`;
        const { done } = await begin(
          relayed,
          `echo once >>${log}; echo in; until [ -e ${log}.end ]; do sleep 0.05; done`,
        );
        cleanups.push(() => appendFileSync(`${log}.end`, ""));
        sockets.forEach(cut);
        await unreachable(done, message);
        await run(relayed, `touch ${log}.end; sleep 0.1`);
        assert.equal(readFileSync(log, "utf8"), "once\n");
      });
    }
  });
