import type { LeafStep } from "../playbook/model.ts";
import type { Scope } from "../scope.ts";
import type { Layer } from "../variables/deferred.ts";
import type { PlayRun } from "./play-run.ts";

/** `leaving_role` lasts from `meta: end_role` to the end of that role. */
export type HostState = "active" | "failed" | "unreachable" | "ended" | "leaving_role";

/** Where one host stands in one play. */
export class HostRun {
  readonly name: string;
  readonly play: PlayRun;
  state: HostState = "active";
  /** How many blocks around the current task have a rescue section. */
  rescuers = 0;
  /** The loop variables of the includes around the current task. */
  includeItems: readonly Layer[] = [];
  tasksRun = 0;
  readonly completedRoles = new Set<string>();
  readonly notified = new Set<LeafStep>();

  constructor(name: string, play: PlayRun) {
    this.name = name;
    this.play = play;
  }

  /** With `host`, the same task's variables as they would be for that host. */
  scope({ context }: LeafStep, item?: Layer, host = this.name): Scope {
    return this.play.scopeOf(host, context, item ? [...this.includeItems, item] : this.includeItems);
  }

  /** Takes the host out of the play, unless a rescue section is waiting for it. */
  stop(state: "failed" | "unreachable"): void {
    this.state = state;
    if (state === "unreachable" || this.rescuers === 0) this.play.run.lost.set(this.name, state);
  }
}

export const active = (hosts: readonly HostRun[]): HostRun[] =>
  hosts.filter(({ state }) => state === "active");

/** Runs `work`, such as an `always` section, with the failed hosts taking part. They stay failed afterwards. */
export async function despiteFailure(hosts: readonly HostRun[], work: () => Promise<void>): Promise<void> {
  const failed = hosts.filter(({ state }) => state === "failed");
  for (const host of failed) host.state = "active";
  await work();
  for (const host of failed) if (host.state !== "unreachable") host.state = "failed";
}
