import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { connect as connectTo, createServer } from "node:net";
import { after, afterEach, before, describe, it } from "mocha";
import { UnreachableError } from "../../../../engine/errors.ts";
import { scratch } from "../../../support/scratch.ts";
import { freePort, generateKey, publicKey, startSshd } from "../../../support/sshd.ts";
import { begin, isolate, output, run, target } from "../support.ts";

describe("logging in over SSH", () => {
  const connect = isolate();
  const cleanups = [];
  let sshd;
  before(
    async () => (sshd = await startSshd({ config: "RekeyLimit 1M", users: { ann: { password: "right" } } })),
  );
  after(() => sshd.stop());
  afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));

  const host = (variables, options) =>
    connect(options).host(
      target({
        ...sshd.variables,
        ansible_ssh_common_args: `-o UserKnownHostsFile=${sshd.knownHosts}`,
        ...variables,
      }),
    );
  const keyless = { ansible_ssh_private_key_file: null };
  const whoami = (variables) => output(host(variables), "id -un");
  const unreachable = (work, message) =>
    assert.rejects(
      work,
      (error) => (assert.match(error.message, message), error instanceof UnreachableError),
    );

  function authorized(type, passphrase) {
    const key = generateKey(`${scratch()}/key`, type, passphrase);
    appendFileSync(sshd.authorizedKeys, `${publicKey(key)}\n`);
    return key;
  }

  async function startAgent(keys) {
    process.env.SSH_AUTH_SOCK = `${scratch()}/agent`;
    const agent = spawn("ssh-agent", ["-D", "-a", process.env.SSH_AUTH_SOCK]);
    cleanups.push(() => agent.kill());
    await once(agent.stdout, "data");
    execFileSync("ssh-add", ["-q", ...keys]);
  }

  async function listen(serve) {
    const sockets = [];
    const server = createServer((socket) =>
      sockets.push(...[socket, serve(socket) ?? []].flat().map((end) => end.on("error", () => {}))),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    cleanups.push(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
    return { sockets, ansible_port: server.address().port };
  }

  /** A host behind a relay whose sockets a test can reset or silence. */
  async function relayedHost(args = "") {
    const { sockets, ansible_port } = await listen((socket) => {
      const onward = connectTo(sshd.port, "127.0.0.1");
      return socket.pipe(onward).pipe(socket) && onward;
    });
    return {
      sockets,
      relayed: host({ ansible_port, ansible_ssh_extra_args: args }, { acceptNewHostKeys: true }),
    };
  }

  it("uses key files of each type, and the default ones", async () => {
    for (const type of ["ecdsa", "rsa"])
      assert.equal(await whoami({ ansible_ssh_private_key_file: authorized(type) }), "root");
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
    execFileSync("ssh-keygen", ["-qp", "-a", "1", "-N", "passphrase", "-f", right]);
    assert.equal(await whoami({ ...only, ansible_ssh_private_key_file: right }), "root");
  });

  it("uses a password", async () => {
    assert.equal(await whoami({ ...keyless, ansible_user: "ann", ansible_password: "right" }), "ann");
  });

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

  for (const config of [
    "Ciphers aes128-ctr\nMACs hmac-sha1",
    "HostKeyAlgorithms ssh-rsa",
    "KexAlgorithms diffie-hellman-group14-sha1",
  ]) {
    it(`refuses a host that insists on ${config.split("\n").at(-1)}`, async () => {
      const weak = await startSshd({ config, hostKeyTypes: [config.includes("rsa") ? "rsa" : "ed25519"] });
      cleanups.push(() => weak.stop());
      await unreachable(run(connect().host(target(weak.variables)), ":"), /handshake .*no matching/);
    });
  }

  it("carries on through new key exchanges, also compressed", async () => {
    const stdin = Buffer.alloc(6_000_000, "keelson");
    for (const args of ["", "-C"]) {
      assert.ok(
        (await run(host({ ansible_ssh_extra_args: args }), "cat", { stdin })).stdout === stdin.toString(),
      );
    }
  });

  for (const [fault, args, cut, message] of [
    ["resets", "", (socket) => socket.resetAndDestroy(), /Lost the connection to node1 .*reset/],
    ["closes", "", (socket) => socket.end(), /Lost the connection to node1 .*closed/],
    [
      "goes silent",
      "-o ServerAliveInterval=1 -o ServerAliveCountMax=1",
      (socket) => socket.unpipe(),
      /stopped answering/,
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
