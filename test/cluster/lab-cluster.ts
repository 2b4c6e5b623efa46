// Drives the built-in playbooks on lab hosts, as an operator would.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { clusterSettings } from "../lab/cluster-settings.ts";
import { BUSYBOX_IMAGE } from "../lab/images.ts";
import { Lab, labBundle, waitFor } from "../lab/lab.ts";

// The cluster runs on a second interface, so that nothing can pass by using the address that SSH does.
export const CLUSTER_SUBNET = "10.78.0.0/24";
export const VIP = "10.78.0.5";
export const clusterAddress = (host) => host.address.replace(/^\d+\.\d+\.\d+/, "10.78.0");

// Either interface may answer ARP for either address, so a new one at each boot would leave neighbours with a stale entry.
const secondMac = (host) =>
  `02:78:00:00:01:${Number(host.address.split(".")[3]).toString(16).padStart(2, "0")}`;

const secondInterface = (host) => `[Unit]
Before=network-online.target
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=ip link add eth1 link eth0 address ${secondMac(host)} mtu 1400 type macvlan mode bridge
ExecStart=ip address add ${clusterAddress(host)}/24 dev eth1
ExecStart=ip link set eth1 up
[Install]
WantedBy=multi-user.target
`;

const addInterface = (host) =>
  host.run("cat >/etc/systemd/system/eth1.service && systemctl enable --now eth1", {
    input: secondInterface(host),
  });

export const FILES = `find /etc /usr/local /opt /root /var/lib/keelson -type f ! -name 'pod-network.*' \
  -printf '%p %s %T@\\n' 2>/dev/null | sort`;
export const DAEMONS = "ps -eo pid,comm | grep -E ' (kube(let|-.*)|etcd|containerd.*|coredns|keepalived)$'";

/** The files of Kubernetes, containerd and Keelson that a host has. */
export const ourFiles = (host) =>
  host.run(`${FILES} | cut -d' ' -f1 | grep -E 'kube|keelson|containerd|cni' || true`);

export const onAll = (hosts, command) => Promise.all(hosts.map((host) => host.run(command)));
export const changedCounts = (output) =>
  [...output.matchAll(/ changed=(\d+)/g)].map(([, count]) => Number(count));

/** Tells each caller the address that it came from. */
const SERVE = `mkdir -p /tmp/cgi-bin; cd /tmp
  printf '#!/bin/sh\\necho; echo $REMOTE_ADDR\\n' >cgi-bin/who; chmod +x cgi-bin/who
  trap 'sleep 5; exit' TERM; httpd -f -p 0.0.0.0:80 & wait`;

export class LabCluster {
  readonly lab: Lab;
  readonly #keeps = Boolean(process.env.KEELSON_LAB_KEEP);

  private constructor(lab: Lab) {
    this.lab = lab;
  }

