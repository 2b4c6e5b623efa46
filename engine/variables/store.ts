import { KeelsonError } from "../errors.ts";
import type { Inventory } from "../inventory/inventory.ts";
import type { LocalMachine } from "../local-machine.ts";
import { memo } from "../memo.ts";
import type { Scope } from "../scope.ts";
import type { SearchPath } from "../search-path.ts";
import { entriesOf, OMIT, own, type Value, type ValueMap } from "../values.ts";
import type { Layer, Source } from "./deferred.ts";
import { Journal } from "./journal.ts";
import { computedLayer, LayeredScope, PASSWORD_VARIABLES } from "./layered-scope.ts";
import { lazyMap } from "./lazy.ts";

/** What a host reports about itself, such as an interface's name, must not change how we connect to it. */
const CONNECTION_SETTING =
  /^(host|port|user|pass|connection|private_key|become|sudo|ssh_(?!host_key_\w+_public))/;
const isConnectionSetting = (fact: string) =>
  CONNECTION_SETTING.test(fact) && !/^(hostname$|user_|userspace_)/.test(fact);

/** What a run has learnt about one host. */
class HostMemory {
  readonly facts = new Map<string, Value>();
  readonly included = new Map<string, Source>();
  readonly assigned = new Map<string, Value>();
  readonly factLayer: Layer = {
    get: (name) => {
      if (!name.startsWith("ansible_")) return undefined;
      if (name === "ansible_facts") return Object.fromEntries(this.facts);
      const fact = name.slice("ansible_".length);
      const value = this.facts.get(fact);
      return value === undefined || isConnectionSetting(fact) ? undefined : value;
    },
    keys: () => ["facts", ...this.facts.keys()].map((fact) => `ansible_${fact}`),
  };
  readonly magic: Layer;

  constructor(host: string, inventory: Inventory) {
    this.magic = computedLayer({
      inventory_hostname: () => host,
      inventory_hostname_short: () => (/^[\d.]+$/.test(host) ? host : host.split(".")[0]),
      group_names: () => inventory.groupNamesOf(host),
    });
  }
}

/** The layers that a play and a task put between a host's own, each list from weakest to strongest. */
export interface TaskLayers {
  readonly defaults: readonly Layer[];
  readonly vars: readonly Layer[];
  readonly params: readonly Layer[];
  /** Loop items and the play's magic variables, which not even extra variables override. */
  readonly magic: readonly Layer[];
}

const NO_TASK: TaskLayers = { defaults: [], vars: [], params: [], magic: [] };

export interface Learnt {
  readonly facts?: ValueMap;
  readonly variables?: ValueMap;
  readonly includedVariables?: Layer;
}

/** Every host's variables, and the one place that knows their order of precedence. */
export class VariableStore {
  readonly #inventory: Inventory;
  readonly #extra: Layer;
  readonly #mask: (secret: string) => void;
  readonly #machine: LocalMachine;
  readonly #magic: Layer;
  readonly #hostvarsLayer = computedLayer({ hostvars: () => this.#currentHostvars() });
  readonly #memories = new Map<string, HostMemory>();
  #hostvars: { readonly revision: number; readonly map: ValueMap } | undefined;

  constructor(
    inventory: Inventory,
    extra: Layer,
    constants: Readonly<Record<string, () => Value | undefined>>,
    mask: (secret: string) => void,
    machine: LocalMachine,
  ) {
    this.#machine = machine;
    this.#mask = mask;
    this.#inventory = inventory;
    this.#extra = extra;
    this.#magic = computedLayer({
      ...constants,
      omit: () => OMIT,
      groups: () => inventory.groups(),
      playbook_dir: () => inventory.playbookFolders[0],
    });
  }

  /** Without a host, only what a play can know before it has chosen any. */
  scope(host: string | undefined, searchPath: SearchPath, task: TaskLayers): Scope {
    // As in Ansible, a task always has ansible_host, but hostvars only where it was set.
    const fallback = host === undefined ? [] : [new Map([["ansible_host", host]])];
    return new LayeredScope(
      [...fallback, ...this.#layers(host, task)],
      searchPath,
      this.#mask,
      this.#machine,
    );
  }

  #layers(host: string | undefined, { defaults, vars, params, magic }: TaskLayers): Layer[] {
    const tail = [this.#extra, this.#magic, this.#hostvarsLayer, ...magic];
    if (host === undefined) return [...defaults, ...vars, ...params, ...tail];
    const memory = this.#memoryOf(host);
    return [
      ...defaults,
      this.#inventory.variablesOf(host),
      memory.factLayer,
      ...vars,
      memory.included,
      memory.assigned,
      ...params,
      ...tail,
      memory.magic,
    ];
  }

  /** With a `journal`, it can be retracted. */
  remember(host: string, { facts, variables, includedVariables }: Learnt, journal = new Journal()): void {
    if (!facts && !variables && !includedVariables) return;
    const memory = this.#memoryOf(host);
    for (const [name, value] of entriesOf(facts ?? {})) journal.set(memory.facts, name, value);
    for (const [name, value] of entriesOf(variables ?? {})) journal.set(memory.assigned, name, value);
    for (const name of includedVariables?.keys() ?? []) {
      journal.set(memory.included, name, includedVariables?.get(name) ?? null);
    }
    this.#hostvars = undefined;
  }

  retract(journal: Journal): void {
    journal.undo();
    this.#hostvars = undefined;
  }

  /** Reading a password masks it. This reads those that are known now, before another name can show them. */
  maskPasswordsOf(host: string): void {
    const layers = [this.#inventory.variablesOf(host), this.#extra];
    for (const name of PASSWORD_VARIABLES) {
      try {
        if (layers.some((layer) => layer.get(name))) own(this.#viewOf(host), name);
      } catch (error) {
        if (!(error instanceof KeelsonError)) throw error;
      }
    }
  }

  hasFacts(host: string): boolean {
    return this.#memoryOf(host).facts.size > 0;
  }

  forgetFacts(host: string): void {
    this.#memoryOf(host).facts.clear();
    this.#hostvars = undefined;
  }

  #memoryOf(host: string): HostMemory {
    return memo(this.#memories, host, () => new HostMemory(host, this.#inventory));
  }

  #currentHostvars(): ValueMap {
    const inventory = this.#inventory;
    if (this.#hostvars?.revision !== inventory.revision) {
      const hosts = {
        get: (name: string) => (inventory.knows(name) ? name : undefined),
        keys: () => inventory.hostsOf("all"),
      };
      this.#hostvars = { revision: inventory.revision, map: lazyMap(hosts, (host) => this.#viewOf(host)) };
    }
    return this.#hostvars.map;
  }

  #viewOf(host: string): ValueMap {
    return new LayeredScope(
      this.#layers(host, NO_TASK),
      this.#inventory.playbookFolders,
      this.#mask,
      this.#machine,
    ).asMap();
  }
}
