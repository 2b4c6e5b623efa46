// The lab's entry point. docs/lab.md describes it.
import { type ChildProcess, spawn } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import PQueue from "p-queue";
import { stringify } from "yaml";
import { attempt, type CommandOptions, run } from "./commands.ts";
import { ensureLabTools, hostRoot } from "./debian.ts";
import { generateKey, LabHost } from "./host.ts";
import { Hub, SUBNET } from "./hub.ts";
import { kubernetesPrograms } from "./kubernetes.ts";
import { lock } from "./locks.ts";

export { labBundle } from "./bundle.ts";
export { waitFor } from "./commands.ts";
export { SUDO_USER } from "./debian.ts";
export type { LabHost };

const LABS = "/var/lib/keelson-lab";
const MAX_HOSTS = 240;
const INOTIFY_INSTANCES_PER_HOST = 3;
const PROJECT = join(import.meta.dirname, "../..");
export const KEELSON = [process.execPath, join(PROJECT, "dist/keelson.js")];
/** The lab of `npm start`. */
export const DEMO_LAB = "demo";

interface LabOptions {
  hosts: number;
  /** Stays up after this process ends, until it is destroyed. */
  persistent?: boolean;
  /** Folders laid over the hosts' root. */
  layers?: string[];
}

interface InventoryOptions {
  /** Only these hosts are listed. By default all are, in no group. */
  groups?: Record<string, LabHost[]>;
  vars?: Record<string, unknown>;
  /** By host name. */
  hostVars?: Record<string, Record<string, unknown>>;
  file?: string;
}

const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);
const claim = (name: string) => lock(`lab-${name}`, { wait: false });

function checkRoomFor(hosts: number) {
  if (!Number.isInteger(hosts) || hosts < 0 || hosts > MAX_HOSTS) {
    throw new Error(`A lab holds up to ${MAX_HOSTS} hosts, not ${hosts}`);
  }
  const needed = hosts * INOTIFY_INSTANCES_PER_HOST;
  if (needed > Number(readFileSync("/proc/sys/fs/inotify/max_user_instances", "utf8"))) {
    throw new Error(`${hosts} hosts need the setting fs.inotify.max_user_instances to be above ${needed}`);
  }
}

/** Root in an unprivileged container is not enough. */
export const canRunLab = async () =>
  process.platform === "linux" && (await attempt(["unshare", "--mount", "--net", "true"])).status === 0;

/** Hosts on a network of their own. Labs share no state, so any number can be up at once. */
export class Lab {
  readonly name: string;
  /** Removed with the lab, so also a place for a test's own files. */
  readonly folder: string;
  readonly privateKey: string;
  readonly knownHosts: string;
  /** Where `kubectl` looks: the value for `kubeconfig_path`. */
  readonly kubeconfig: string;
  readonly hub: Hub;
  readonly hosts: LabHost[];
  /** On the hosts' subnet, but never given to one: for a virtual IP. */
  readonly spareAddress = `${SUBNET}.5`;
  #releaseName?: () => void;
  #watchdog?: ChildProcess;

  private constructor(name: string) {
    if (!/^[a-z0-9][a-z0-9_-]{0,39}$/i.test(name)) {
      throw new Error(`"${name}" cannot name a lab: use up to 40 letters, digits, dashes and underscores`);
    }
    this.name = name;
    this.folder = join(LABS, name);
    this.privateKey = join(this.folder, "key");
    this.knownHosts = join(this.folder, "known_hosts");
    this.kubeconfig = join(this.folder, "kubeconfig");
    this.hub = new Hub(name);
    this.hosts = namesIn(join(this.folder, "hosts")).map((_, i) => new LabHost(this.folder, this.hub, i + 1));
  }

  static names() {
    return namesIn(LABS);
  }

  static open(name: string) {
    if (!Lab.names().includes(name)) throw new Error(`There is no lab named ${name}`);
    return new Lab(name);
  }

  /** Boots a new lab. If `name` is in use, a lab that is not persistent becomes `name-2`, and so on. */
  static async create(name: string, { hosts, persistent = false, layers = [] }: LabOptions) {
    if (!(await canRunLab()))
      throw new Error("The lab needs root on Linux, with the right to create namespaces");
    checkRoomFor(hosts);
    ensureLabTools();
    const [root] = await Promise.all([hostRoot(), Lab.reap()]);

    let lab = await Lab.#reserve(name);
    if (!lab && persistent) throw new Error(`There is already a lab named ${name}`);
    for (let copy = 2; !lab; copy++) lab = await Lab.#reserve(`${name}-${copy}`);
    try {
      writeFileSync(join(lab.folder, "layers"), [...layers, root].join(":"));
      await generateKey(lab.privateKey);
      for (let i = 0; i < hosts; i++) await lab.#createHost();
      await lab.start();
    } catch (error) {
      await lab.destroy();
      throw error;
    }
    if (persistent) {
      writeFileSync(join(lab.folder, "persistent"), "");
      lab.#disown();
    }
    return lab;
  }

