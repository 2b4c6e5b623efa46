import { randomInt } from "node:crypto";
import { at, KeelsonError } from "../errors.ts";
import type { Context, Exports, LeafStep, Play } from "../playbook/model.ts";
import { playScope } from "../playbook/play-scope.ts";
import type { Scope } from "../scope.ts";
import { isList, toText } from "../values.ts";
import { Deferred, evaluate, type Layer, type Source } from "../variables/deferred.ts";
import { computedLayer } from "../variables/layered-scope.ts";
import type { HostRun } from "./host-run.ts";
import type { Run } from "./run.ts";

const ORDERS = {
  inventory: (hosts) => hosts,
  reverse_inventory: (hosts) => hosts.toReversed(),
  sorted: (hosts) => hosts.toSorted(),
  reverse_sorted: (hosts) => hosts.toSorted().reverse(),
  shuffle: (hosts) =>
    hosts.reduce<string[]>((mixed, host, count) => mixed.toSpliced(randomInt(count + 1), 0, host), []),
} satisfies Record<string, (hosts: readonly string[]) => readonly string[]>;

/** A name for people. One that cannot be rendered yet, say because it holds `item`, is shown as written. */
export function displayName(name: Source | undefined, written: string, scope: () => Scope): string {
  try {
    if (name === undefined) return written;
    return toText(name instanceof Deferred ? evaluate(name, scope()) : name);
  } catch (error) {
    if (error instanceof KeelsonError) return written;
    throw error;
  }
}

/** One play while it runs: its hosts, its handlers, and the variables that it puts around each task. */
export class PlayRun {
  readonly run: Run;
  readonly play: Play;
  readonly name: string;
  readonly pattern: string;
  readonly hostNames: readonly string[];
  readonly handlers: LeafStep[] = [];
  /** The variables that do not depend on a host. */
  readonly scope: Scope;
  batch: readonly HostRun[] = [];
  /** Set by `meta: end_play`. */
  ended = false;
  /** The hosts that `meta: end_host` took out. */
  readonly departed = new Set<string>();
  readonly #adopted = new Set<Exports>();
  readonly #roleDefaults = new Map<string, Source>();
  readonly #roleVars = new Map<string, Source>();
  readonly #magic: Layer;

  constructor(run: Run, play: Play) {
    this.run = run;
    this.play = play;
    run.inventory.usePlaybookFolder(play.folder);
    this.adopt(play.exports);
    const remaining = (hosts: readonly string[] | undefined) =>
      hosts?.filter((host) => !run.lost.has(host) && !this.departed.has(host));
    const batch = () => remaining(this.batch.map(({ name }) => name));
    const roles = () => [...this.#adopted].flatMap((exports) => exports.roles);
    const namesOf = (uses: Exports["roles"]) => [...new Set(uses.map(({ name }) => name))];
    const roleNames = () => namesOf(roles().filter(({ isDependency }) => !isDependency));
    this.#magic = computedLayer({
      ansible_play_name: () => this.name,
      ansible_play_hosts_all: () => this.hostNames,
      ansible_play_hosts: () => remaining(this.hostNames),
      ansible_play_batch: batch,
      play_hosts: batch,
      role_names: roleNames,
      ansible_play_role_names: roleNames,
      ansible_dependent_role_names: () => namesOf(roles().filter(({ isDependency }) => isDependency)),
      ansible_role_names: () => namesOf(roles()),
    });
    this.scope = this.scopeOf(undefined, play.context);
    const hosts = evaluate(play.hosts, this.scope);
    const pattern = (isList(hosts) ? hosts : [hosts]).map(toText).join(",");
    this.pattern = pattern;
    this.name = displayName(play.name, pattern, () => this.scope);
    const order = ORDERS[play.settings.get("order", this.scope) ?? "inventory"];
    this.hostNames =
      isList(hosts) && hosts.length === 0 ? [] : order(at(play.position, () => run.hostsMatching(pattern)));
  }

  /** Makes a role's handlers, and its variables if they are public, part of the play. */
  adopt(exports: Exports): void {
    if (this.#adopted.has(exports)) return;
    this.#adopted.add(exports);
    this.handlers.push(...exports.handlers);
    const merge = (layers: readonly Layer[], into: Map<string, Source>) => {
      for (const layer of layers) for (const name of layer.keys()) into.set(name, layer.get(name) ?? null);
    };
    merge(exports.defaults, this.#roleDefaults);
    merge(exports.vars, this.#roleVars);
  }

  /** `item` holds the variables of the task's own loop. */
  scopeOf(host: string | undefined, context: Context, item?: Layer): Scope {
    const { variables } = this.run;
    const layers = {
      vars: this.play.vars,
      varsFiles: this.play.varsFiles,
      roleDefaults: [this.#roleDefaults],
      roleVars: [this.#roleVars],
      magic: [this.#magic, new Map([["ansible_search_path", context.searchPath]]), ...(item ? [item] : [])],
    };
    return playScope(
      layers,
      context,
      () => host !== undefined && variables.hasFacts(host),
      (around) => variables.scope(host, context.searchPath, around),
    );
  }
}