  /** Bare hosts, and an inventory with the settings that the lab needs for `version`. */
  static async create(name: string, hosts: number, version: string) {
    const booting = process.env.KEELSON_LAB_KEEP ? Lab.keepUp(name, hosts) : Lab.create(name, { hosts });
    const [lab, bundle] = await Promise.all([booting, labBundle(version)]);
    const cluster = new LabCluster(lab);
    if (existsSync(cluster.#file)) return cluster;
    await lab.hub.ip("address", "add", "10.78.0.1/24", "dev", "br0");
    await Promise.all(lab.hosts.map(addInterface));
    const vars = {
      ...clusterSettings(bundle, version),
      kubeconfig_path: lab.kubeconfig,
      node_subnet: CLUSTER_SUBNET,
    };
    writeFileSync(cluster.#file, JSON.stringify({ controlPlanes: [], workers: [], vars, hostVars: {} }));
    return cluster;
  }

  async destroy() {
    if (!this.#keeps) await this.lab.destroy();
  }

  get #file() {
    return join(this.lab.folder, "description.json");
  }

  /** The inventory as it stands, with `changes`. A variable that is set to undefined goes. */
  description({ vars, hostVars, ...groups } = {}) {
    const now = JSON.parse(readFileSync(this.#file, "utf8"));
    return { ...now, ...groups, vars: { ...now.vars, ...vars }, hostVars: { ...now.hostVars, ...hostVars } };
  }

  /** Changes the inventory for all later runs. */
  describe(changes) {
    writeFileSync(this.#file, JSON.stringify(this.description(changes)));
  }

  #inventory(changes) {
    const { controlPlanes, workers, vars, hostVars } = this.description(changes);
    return this.lab.writeInventory({ groups: { control_plane: controlPlanes, workers }, vars, hostVars });
  }

  /** `command` is a playbook and its flags. `changes` to the inventory hold for this run only. */
  attempt(command: string, changes = {}, options = {}) {
    return this.lab.keelson(
      ["run", "-i", this.#inventory(changes), "--timeout=10", ...command.split(" ")],
      options,
    );
  }

  async run(command: string, changes = {}) {
    const { status, output } = await this.attempt(command, changes);
    assert.equal(status, 0, output);
    return output;
  }

  /** Runs a command that must leave every host's files as they were, and gives its outcome. */
  async untouched(command: string, changes = {}) {
    const files = () =>
      onAll(
        this.lab.hosts.filter((host) => host.isRunning),
        FILES,
      );
    const before = await files();
    const outcome = await this.attempt(command, changes);
    assert.deepEqual(await files(), before, outcome.output);
    return outcome;
  }

  async assertRefused(command: string, changes, ...expected) {
    const { status, output } = await this.untouched(command, changes);
    assert.equal(status, 2, output);
    for (const pattern of expected) assert.match(output, pattern);
  }

  /** The plan that `--check` prints. */
  async plan(command: string, changes = {}) {
    const { status, output } = await this.untouched(`${command} --check --diff`, changes);
    assert.equal(status, 0, output);
    return output;
  }

  /** Kills the run outright once its output matches. */
  async killAt(pattern: RegExp, command: string, changes = {}) {
    const abort = new AbortController();
    const onOutput = (output) => pattern.test(output) && abort.abort();
    const { status, output } = await this.attempt(command, changes, { signal: abort.signal, onOutput });
    assert.equal(status, 137, output);
  }

  /** Freezes the run's kubeadm on `host` once `path` exists there, and kills the run. Gives kubeadm's pid. */
  async killWhen(host, path: string, command: string, changes = {}) {
    const abort = new AbortController();
    const run = this.attempt(command, changes, { signal: abort.signal });
    const freeze = host.run(`until [ -e ${path} ]; do sleep 0.05; done
      pid=$(pgrep --oldest --exact kubeadm) && kill -STOP "$pid" && echo "$pid"`);
    const pid = await Promise.race([freeze, run.then(({ output }) => assert.fail(output))]);
    abort.abort();
    await run;
    return pid;
  }

  async status(changes = {}) {
    const { stdout, output } = await this.lab.keelson([
      "status",
      "-i",
      this.#inventory(changes),
      "--timeout=10",
      "--output=json",
    ]);
    assert.ok(stdout, output);
    return JSON.parse(stdout);
  }

  statusTable() {
    return this.lab.keelson(["status", "-i", this.#inventory({})]);
  }

  async kubectl(...args: string[]) {
    const { status, stdout, output } = await this.lab.kubectl(args);
    assert.equal(status, 0, output);
    return stdout.trim();
  }

  async get(...args: string[]) {
    return JSON.parse(await this.kubectl("get", "-o=json", ...args));
  }

  async apply(...items) {
    await waitFor(
      "the default account",
      async () => (await this.lab.kubectl(["get", "sa", "default"])).status === 0,
    );
    const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    const { status, output } = await this.lab.kubectl(["apply", "-f", "-"], { input });
    assert.equal(status, 0, output);
  }

  async readyNodes() {
    const { items } = await this.get("nodes");
    const isReady = ({ status }) => status.conditions.some((c) => c.type === "Ready" && c.status === "True");
    return items.filter(isReady).map(({ metadata }) => metadata.name);
  }

  async wipe(host) {
    await host.wipe();
    await addInterface(host);
  }

  /** A web server named after `host`, with no controller. */
  async startPod(host, spec = {}) {
    const metadata = { name: host.name, labels: { run: host.name } };
    const pod = { ...webPod(), nodeName: host.name, terminationGracePeriodSeconds: 0, ...spec };
    await this.apply({ apiVersion: "v1", kind: "Pod", metadata, spec: pod });
    await this.kubectl("wait", "--for=condition=Ready", `pod/${host.name}`, "--timeout=120s");
  }

  async podAddress(host) {
    return (await this.get("pod", host.name)).status.podIP;
  }

  /** Waits until the pod on `from` reaches a server, and is seen there under its own address. */
  reaches(from, server) {
    return waitFor(`${from.name}'s pod to reach another`, async () => {
      const url = `http://${await server()}/cgi-bin/who`;
      const { stdout } = await this.lab.kubectl([
        "exec",
        from.name,
        "--",
        "timeout",
        "3",
        "wget",
        "-qO-",
        url,
      ]);
      return stdout.trim() === (await this.podAddress(from));
    });
  }
}

export const webPod = (container = {}) => ({
  containers: [{ name: "web", image: BUSYBOX_IMAGE, command: ["sh", "-c", SERVE], ...container }],
});

export const budget = (name: string, matchLabels, minAvailable: number) => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: { name },
  spec: { minAvailable, selector: { matchLabels } },
});