  /** The persistent lab of this name, running and with at least `hosts` hosts, whatever state it was in. */
  static async keepUp(name: string, hosts: number) {
    if (!Lab.#isPersistent(name)) return Lab.create(name, { hosts, persistent: true });
    checkRoomFor(hosts);
    const lab = Lab.open(name);
    while (lab.hosts.length < hosts) await lab.#createHost();
    await lab.start();
    return lab;
  }

  static #isPersistent(name: string) {
    return existsSync(join(LABS, name, "persistent"));
  }

  /** Destroys the labs whose owners have died. An owner holds the lock on its lab's name. */
  static async reap() {
    for (const name of Lab.names()) {
      const release = await claim(name);
      try {
        if (release && !Lab.#isPersistent(name)) await new Lab(name).destroy();
      } finally {
        release?.();
      }
    }
  }

  static async #reserve(name: string) {
    const lab = new Lab(name);
    const release = existsSync(lab.folder) ? undefined : await claim(name);
    if (!release) return undefined;
    lab.#releaseName = release;
    mkdirSync(LABS, { recursive: true });
    mkdirSync(lab.folder, { mode: 0o700 });

    // The watchdog's input ends when this process does, however that happens.
    const reap = [process.execPath, "--import=tsx", join(import.meta.dirname, "cli.ts"), "reap"];
    lab.#watchdog = spawn("sh", ["-c", 'read -r _; exec "$@"', "watchdog", ...reap], {
      cwd: PROJECT,
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    lab.#watchdog.unref();
    return lab;
  }

  #disown() {
    this.#watchdog?.kill();
    this.#releaseName?.();
    this.#releaseName = undefined;
  }

  async #createHost() {
    checkRoomFor(this.hosts.length + 1);
    const host = new LabHost(this.folder, this.hub, this.hosts.length + 1);
    this.hosts.push(host);
    appendFileSync(this.knownHosts, await host.create());
    return host;
  }

  /** Starts whatever is not running, as after a restart of the machine. */
  async start() {
    await this.hub.start();
    const queue = new PQueue({ concurrency: 4 * availableParallelism() });
    const boots = this.hosts.map((host) => queue.add(() => host.start()));
    // No host may still be starting when a failure leads to the lab's removal.
    await Promise.allSettled(boots);
    await Promise.all(boots);
  }

  async addHost() {
    const host = await this.#createHost();
    await host.start();
    return host;
  }

  /** Writes an inventory that logs in as root and verifies host keys, and gives its path. */
  writeInventory({
    groups = { all: this.hosts },
    vars,
    hostVars,
    file = "hosts.yml",
  }: InventoryOptions = {}) {
    const entry = ({ name, address }: LabHost) => [name, { ansible_host: address, ...hostVars?.[name] }];
    const inventory: Record<string, object> = {};
    for (const [group, hosts] of Object.entries(groups)) {
      inventory[group] = { hosts: Object.fromEntries(hosts.map(entry)) };
    }
    const connection = {
      ansible_user: "root",
      ansible_ssh_private_key_file: this.privateKey,
      ansible_ssh_common_args: `-o UserKnownHostsFile=${this.knownHosts}`,
    };
    inventory.all = { vars: { ...connection, ...vars }, ...inventory.all };
    const path = join(this.folder, file);
    writeFileSync(path, stringify(inventory, { compat: "yaml-1.1", aliasDuplicateObjects: false }));
    return path;
  }

  /** Runs a program of this machine in the hub, whatever its status. */
  exec(argv: string[], options?: CommandOptions) {
    return attempt(this.hub.command(argv), options);
  }

  /** Runs the built CLI in the hub, whatever its status. */
  keelson(args: string[], options?: CommandOptions) {
    return this.exec([...KEELSON, ...args], options);
  }

  /** Runs kubectl in the hub with `this.kubeconfig`, whatever its status. */
  async kubectl(args: string[], options?: CommandOptions) {
    const kubectl = join(await kubernetesPrograms(), "kubectl");
    const flags = [`--kubeconfig=${this.kubeconfig}`, `--cache-dir=${join(this.folder, "kubectl-cache")}`];
    return this.exec([kubectl, ...flags, ...args], options);
  }

  /** The OpenSSH command line that logs in to `host`, for `exec`. */
  sshCommand(host: LabHost, user = "root") {
    const options = [`UserKnownHostsFile=${this.knownHosts}`, "BatchMode=yes", "ConnectTimeout=10"];
    const flags = options.flatMap((option) => ["-o", option]);
    return ["ssh", "-F", "none", "-i", this.privateKey, ...flags, `${user}@${host.address}`];
  }

  async destroy() {
    await Promise.all(this.hosts.map((host) => host.stop()));
    await this.hub.remove();
    await run(["rm", "-rf", "--one-file-system", this.folder]);
    this.#disown();
  }
}
