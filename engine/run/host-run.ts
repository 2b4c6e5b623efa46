import type { LeafStep } from "../playbook/model.ts";
import type { Scope } from "../scope.ts";
import type { ValueMap } from "../values.ts";
import type { Layer } from "../variables/deferred.ts";
import type { PlayRun } from "./play-run.ts";

/** A host is `halted` when too many others failed, and `leaving_role` from `meta: end_role` to that role's end. */
export type HostState = "active" | "failed" | "unreachable" | "halted" | "ended" | "leaving_role";

/** The current item of each looped include, by that include's layer of variables. */
export type IncludeItems = ReadonlyMap<Layer, Layer>;

/** Where one host stands in one play. */
export class HostRun {
  readonly name: string;
  readonly play: PlayRun;
  state: HostState = "active";
  /** How many blocks around the current task have a rescue section. */
  rescuers = 0;
  /** An item outlasts its include, for the handlers that the include brought. */
  includeItems: IncludeItems = new Map();
  /** What a rescue section is told about the last failure. */
  failure: ValueMap | undefined;
  tasksRun = 0;
  readonly completedRoles = new Set<string>();
  /** A handler whose name holds an include's item is notified separately under each name. */
  readonly notified = new Map<LeafStep, Map<string, IncludeItems>>();

  constructor(name: string, play: PlayRun) {
    this.name = name;
    this.play = play;
  }

  /** With `host`, the same task's variables as they would be for that host. */
  scope({ context }: LeafStep, item?: Layer, host = this.name): Scope {
    if (this.includeItems.size === 0) return this.play.scopeOf(host, context, item);
    const params = context.params.flatMap((layer) => [layer, this.includeItems.get(layer) ?? []].flat());
    return this.play.scopeOf(host, { ...context, params }, item);
  }

  /** Takes the host out of the play, unless a rescue section is waiting for it. */
  stop(state: "failed" | "unreachable", failure: ValueMap | undefined): void {
    const { lost, variables } = this.play.run;
    this.state = state;
    this.failure = failure;
    if (state === "unreachable" || this.rescuers === 0) lost.set(this.name, state);
    else variables.remember(this.name, { variables: failure });
  }
}

export const active = (hosts: readonly HostRun[]): HostRun[] =>
  hosts.filter(({ state }) => state === "active");

/** Runs `work`, such as an `always` section, with failed and halted hosts taking part. They stay so afterwards. */
export async function despiteFailure(hosts: readonly HostRun[], work: () => Promise<void>): Promise<void> {
  const stopped = new Map(
    hosts.filter(({ state }) => state === "failed" || state === "halted").map((host) => [host, host.state]),
  );
  for (const host of stopped.keys()) host.state = "active";
  await work();
  for (const [host, state] of stopped)
    if (host.state !== "unreachable" && host.state !== "failed") host.state = state;
}
