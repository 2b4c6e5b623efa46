import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { after, before, describe, it } from "mocha";
import { sshTransports } from "../../../../engine/transport/ssh/transport.ts";
import { scratch } from "../../../support/scratch.ts";
import { generateKey, publicKey, startSshd } from "../../../support/sshd.ts";
import { eventually, isolate, output, target } from "../support.ts";
import { fixtures, QUICK, unreachable } from "./support.ts";

const CONNECTIONS = new URL("../../../../engine/transport/connections.ts", import.meta.url);

const sign = (authority, key, ...flags) =>
  execFileSync("ssh-keygen", ["-q", "-s", authority, "-I", "test", ...flags, `${key}.pub`]);

describe("choosing the system's ssh", () => {
  const connect = isolate();
  const { cleanups, startAgent } = fixtures();
  let sshd, authority;
  before(async () => {
    authority = generateKey(`${scratch()}/authority`);
    sshd = await startSshd({ config: `${QUICK}\nAcceptEnv *`, users: { ann: { password: "right" } } });
  });
  after(() => sshd.stop());

  async function another(options) {
    const server = await startSshd(options);
    cleanups.push(server.stop);
    return server;
  }
  const say = (variables, script = "echo hi", options = {}) =>
    output(connect(options).host(target({ ...sshd.variables, ...variables })), script);
  const withArgs = (ansible_ssh_extra_args) => ({ ansible_ssh_extra_args });

  it("connects where only CA-signed user keys are allowed, from a file or from the agent", async () => {
    const { variables, key, knownHosts } = await another({
      config: `${QUICK}\nAuthorizedKeysFile none\nTrustedUserCAKeys ${authority}.pub`,
    });
    await unreachable(say(variables), /permission denied/);
    sign(authority, key, "-n", "ann");
    await unreachable(
      say(variables),
      /as root: .*Tried .*the certificate \S+key.*because of \S+key-cert.pub$/,
    );
    sign(authority, key, "-n", "root");
    assert.equal(await say(variables), "hi");

    await startAgent([key]);
    const ansible_ssh_common_args = `-F none -o UserKnownHostsFile=${knownHosts}`;
    assert.equal(
      await say({ ...variables, ansible_ssh_common_args, ansible_ssh_private_key_file: sshd.key }),
      "hi",
    );
  });

  it("trusts a host by its certificate", async () => {
    const hostKey = generateKey(`${scratch()}/host`, "ecdsa");
    sign(authority, hostKey, "-h", "-n", "127.0.0.1");
    const { variables, knownHosts } = await another({
      config: `${QUICK}\nHostKey ${hostKey}\nHostCertificate ${hostKey}-cert.pub`,
    });
    writeFileSync(knownHosts, `@cert-authority * ${publicKey(authority)}\n`);
    assert.equal(await say(variables), "hi");
  });

  it("uses a key in a format that ssh2 cannot read", async () => {
    const key = generateKey(`${scratch()}/key`, "ecdsa");
    execFileSync("ssh-keygen", ["-qp", "-m", "PKCS8", "-N", "", "-f", key]);
    appendFileSync(sshd.authorizedKeys, `${publicKey(key)}\n`);
    assert.equal(await say({ ansible_ssh_private_key_file: key }), "hi");
  });

  for (const [config, args] of [
    ["KexAlgorithms diffie-hellman-group14-sha1", "-o KexAlgorithms=+diffie-hellman-group14-sha1"],
    ["Ciphers aes128-cbc", "-c aes128-cbc"],
    ["HostKeyAlgorithms ssh-rsa", "-o HostKeyAlgorithms=+ssh-rsa"],
  ]) {
    it(`reaches a host that insists on ${config}, but only with ${args}`, async () => {
      const { variables } = await another({
        config: `${config}\n${QUICK}`,
        hostKeyTypes: [config.includes("rsa") ? "rsa" : "ed25519"],
      });
      await unreachable(say(variables), /handshake .*no matching.*ssh failed too: .*Their offer/);
      assert.equal(await say({ ...variables, ...withArgs(args) }), "hi");
    });
  }

  it("holds ssh2 to the algorithms that the options allow", async () => {
    for (const args of ["-o KexAlgorithms=-curve*", "-o HostKeyAlgorithms=rsa-sha2-256"]) {
      await unreachable(say(withArgs(args)), /no matching/);
    }
    await unreachable(say(withArgs("-o PubkeyAcceptedAlgorithms=-ssh-ed25519")), /rules out the key/);
  });

  it("runs a ProxyCommand, whose own ssh never gets the host's password", async () => {
    const jump = `env ssh -F none -o UserKnownHostsFile=${sshd.knownHosts} -p ${sshd.port} -W %h:%p`;
    const through = (login) => withArgs(`-o ProxyCommand="${jump} ${login}"`);
    assert.equal(await say(through(`-i ${sshd.key} root@127.0.0.1`)), "hi");
    await unreachable(
      say({ ...through("-o PubkeyAuthentication=no ann@127.0.0.1"), ansible_password: "right" }),
      /ssh asked 'ann@127.0.0.1's password:', which takes a terminal.*because of ProxyCommand in the SSH arguments/,
    );
    assert.doesNotMatch(sshd.log(), /password for ann/);
    await unreachable(say(withArgs("-o ProxyCommand=no-such-program")), /no-such-program.*not found/);
  });

  it("honours options that ssh2 lacks, but not those for terminals", async () => {
    await startAgent([sshd.key]);
    const config = `${scratch({
      config: `Match exec true\nUser ann\nHost *\nSetEnv GREETING="a b"\nForwardAgent yes\nRequestTTY force
        RemoteCommand tmux\nLocalForward ${sshd.port} 127.0.0.1:1\nExitOnForwardFailure yes`,
    })}/config`;
    const variables = {
      ansible_user: null,
      ansible_ssh_common_args: `-F ${config} -o UserKnownHostsFile=${sshd.knownHosts}`,
    };
    assert.equal(await say(variables, 'id -un; echo "$GREETING"; ssh-add -l | wc -l'), "ann\na b\n1");
    assert.equal((await sshTransports({}))(target({ ...sshd.variables, ...variables })).user, "ann");
  });

  it("names a misspelt option, and a missing program", async () => {
    await unreachable(
      say(withArgs("-o Prot=22")),
      /Bad configuration option: prot.*because of Prot in the SSH arg/,
    );
    await unreachable(
      say({ ansible_ssh_executable: "/nonexistent/ssh" }),
      /^Could not run \/nonexistent\/ssh$/,
    );
  });

  it("leaves no process or folder behind when it is killed", async () => {
    const folder = scratch();
    const program = `import { Connections } from "${CONNECTIONS.href}";
      const host = new Connections({}).host(${JSON.stringify(target({ ...sshd.variables, ansible_connection: "openssh" }))});
      process.env.TMPDIR = "${folder}";
      await host.run({ source: ":" });
      console.log("in");`;
    const child = spawn(process.execPath, ["--import=tsx/esm", "--input-type=module"]);
    cleanups.push(() => child.kill());
    child.stdin.end(program);
    await once(child.stdout, "data");
    const isInUse = () =>
      String(execFileSync("sh", ["-c", "cat /proc/[0-9]*/cmdline 2>&1; :"])).includes(`${folder}/`);
    assert.ok(isInUse());
    child.kill("SIGKILL");
    await eventually(() => readdirSync(folder).length === 0 && !isInUse());
  });

  it("can do without the machine's files, agent and programs", async () => {
    await startAgent([sshd.key]);
    const files = { "/key": sshd.key, "/.ssh/known_hosts": sshd.knownHosts };
    const transportTo = await sshTransports(
      {},
      {
        home: "",
        environment: {},
        allowsAgent: false,
        allowsPrograms: false,
        read: (path) => files[path] && readFileSync(files[path], "utf8"),
        list: () => [],
        append: assert.fail,
      },
    );
    async function start(ansible_ssh_private_key_file, ansible_ssh_common_args) {
      const transport = transportTo(
        target({ ...sshd.variables, ansible_ssh_private_key_file, ansible_ssh_common_args }),
      );
      cleanups.push(() => transport.disconnect());
      return transport.start("echo hi");
    }
    assert.equal(String(await once((await start("/key")).stdout, "data")), "hi\n");
    await unreachable(
      start(sshd.key, `-o IdentityAgent=${process.env.SSH_AUTH_SOCK}`),
      /nothing to try.*no such file$/,
    );
    await assert.rejects(start("/key", "-o ProxyCommand=true"), /because of ProxyCommand .* turned off/);
  });
});
