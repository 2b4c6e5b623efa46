import { existsSync } from "node:fs";
import { attempt, run } from "./commands.ts";
import { kill } from "./processes.ts";

export const SUBNET = "10.77.0";

/** The network namespace from which a lab's hosts can be reached. Its bridge has no uplink. */
export class Hub {
  readonly address = `${SUBNET}.1`;
  readonly namespace: string;

  constructor(labName: string) {
    this.namespace = `keelson-${labName}`;
  }

  get #file() {
    return `/run/netns/${this.namespace}`;
  }

  /** `argv` as a command that runs in the hub, and keeps its process id. */
  command(argv: string[]) {
    return ["nsenter", `--net=${this.#file}`, "--", ...argv];
  }

  ip(...args: string[]) {
    return run(this.command(["ip", ...args]));
  }

  async start() {
    if ((await attempt(this.command(["ip", "link", "show", "br0"]))).status === 0) return;
    await this.remove();
    await run(["ip", "netns", "add", this.namespace]);
    // A bridge without an address of its own borrows a port's, and changes it as hosts come and go.
    // Forwarding with no route makes whatever a host sends to the outside fail at once instead of hanging.
    const setUp = `
      ip link set lo up
      ip link add br0 address 02:77:00:00:00:01 up type bridge
      ip address add ${this.address}/24 dev br0
      echo 1 >/proc/sys/net/ipv4/ip_forward
      echo 0 >/proc/sys/net/ipv4/icmp_ratelimit`;
    await run(this.command(["sh", "-ec", setUp]));
  }

  /** Also ends whatever still runs in the hub. */
  async remove() {
    if (!existsSync(this.#file)) return;
    const pids = (await run(["ip", "netns", "pids", this.namespace])).match(/\d+/g) ?? [];
    for (const pid of pids.map(Number)) if (pid !== process.pid) kill(pid);
    await run(["ip", "netns", "delete", this.namespace]);
  }
}
