import { setMaxListeners } from "node:events";
import PQueue from "p-queue";
import manifest from "../../package.json" with { type: "json" };
import { KeelsonError } from "../errors.ts";
import type { Inventory } from "../inventory/inventory.ts";
import { loadInventory } from "../inventory/load.ts";
import { selectHosts } from "../inventory/pattern.ts";
import { thisMachine } from "../local-machine.ts";
import { memo } from "../memo.ts";
import type { LeafStep, Play } from "../playbook/model.ts";
import { findPlaybook, loadPlaybooks } from "../playbook/playbook.ts";
import { Connections } from "../transport/connections.ts";
import { VariableStore } from "../variables/store.ts";
import type { Counts, RunEvent } from "./events.ts";
import { checkNotifications } from "./handlers.ts";
import { Masker } from "./masker.ts";
import { DEFAULT_FORKS, type RunOptions } from "./options.ts";
import { stepSelector } from "./selection.ts";

/** The release whose behaviour the conformance cases record. Roles test it to learn what the language can do. */
const ANSIBLE_VERSION = { full: "2.20.3", string: "2.20.3", major: 2, minor: 20, revision: 3 };

/** What all the plays of one run share. Constructing it loads and checks everything, and touches no host. */
export class Run {
  readonly options: RunOptions;
  readonly plays: readonly Play[];
  readonly inventory: Inventory;
  readonly variables: VariableStore;
  readonly connections: Connections;
  readonly signal: AbortSignal;
  readonly forks: PQueue;
  readonly selects: (step: LeafStep) => boolean;
  readonly masker: Masker;
  readonly recap = new Map<string, Counts>();
  /** The hosts that later plays leave out. */
  readonly lost = new Map<string, "failed" | "unreachable">();
  /** The modules that tasks with `poll: 0` left running. */
  readonly background: Promise<void>[] = [];
  readonly #loadInventory: () => Inventory;
  readonly #taskIds = new Map<LeafStep, number>();
  readonly #warnings = new Set<string>();

  constructor(options: RunOptions) {
    const { library, forks = DEFAULT_FORKS, tags = [], machine = thisMachine } = options;
    this.options = options;
    this.masker = options.masker ?? new Masker();
    this.signal = options.signal ?? new AbortController().signal;
    setMaxListeners(0, this.signal);
    this.forks = new PQueue({ concurrency: forks });
    this.#loadInventory = () =>
      loadInventory(options.inventories, { machine, warn: (message) => this.warn(message) });
    this.inventory = this.#loadInventory();
    this.inventory.markLoaded();
    const mask = (secret: string) => this.masker.add(secret);
    this.variables = new VariableStore(
      this.inventory,
      options.extraVars ?? new Map(),
      {
        ansible_check_mode: () => options.check ?? false,
        ansible_diff_mode: () => options.diff ?? false,
        ansible_forks: () => forks,
        ansible_inventory_sources: () => options.inventories.filter((source) => typeof source === "string"),
        ansible_limit: () => options.limit,
        ansible_run_tags: () => (tags.length > 0 ? tags : ["all"]),
        ansible_skip_tags: () => options.skipTags ?? [],
        ansible_version: () => ANSIBLE_VERSION,
        keelson_version: () => manifest.version,
        ansible_verbosity: () => options.verbosity ?? 0,
      },
      mask,
      machine,
    );
    const warn = (message: string, hint?: string) => this.warn(message, hint);
    this.plays = loadPlaybooks(
      options.playbooks.map((name) => findPlaybook(name, process.cwd(), library)),
      library,
      { scope: (searchPath, layers) => this.variables.scope(undefined, searchPath, layers), warn },
    );
    checkNotifications(this.plays, warn);
    this.selects = stepSelector(this.plays, options, warn);
    this.#readVarsFolders();
    this.#checkLimit();
    for (const password of [options.login?.password, options.become?.password]) if (password) mask(password);
    for (const host of [...this.inventory.hostsOf("all"), "localhost"]) this.variables.maskPasswordsOf(host);
    this.connections = new Connections({
      ...options,
      warn: (message) => this.warn(message),
      mask,
    });
  }

  emit(event: RunEvent): void {
    this.options.onEvent?.(this.masker.event(event));
  }

  /** Each message is reported once, however many hosts cause it. */
  warn(message: string, hint?: string): void {
    if (this.#warnings.has(message)) return;
    this.#warnings.add(message);
    this.emit({ type: "warning", message, hint });
  }

  count(host: string, counter: keyof Counts): void {
    const zeros = () => ({
      ok: 0,
      changed: 0,
      unreachable: 0,
      failed: 0,
      skipped: 0,
      rescued: 0,
      ignored: 0,
    });
    memo(this.recap, host, zeros)[counter] += 1;
  }

  idOf(step: LeafStep): number {
    return memo(this.#taskIds, step, () => this.#taskIds.size + 1);
  }

  refreshInventory(): void {
    this.inventory.replaceLoaded(this.#loadInventory());
    for (const host of this.inventory.hostsOf("all")) this.variables.maskPasswordsOf(host);
  }

  /** The hosts that a play's pattern selects within the limit. */
  hostsMatching(pattern: string): readonly string[] {
    const { hosts, misses } = selectHosts(this.inventory, pattern);
    for (const { message, hint } of misses) this.warn(message, hint);
    if (this.options.limit === undefined) return hosts;
    const allowed = new Set(selectHosts(this.inventory, this.options.limit).hosts);
    return hosts.filter((host) => allowed.has(host));
  }

  #readVarsFolders(): void {
    for (const folder of new Set(this.plays.map((play) => play.folder).reverse())) {
      this.inventory.usePlaybookFolder(folder);
      for (const host of this.inventory.hostsOf("all")) this.inventory.variablesOf(host);
    }
  }

  /** A misspelt `!host` would let the run loose on the very host that was to be spared. */
  #checkLimit(): void {
    const { limit } = this.options;
    if (limit === undefined) return;
    const { hosts, misses } = selectHosts(this.inventory, limit);
    const miss = misses.find(({ excludes }) => excludes || hosts.length === 0);
    if (miss) throw new KeelsonError(`${miss.message} in the limit`, miss);
    if (hosts.length === 0) throw new KeelsonError(`The limit '${limit}' leaves no hosts`);
    for (const { message, hint } of misses) this.warn(`${message} in the limit`, hint);
  }
}
