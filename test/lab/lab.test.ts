import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import { parse } from "yaml";
import { scratch } from "../support/scratch.ts";
import { run } from "./commands.ts";
import { Lab, SUDO_USER, waitFor } from "./lab.ts";
import { readIfPresent } from "./processes.ts";

const bootId = (host) => host.run("cat /proc/sys/kernel/random/boot_id");
const has = async (host, path) => (await host.attempt(`test -e ${path}`)).status === 0;
const knock = (host) => `timeout 1 bash -c '</dev/tcp/${host.address}/22'`;

/** Whatever the machine still holds of a lab: folders, namespaces, cgroups and processes. */
async function remainsOf(name) {
  const cgroups = await run(["sh", "-c", `find /sys/fs/cgroup -name 'keelson-${name}.*' -prune || true`]);
  const processes = readdirSync("/proc")
    .filter((entry) => /^\d+$/.test(entry))
    .filter((pid) => readIfPresent(`/proc/${pid}/cmdline`).includes(`/keelson-lab/${name}/`));
  const paths = [`/var/lib/keelson-lab/${name}`, `/run/netns/keelson-${name}`].filter(existsSync);
  return [...paths, ...(cgroups.match(/.+/g) ?? []), ...processes];
}

/** Another process that owns a lab of one host. */
async function startOwner(options = {}) {
  const script = `
    const { Lab } = await import(${JSON.stringify(join(import.meta.dirname, "lab.ts"))});
    const lab = await Lab.create("owned-" + process.pid, { hosts: 1, ...${JSON.stringify(options)} });
    process.send(lab.name);
    process.on("message", () => {});`;
  const owner = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], {
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  });
  const [name] = await once(owner, "message");
  const kill = async () => {
    owner.kill("SIGKILL");
    await once(owner, "exit");
  };
  return { name, pid: owner.pid, kill };
}

