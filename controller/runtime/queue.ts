import { once, setMaxListeners } from "node:events";
import PQueue from "p-queue";
import { isConflict, isMissing } from "./api-error.ts";
import type { Cache } from "./cache.ts";
import type { Log } from "./log.ts";
import type { Metrics } from "./metrics.ts";
import { beside, controllerOf, keyOf, type Kind, type KubeObject, type Name } from "./objects.ts";
import { backOff } from "./timing.ts";

/** setTimeout fires at once when given more. An early recheck does no harm. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** An object may change or go under a reconcile. More of that in a row than this is no passing race. */
const QUIET_CONFLICTS = 8;

export type Outcome = { readonly recheckMs?: number } | undefined;

export interface ReconcilerOptions {
  readonly name: string;
  readonly concurrency: number;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly reconcile: (key: Name) => Promise<Outcome | void>;
}

interface Entry {
  readonly key: Name;
  state: "resting" | "queued" | "running" | "outdated";
  failures: number;
  timer?: NodeJS.Timeout;
}

/** Calls `reconcile` for each key that is woken, and never twice at once for one key. */
export class Reconciler {
  readonly #options: ReconcilerOptions;
  readonly #labels: { readonly reconciler: string };
  readonly #queue: PQueue;
  readonly #entries = new Map<string, Entry>();
  #signal: AbortSignal | undefined;

  constructor(options: ReconcilerOptions) {
    this.#options = options;
    this.#labels = { reconciler: options.name };
    this.#queue = new PQueue({ concurrency: options.concurrency, autoStart: false });
    // Alerts need a series to exist before it first rises.
    options.metrics.reconciles.inc(this.#labels, 0);
    options.metrics.errors.inc(this.#labels, 0);
    this.#measureQueue();
  }

  wake({ namespace, name }: Name): void {
    if (this.#signal?.aborted) return;
    const key = { namespace, name };
    const entry = this.#entries.get(keyOf(key)) ?? { key, state: "resting", failures: 0 };
    this.#entries.set(keyOf(key), entry);
    if (entry.state === "running") entry.state = "outdated";
    if (entry.state !== "resting") return;
    clearTimeout(entry.timer);
    entry.state = "queued";
    void this.#queue.add(() => this.#run(entry));
    this.#measureQueue();
  }

  /** Resolves once `signal` has aborted and the running reconciles have ended. */
  async start(signal: AbortSignal): Promise<void> {
    this.#signal = signal;
    this.#queue.start();
    setMaxListeners(Infinity, signal);
    if (!signal.aborted) await once(signal, "abort");
    this.#queue.clear();
    await this.#queue.onIdle();
    for (const { timer } of this.#entries.values()) clearTimeout(timer);
    this.#measureQueue();
  }

  async #run(entry: Entry): Promise<void> {
    // p-queue starts a task inside `add`. Let whoever woke it finish first.
    await Promise.resolve();
    if (this.#signal?.aborted) return;
    this.#measureQueue();
    entry.state = "running";
    const delayMs = await this.#attempt(entry);
    const wasWoken = entry.state !== "running";
    entry.state = "resting";
    if (wasWoken) this.wake(entry.key);
    else if (delayMs === undefined) this.#entries.delete(keyOf(entry.key));
    else
      entry.timer = setTimeout(() => this.wake(entry.key), Math.min(Math.max(delayMs, 0), LONGEST_TIMER_MS));
  }

  /** Gives the time until the next attempt, if there is to be one. */
  async #attempt(entry: Entry): Promise<number | undefined> {
    const { reconcile, metrics, log } = this.#options;
    const stopClock = metrics.duration.startTimer(this.#labels);
    try {
      const outcome = await reconcile(entry.key);
      entry.failures = 0;
      return outcome?.recheckMs;
    } catch (error) {
      if (this.#signal?.aborted) return undefined;
      const fields = { ...this.#labels, object: keyOf(entry.key), failures: ++entry.failures, err: error };
      if ((isConflict(error) || isMissing(error)) && entry.failures <= QUIET_CONFLICTS) {
        log.debug(fields, "Reconciling again after a conflict");
        return backOff(entry.failures, 10, 1000);
      }
      metrics.errors.inc(this.#labels);
      log.error(fields, "Reconciling failed");
      return backOff(entry.failures, 100, 60_000);
    } finally {
      stopClock();
      metrics.reconciles.inc(this.#labels);
    }
  }

  #measureQueue(): void {
    this.#options.metrics.queueDepth.set(this.#labels, this.#queue.size);
  }
}

/** Covers what the cache holds already, too. */
function forEachVersion<Item extends KubeObject>(cache: Cache<Item>, visit: (item: Item) => void): void {
  for (const item of cache.all()) visit(item);
  cache.onChange((...versions) => {
    for (const item of versions) if (item) visit(item);
  });
}

export function wakeOnChange<Item extends KubeObject>(reconciler: Reconciler, cache: Cache<Item>): void {
  forEachVersion(cache, ({ metadata }) => reconciler.wake(metadata));
}

const groupOf = ({ apiVersion }: { readonly apiVersion: string }) => apiVersion.replace(/[^/]*$/, "");

/** Wakes the controlling owner of each object that changes, and the one that it had before. */
export function wakeOwner<Item extends KubeObject>(
  reconciler: Reconciler,
  cache: Cache<Item>,
  ownerKind: Kind,
): void {
  forEachVersion(cache, (item) => {
    const owner = controllerOf(item);
    if (owner?.kind === ownerKind.kind && groupOf(owner) === groupOf(ownerKind)) {
      reconciler.wake(beside(item, owner.name));
    }
  });
}
