import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensurePackages } from "./packages.ts";

export function generateKey(path, type = "ed25519", passphrase = "") {
  const size = type === "rsa" ? ["-b", "2048"] : [];
  execFileSync("ssh-keygen", ["-q", "-t", type, ...size, "-N", passphrase, "-C", `test-${type}`, "-f", path]);
  return path;
}

/** A key's type and body, as known_hosts has them. */
export const publicKey = (path) => readFileSync(`${path}.pub`, "utf8").split(" ").slice(0, 2).join(" ");

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Accounts exist only in sshd's own mount namespace, as files laid over those in /etc. */
function accountFiles(folder, users, sudoers) {
  const others = (file) => readFileSync(file, "utf8").replace(/^root:.*\n/m, "");
  const files = { passwd: others("/etc/passwd"), group: readFileSync("/etc/group", "utf8"), shadow: "" };
  for (const [index, [name, user]] of Object.entries({ root: {}, ...users }).entries()) {
    const { shell = "/bin/sh", password, files: homeFiles = {} } = user;
    const id = name === "root" ? 0 : 61000 + index;
    const home = join(folder, "home", name);
    mkdirSync(home, { recursive: true });
    for (const [file, text] of Object.entries(homeFiles)) writeFileSync(join(home, file), text);
    execFileSync("chown", ["-R", `${id}:${id}`, home]);
    const hash = password ? execFileSync("openssl", ["passwd", "-6", "-stdin"], { input: password }) : "*";
    files.passwd = `${name}:x:${id}:${id}::${home}:${shell}\n${files.passwd}`;
    files.shadow += `${name}:${String(hash).trim()}:19000:0:99999:7:::\n`;
    if (id !== 0) files.group += `${name}:x:${id}:\n`;
  }
  files.shadow += "nobody:*:19000:0:99999:7:::\n";
  files.sudoers = `Defaults !fqdn\nroot ALL=(ALL) ALL\n${sudoers}\n`;
  return Object.entries(files).map(([name, text]) => {
    writeFileSync(join(folder, name), text, { mode: ["passwd", "group"].includes(name) ? 0o644 : 0o440 });
    return `mount --bind ${join(folder, name)} /etc/${name}`;
  });
}

/**
 * A real sshd on loopback, which lets `key` log in as root, with an empty home, or as any of `users`.
 * `variables` reach it without reading anything in ~/.ssh. Call `stop()` when done.
 *
 * - `config`: lines for sshd_config, which outrank the defaults
 * - `users`: `{ name: { shell, password, files } }`, where `files` go in the home folder
 * - `sudoers`: lines for /etc/sudoers
 * - `setup`: shell commands to run first in sshd's mount namespace
 * - `address`: another loopback address, such as `[::1]`
 */
export async function startSshd({
  config = "",
  users = {},
  sudoers = "",
  setup = "",
  hostKeyTypes = ["ed25519"],
  address = "127.0.0.1",
} = {}) {
  ensurePackages({
    "/usr/sbin/sshd": "openssh-server",
    "ssh-keygen": "openssh-client",
    sudo: "sudo",
    openssl: "openssl",
  });
  const folder = mkdtempSync(join(tmpdir(), "keelson-sshd-"));
  chmodSync(folder, 0o755);
  const port = await freePort();
  const key = generateKey(join(folder, "key"));
  const hostKeys = Object.fromEntries(
    hostKeyTypes.map((type) => [type, generateKey(join(folder, `host-${type}`), type)]),
  );
  const [knownHosts, authorizedKeys] = [join(folder, "known_hosts"), join(folder, "authorized_keys")];
  writeFileSync(
    knownHosts,
    `[${address.replace(/[[\]]/g, "")}]:${port} ${publicKey(hostKeys[hostKeyTypes[0]])}\n`,
  );
  writeFileSync(authorizedKeys, `${publicKey(key)}\n`, { mode: 0o644 });
  const lines = [
    "MaxStartups 200", // Of this one, sshd takes the last.
    config,
    `ListenAddress ${address}:${port}`,
    ...Object.values(hostKeys).map((path) => `HostKey ${path}`),
    `AuthorizedKeysFile ${authorizedKeys}`,
    "PidFile none",
    "StrictModes no",
    "UsePAM no",
    "KbdInteractiveAuthentication no",
  ];
  writeFileSync(join(folder, "sshd_config"), `${lines.join("\n")}\n`);

  const script = [
    "mkdir -p /run/sshd",
    ...accountFiles(folder, users, sudoers),
    setup,
    `exec /usr/sbin/sshd -D -e -f ${folder}/sshd_config`,
  ];
  const server = spawn(
    "setpriv",
    ["--pdeathsig", "TERM", "unshare", "--mount", "sh", "-ec", script.join("\n")],
    {
      stdio: ["ignore", "ignore", "pipe"],
    },
  );
  const remove = () => rmSync(folder, { recursive: true, force: true });
  process.once("exit", remove);
  const exited = once(server, "exit");
  let log = "";
  await new Promise((resolve, reject) => {
    server.stderr.on("data", (text) => (log += text).includes("Server listening") && resolve());
    server.once("close", () => reject(new Error(`sshd did not start:\n${log}`)));
  });

  return {
    port,
    key,
    knownHosts,
    authorizedKeys,
    hostKeys,
    folder,
    log: () => log,
    variables: {
      ansible_host: address,
      ansible_port: port,
      ansible_user: "root",
      ansible_ssh_private_key_file: key,
      ansible_ssh_common_args: `-F none -o IdentityAgent=none -o UserKnownHostsFile=${knownHosts}`,
    },
    stop: async () => {
      server.kill();
      await exited;
      server.stderr.destroy();
      process.off("exit", remove);
      remove();
    },
  };
}