describe("the lab", function () {
  this.timeout(120_000);
  let lab, first, second;
  const login = (host, command, user) => lab.exec([...lab.sshCommand(host, user), command]);
  const answers = async (host) => (await lab.exec(["sh", "-c", knock(host)])).status === 0;

  before(async function () {
    this.timeout(600_000);
    lab = await Lab.create("lab-test", { hosts: 2 });
    [first, second] = lab.hosts;
  });
  after(() => lab?.destroy());

  it("boots hosts with their own identities, and no failed unit", async () => {
    assert.equal(await second.run("hostname"), "node2");
    assert.equal(await first.run("systemctl is-system-running --wait"), "running");
    assert.notEqual(await first.run("cat /etc/machine-id"), await second.run("cat /etc/machine-id"));
    assert.notEqual(await bootId(first), await bootId(second));
  });

  it("gives hosts the usual tools, but no runtime, Kubernetes or Python", async () => {
    const found = (names) =>
      first.run(`for name in ${names}; do command -v $name >/dev/null && echo $name; done | xargs`);
    const tools = "sudo ip iptables nft conntrack ps modprobe curl keepalived";
    assert.equal(await found(tools), tools);
    assert.equal(await found("containerd ctr runc kubeadm kubelet kubectl etcd python python3"), "");
    assert.equal(await first.run("find /usr /opt -name host-local"), "");
    assert.equal((await first.attempt("systemctl is-enabled keepalived")).stdout, "disabled\n");
  });

  it("lets root and a sudoer in, with verified host keys", async () => {
    assert.equal((await login(first, "id -un")).output, "root\n");
    assert.equal((await login(first, "id -un; sudo -n id -un", SUDO_USER)).output, "lab\nroot\n");
  });

  it("keeps hosts from changing the machine's kernel settings", async () => {
    assert.match(await first.run("findmnt -no OPTIONS -T /proc/sys/vm/swappiness"), /^ro,/);
    assert.equal(await first.run("wc -l </proc/swaps"), "1");
  });

  it("writes an inventory of the hosts in the given groups", () => {
    const path = lab.writeInventory({ groups: { workers: [second] }, vars: { ansible_user: SUDO_USER } });
    assert.deepEqual(parse(readFileSync(path, "utf8")), {
      workers: { hosts: { node2: { ansible_host: "10.77.0.12" } } },
      all: {
        vars: {
          ansible_user: "lab",
          ansible_ssh_private_key_file: lab.privateKey,
          ansible_ssh_common_args: `-o UserKnownHostsFile=${lab.knownHosts}`,
        },
      },
    });
  });

  it("stops a host, and starts it with its disk", async () => {
    await first.run("touch /root/before-stop");
    await first.stop();
    assert.equal(await answers(first), false);
    await assert.rejects(first.run("true"), /node1 is not running/);
    await first.start();
    assert.equal((await login(first, "ls /root/before-stop")).status, 0);
  });

  it("reboots a host, which keeps its disk and loses its memory and network state", async () => {
    const before = await bootId(first);
    await first.run(`set -e
      touch /root/kept /var/lib/kubelet/kept /run/lost
      ip route add 10.1.0.0/24 via ${second.address}
      nft add table lost
      sysctl net.ipv4.ip_forward=1`);
    await first.reboot();
    assert.notEqual(await bootId(first), before);
    assert.ok((await has(first, "/root/kept")) && (await has(first, "/var/lib/kubelet/kept")));
    assert.equal(await has(first, "/run/lost"), false);
    assert.equal(
      await first.run("ip route show 10.1.0.0/24; nft list tables; sysctl -n net.ipv4.ip_forward"),
      "0",
    );
  });

  it("brings back a host that reboots itself, but not one that powers off", async () => {
    const before = await bootId(first);
    await login(first, "systemctl reboot");
    await first.waitUntilUp(before);
    assert.equal((await login(first, "true")).status, 0);

    await login(first, "systemctl poweroff");
    await waitFor("the power to go off", () => !first.isRunning);
    await first.start();
  });

  it("reboots a host while a command runs on it", async () => {
    const busy = first.attempt("touch /run/busy; sleep 600");
    await waitFor("the command to start", () => has(first, "/run/busy"));
    await first.reboot();
    await busy;
    assert.equal(await has(first, "/run/busy"), false);
  });

  it("wipes a host, which keeps its host key", async () => {
    await first.run("touch /root/old /var/lib/containerd/old");
    await first.wipe();
    assert.equal(
      (await login(first, "find /root /var/lib/containerd -name old; echo done")).output,
      "done\n",
    );
  });

  it("cuts a host off from the hub and its neighbours, across a reboot, until it is reconnected", async () => {
    const reached = () =>
      Promise.all([answers(first), second.attempt(knock(first)).then((r) => r.status === 0)]);
    await first.cutOff();
    assert.deepEqual(await reached(), [false, false]);
    await first.reboot();
    assert.deepEqual(await reached(), [false, false]);
    await first.reconnect();
    await waitFor("node1 to answer both", async () => (await reached()).every(Boolean));
  });

  it("adds a host, which a reopened lab can control", async () => {
    const added = await lab.addHost();
    assert.equal((await login(added, "hostname")).stdout, "node3\n");
    await Lab.open(lab.name).hosts[2].stop();
    assert.equal(added.isRunning, false);
  });

  it("runs a second lab beside the first, with a layer, and removes all of it", async () => {
    const other = await Lab.create(lab.name, { hosts: 1, layers: [scratch({ "opt/layered": "" })] });
    try {
      assert.notEqual(other.name, lab.name);
      assert.deepEqual(
        [await has(other.hosts[0], "/opt/layered"), await has(first, "/opt/layered")],
        [true, false],
      );
      assert.notDeepEqual(await remainsOf(other.name), []);
    } finally {
      await other.destroy();
    }
    assert.deepEqual(await remainsOf(other.name), []);
    assert.equal(await answers(first), true);
  });

  it("removes a lab when its owner is killed", async () => {
    const owner = await startOwner();
    await Lab.reap();
    assert.ok(Lab.open(owner.name).hosts[0].isRunning);
    await owner.kill();
    await waitFor("the lab to go", () => !Lab.names().includes(owner.name));
    assert.deepEqual(await remainsOf(owner.name), []);
  });

  it("removes it with the next lab's creation when the watchdog was killed too", async () => {
    const owner = await startOwner();
    const children = await run(["sh", "-c", `grep -ls '^PPid:.${owner.pid}$' /proc/[0-9]*/status || true`]);
    const watchdog = children
      .match(/\d+/g)
      .find((pid) => readIfPresent(`/proc/${pid}/cmdline`).includes("watchdog"));
    process.kill(Number(watchdog), "SIGKILL");
    await owner.kill();
    await (await Lab.create("next", { hosts: 0 })).destroy();
    // Another test run on this machine may have begun the removal first.
    await waitFor("the lab to go", () => !Lab.names().includes(owner.name), 10);
    assert.deepEqual(await remainsOf(owner.name), []);
  });

  it("keeps a persistent lab, and revives it after the machine has restarted", async () => {
    const owner = await startOwner({ persistent: true });
    const kept = Lab.open(owner.name);
    try {
      await owner.kill();
      await Lab.reap();
      await kept.hosts[0].run("touch /root/kept");

      await kept.hosts[0].stop();
      await kept.hub.remove();
      await Lab.keepUp(kept.name, 1);
      assert.equal((await kept.exec([...kept.sshCommand(kept.hosts[0]), "ls /root/kept"])).status, 0);
    } finally {
      await kept.destroy();
    }
  });

  it("refuses a name that is a path", async () => {
    await assert.rejects(Lab.create("../elsewhere", { hosts: 1 }), /cannot name a lab/);
  });
});
