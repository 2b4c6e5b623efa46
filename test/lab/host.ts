import { spawn } from "node:child_process";
import { closeSync, copyFileSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cgroupsFor, removeCgroups, withAllControllers } from "./cgroups.ts";
import { attempt, type CommandOptions, outputOf, run, waitFor } from "./commands.ts";
import { type Hub, SUBNET } from "./hub.ts";
import { kill, readIfPresent, recordedProcess } from "./processes.ts";

const PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin";
const BOOT_ID = "cat /proc/sys/kernel/random/boot_id";

export const generateKey = (path: string) => run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path]);

/** A Debian machine in namespaces. All its state is in its folder, so any process can control it. */
export class LabHost {
  readonly name: string;
  readonly address: string;
  readonly #mac: string;
  readonly #labFolder: string;
  readonly #hub: Hub;

  constructor(labFolder: string, hub: Hub, number: number) {
    this.name = `node${number}`;
    this.address = `${SUBNET}.${10 + number}`;
    this.#mac = `02:77:00:00:01:${number.toString(16).padStart(2, "0")}`;
    this.#labFolder = labFolder;
    this.#hub = hub;
  }

  #file(name = "") {
    return join(this.#labFolder, "hosts", this.name, name);
  }

  get #cgroupName() {
    return `${this.#hub.namespace}.${this.name}.host`;
  }

  get #supervisor() {
    return recordedProcess(this.#file("supervisor.pid"), "cmdline", this.#file("boot.sh"));
  }

  get #init() {
    // A stopped host's init lingers as a zombie until the machine's own init collects it.
    if (!this.isRunning) return undefined;
    return recordedProcess(this.#file("init.pid"), "cgroup", `/${this.#cgroupName}/init.scope`);
  }

  get isRunning() {
    return this.#supervisor !== undefined;
  }

  /** Gives a new host its folder and its key, which it keeps for life. Returns its line of known_hosts. */
  async create() {
    mkdirSync(this.#file(), { recursive: true });
    await generateKey(this.#file("ssh_host_ed25519_key"));
    return `${this.address} ${readIfPresent(this.#file("ssh_host_ed25519_key.pub"))}`;
  }

  /** Runs a shell command as root, whatever its status. It uses no network, so it works on a cut-off host. */
  async attempt(command: string, options?: CommandOptions) {
    if (!this.#init) throw new Error(`${this.name} is not running`);
    return this.#enter(command, options);
  }

  /** Like `attempt`, but the command must succeed. Gives its trimmed standard output. */
  async run(command: string, options?: CommandOptions) {
    return outputOf(`${this.name}: ${command}`, await this.attempt(command, options));
  }

  #enter(command: string, { env = {}, ...options }: CommandOptions = {}) {
    const variables = Object.entries({ PATH, HOME: "/root", ...env }).map((pair) => pair.join("="));
    // A shell forks in nsenter's place. A shutdown pauses every process for a moment, and nsenter would
    // copy that pause and never wake, which keeps the host from ending.
    const enter = [
      "nsenter",
      "--all",
      "--no-fork",
      `--target=${this.#init}`,
      "/bin/sh",
      "-c",
      '"$@"; exit',
      "sh",
    ];
    const confine = ["/usr/bin/setpriv", "--bounding-set", "-sys_time,-sys_module"];
    return attempt([...enter, ...confine, "/usr/bin/env", "-i", ...variables, "sh", "-c", command], options);
  }

  /** Powers the host on, unless it is on, and waits until sshd listens. */
  async start() {
    if (!this.isRunning) {
      await this.stop();
      this.#powerOn();
    }
    await this.waitUntilUp();
  }

  #powerOn() {
    const cgroups = cgroupsFor(this.#cgroupName);
    const lines = cgroups.map((group) => `${group.mountPoint} ${group.controllers} ${group.folder}\n`);
    writeFileSync(this.#file("cgroups"), lines.join(""));
    // A copy, because a lab may outlive the checkout that made it.
    copyFileSync(join(import.meta.dirname, "boot.sh"), this.#file("boot.sh"));

    const log = openSync(this.#file("boot.log"), "w");
    const [program, ...args] = [...withAllControllers, "bash", this.#file("boot.sh"), "power_on"];
    const env = {
      PATH: `${PATH}:/sbin:/bin`,
      NAME: this.name,
      ADDRESS: this.address,
      MAC: this.#mac,
      HUB: this.#hub.namespace,
      GATEWAY: this.#hub.address,
      LAYERS: readIfPresent(join(this.#labFolder, "layers")),
    };
    const supervisor = spawn(program, args, {
      cwd: this.#file(),
      env,
      detached: true,
      stdio: ["ignore", log, log],
    });
    writeFileSync(this.#file("supervisor.pid"), String(supervisor.pid));
    supervisor.unref();
    closeSync(log);
  }

  /** Waits until sshd listens, in a boot other than `previousBoot` if that id is given. */
  waitUntilUp(previousBoot?: string) {
    return waitFor(`${this.name} to boot`, async () => {
      if (this.#init) {
        const { status, stdout } = await this.#enter(
          `systemctl start ssh.service dbus.service && ${BOOT_ID}`,
        );
        if (status === 0 && stdout.trim() !== previousBoot) return true;
      }
      if (this.isRunning) return false;
      // A process has no command line in the middle of an exec, and the supervisor begins with several.
      await sleep(1000);
      if (this.isRunning) return false;
      throw new Error(`${this.name} did not boot:\n${readIfPresent(this.#file("boot.log"))}`);
    });
  }

  /** Pulls the plug: nothing on the host gets to shut down or to close a connection. The disk is kept. */
  async stop() {
    await attempt(this.#hub.command(["ip", "link", "set", this.name, "nomaster"]));
    const [supervisor, init] = [this.#supervisor, this.#init];
    if (supervisor) kill(-supervisor);
    if (init) kill(init);
    await removeCgroups(readIfPresent(this.#file("cgroups")).match(/(?<=^\S+ \S+ ).+/gm) ?? []);
    await waitFor(`${this.name} to stop`, () => !this.isRunning);
  }

  /** An orderly `systemctl reboot`. Memory, routes, firewall rules and the boot id are new; the disk is kept. */
  async reboot() {
    const previousBoot = await this.run(BOOT_ID);
    // The shutdown may kill the command that asked for it.
    await this.attempt("systemctl reboot");
    await this.waitUntilUp(previousBoot);
  }

  /** Boots the host from a blank disk. It keeps its address and host key, so inventories stay valid. */
  async wipe() {
    await this.stop();
    await run(["rm", "-rf", "--one-file-system", this.#file("disk")]);
    await this.start();
  }

  /** Silently drops all the host's traffic, across reboots too, until `reconnect`. */
  async cutOff() {
    writeFileSync(this.#file("cut-off"), "");
    if (this.isRunning) await this.#hub.ip("link", "set", this.name, "nomaster");
  }

  async reconnect() {
    rmSync(this.#file("cut-off"), { force: true });
    if (this.isRunning) await this.#hub.ip("link", "set", this.name, "master", "br0");
  }
}
