import { KeelsonError } from "../errors.ts";
import { memo } from "../memo.ts";
import type { ValueMap } from "../values.ts";
import type { Layer, Source } from "../variables/deferred.ts";
import { lazyMap } from "../variables/lazy.ts";
import { VarsFolder } from "./vars-folder.ts";

type Variables = Iterable<readonly [string, Source]>;

class Group {
  readonly hosts = new Set<string>();
  readonly children = new Set<string>();
  readonly parents = new Set<string>();
  readonly variables = new Map<string, Source>();
}

class HostEntry {
  readonly groups = new Set<string>();
  readonly variables = new Map<string, Source>();
}

/** What follows from the hosts and groups, computed on demand and dropped whenever they change. */
class Derived {
  readonly members = new Map<string, readonly string[]>();
  readonly depths = new Map<string, number>();
  readonly variables = new Map<string, Layer>();
  groups: ValueMap | undefined;
}

const LOCAL_NAMES = new Set(["localhost", "127.0.0.1", "::1"]);

/** Everything reachable from `starts`, nearest first. */
function closure(starts: Iterable<string>, next: (name: string) => Iterable<string>): Set<string> {
  const reached = new Set(starts);
  for (const name of reached) for (const other of next(name)) reached.add(other);
  return reached;
}

/** Hosts, their groups, and the variables that the inventory and its vars folders give them. */
export class Inventory {
  #groups = new Map([
    ["all", new Group()],
    ["ungrouped", new Group()],
  ]);
  #hosts = new Map<string, HostEntry>();
  #inventoryFolders: VarsFolder[] = [];
  #playbookFolders: VarsFolder[] = [];
  /** What tasks have added since the sources were loaded, to be done again when they are read again. */
  #additions: (() => void)[] | undefined;
  #cache: Derived | undefined;
  /** Grows with every change. */
  revision = 0;

  addGroup(name: string, variables: Variables = []): void {
    const group = this.#group(name);
    for (const [key, source] of variables) group.variables.set(key, source);
    this.#changed();
  }

  addChild(parent: string, child: string): void {
    if (child === "all" || this.#ancestry([parent]).has(child)) {
      throw new KeelsonError(`The group '${child}' cannot be inside '${parent}', which is inside it`);
    }
    this.#group(parent).children.add(child);
    this.#group(child).parents.add(parent);
    this.#additions?.push(() => this.addChild(parent, child));
    this.#changed();
  }

  addHost(name: string, groups: readonly string[], variables: Variables = []): void {
    const host = memo(this.#hosts, name, () => new HostEntry());
    for (const group of groups) {
      this.#group(group).hosts.add(name);
      host.groups.add(group);
    }
    for (const [key, source] of variables) host.variables.set(key, source);
    this.#additions?.push(() => this.addHost(name, groups, variables));
    this.#changed();
  }

  markLoaded(): void {
    this.#additions = [];
  }

  /** Takes `fresh` in place of what was loaded, and keeps what tasks have added. */
  replaceLoaded(fresh: Inventory): void {
    this.#groups = fresh.#groups;
    this.#hosts = fresh.#hosts;
    this.#inventoryFolders = fresh.#inventoryFolders;
    this.#playbookFolders = this.playbookFolders.map((path) => new VarsFolder(path));
    for (const repeat of this.#additions?.splice(0) ?? []) repeat();
    this.#changed();
  }

  /** Reads the group_vars and host_vars beside an inventory source. */
  addVarsFolder(path: string): void {
    this.#inventoryFolders.push(new VarsFolder(path));
    this.#changed();
  }

  /** Reads the group_vars and host_vars beside the play that is about to run, in place of the last play's. */
  usePlaybookFolder(path: string): void {
    if (this.playbookFolders[0] === path) return;
    this.#playbookFolders = [new VarsFolder(path)];
    this.#changed();
  }

  get playbookFolders(): readonly string[] {
    return this.#playbookFolders.map((folder) => folder.path);
  }

  hasHost(name: string): boolean {
    return this.#hosts.has(name);
  }

  /** Like `hasHost`, but localhost is always known. */
  knows(name: string): boolean {
    return this.hasHost(name) || LOCAL_NAMES.has(name);
  }

  hasGroup(name: string): boolean {
    return this.#groups.has(name);
  }

  allGroupNames(): string[] {
    return [...this.#groups.keys()];
  }

  /** The hosts of a group and of the groups inside it, whatever the limit. An unknown group has none. */
  hostsOf(name: string): readonly string[] {
    if (!this.hasGroup(name)) return [];
    return memo(this.#derived.members, name, () => {
      const groups = [...closure([name], (group) => this.#childrenOf(group))];
      return [...new Set(groups.flatMap((group) => this.#directHostsOf(group)))];
    });
  }

  /** The `groups` variable. */
  groups(): ValueMap {
    const names = {
      get: (name: string) => (this.hasGroup(name) ? name : undefined),
      keys: () => this.#groups.keys(),
    };
    return (this.#derived.groups ??= lazyMap(names, (name) => this.hostsOf(name)));
  }

  groupNamesOf(host: string): string[] {
    const direct = this.#hosts.get(host)?.groups;
    if (!direct) return [];
    const names = [...this.#ancestry(direct)].filter((name) => name !== "all" && name !== "ungrouped");
    return names.length > 0 ? names.sort() : ["ungrouped"];
  }

  /** Also works for a name that is not in the inventory, such as a delegate's: it gets what `all` has. */
  variablesOf(name: string): Layer {
    return memo(this.#derived.variables, name, () => {
      const groups = this.groupNamesOf(name).sort(
        (a, b) => this.#depthOf(a) - this.#depthOf(b) || this.#priorityOf(a) - this.#priorityOf(b),
      );
      const folders = [...this.#inventoryFolders, ...this.#playbookFolders];
      const implicit: Variables = [["ansible_connection", "local"]];
      const levels: Variables[] = [
        ...["all", ...groups].map((group) => this.#group(group).variables),
        ...folders.map((folder) => folder.ofGroup("all")),
        ...folders.flatMap((folder) => groups.map((group) => folder.ofGroup(group))),
        this.#hosts.get(name)?.variables ?? (LOCAL_NAMES.has(name) ? implicit : []),
        ...folders.map((folder) => folder.ofHost(name)),
      ];
      const merged = new Map<string, Source>();
      for (const level of levels) for (const [key, source] of level) merged.set(key, source);
      return merged;
    });
  }

  get #derived(): Derived {
    return (this.#cache ??= new Derived());
  }

  #changed(): void {
    this.#cache = undefined;
    this.revision += 1;
  }

  #group(name: string): Group {
    return memo(this.#groups, name, () => new Group());
  }

  #ancestry(groups: Iterable<string>): Set<string> {
    return closure(groups, (name) => this.#group(name).parents);
  }

  #childrenOf(name: string): Iterable<string> {
    const { children } = this.#group(name);
    if (name !== "all") return children;
    return [
      "ungrouped",
      ...children,
      ...this.allGroupNames().filter((group) => this.#group(group).parents.size === 0),
    ];
  }

  #directHostsOf(name: string): string[] {
    if (name !== "ungrouped") return [...this.#group(name).hosts];
    const isUngrouped = ({ groups }: HostEntry) =>
      [...groups].every((group) => group === "all" || group === name);
    return [...this.#hosts].filter(([, host]) => isUngrouped(host)).map(([host]) => host);
  }

  #depthOf(name: string): number {
    if (name === "all") return 0;
    return memo(
      this.#derived.depths,
      name,
      () => 1 + Math.max(0, ...Array.from(this.#group(name).parents, (parent) => this.#depthOf(parent))),
    );
  }

  #priorityOf(name: string): number {
    return Number(this.#group(name).variables.get("ansible_group_priority") ?? 1);
  }
}
