import { messageOf } from "../../engine/errors.ts";
import { ApiError, type Api, type Scope } from "./api.ts";
import type { Log } from "./log.ts";
import { keyOf, type Kind, type KubeObject, type Name } from "./objects.ts";
import { labelTest } from "./selector.ts";
import { Store, type Change } from "./store.ts";
import { backOff, pause } from "./timing.ts";

/** A list also lets the store forget deletions that the watch will never confirm. */
const RELIST_MS = 3_600_000;

export interface CacheOptions<Item> extends Scope {
  /** What to keep of each object. It must keep the name, namespace, uid and resourceVersion. */
  readonly trim?: (item: Item) => Item;
  /** How long each watch lasts. A silent link is noticed within one and a half times this. */
  readonly watchSeconds?: number;
  readonly log: Log;
}

type Handler<Item> = (now: Item | undefined, before: Item | undefined) => void;

/** A live copy of the objects of one kind. It is never behind what its Api has read or written. */
export class Cache<Item extends KubeObject> {
  readonly #api: Api;
  readonly #kind: Kind<Item>;
  readonly #options: CacheOptions<Item>;
  readonly #log: Log;
  readonly #hasLabels: ReturnType<typeof labelTest>;
  readonly #store = new Store<Item>();
  readonly #indexers: Handler<Item>[] = [];
  readonly #handlers: Handler<Item>[] = [];
  readonly #failureHandlers: ((failure: string | undefined) => void)[] = [];
  #failure: string | undefined = "The API server has not answered yet";

  constructor(api: Api, kind: Kind<Item>, options: CacheOptions<Item>) {
    this.#api = api;
    this.#kind = kind;
    this.#options = options;
    this.#log = options.log.child({ cache: kind.plural });
    this.#hasLabels = labelTest(options.labelSelector ?? "");
  }

  /** Why it is not in touch with the API server. Meanwhile it keeps what it last knew. */
  get failure(): string | undefined {
    return this.#failure;
  }

  /** Follows the API server until `signal` aborts. Resolves at the first sync, or at an abort before it. */
  start(signal: AbortSignal): Promise<void> {
    const store = this.#store;
    const stopObserving = this.#api.observe(this.#kind, {
      get: (name) => this.get(name),
      saw: (item) => {
        if (this.#isInNamespace(item)) this.#announce(store.answered(item, this.#shown(item)));
      },
      sawGone: (item) => this.#announce(store.answeredGone(item)),
    });
    return new Promise((resolve) => {
      void this.#follow(signal, resolve).finally(stopObserving).finally(resolve);
    });
  }

  get(name: Name): Item | undefined {
    return this.#store.items.get(keyOf(name));
  }

  all(): Item[] {
    return [...this.#store.items.values()];
  }

  /** Gives a look-up of the objects for which `keysOf` includes a key. */
  index(keysOf: (item: Item) => readonly string[]): (key: string) => Item[] {
    const buckets = new Map<string, Set<Item>>();
    const indexer: Handler<Item> = (now, before) => {
      if (before) {
        for (const key of keysOf(before)) {
          buckets.get(key)?.delete(before);
          if (buckets.get(key)?.size === 0) buckets.delete(key);
        }
      }
      if (now)
        for (const key of keysOf(now)) buckets.set(key, (buckets.get(key) ?? new Set<Item>()).add(now));
    };
    for (const item of this.all()) indexer(item, undefined);
    this.#indexers.push(indexer);
    return (key) => [...(buckets.get(key) ?? [])];
  }

  /** An object that was replaced by another of the same name may come as one change, with two uids. */
  onChange(handler: Handler<Item>): void {
    this.#handlers.push(handler);
  }

  onFailureChange(handler: (failure: string | undefined) => void): void {
    this.#failureHandlers.push(handler);
  }

  async #follow(signal: AbortSignal, onSync: () => void): Promise<void> {
    const api = this.#api.until(signal);
    let failures = 0;
    while (!signal.aborted) {
      const began = performance.now();
      try {
        await this.#listAndWatch(api, signal, onSync);
      } catch (error) {
        if (signal.aborted) return;
        // 410 only says that the server has forgotten our version.
        if (!(error instanceof ApiError && error.status === 410)) this.#setFailure(messageOf(error));
        failures = performance.now() - began > 60_000 ? 1 : failures + 1;
        await pause(backOff(failures, 100, 10_000), signal);
      }
    }
  }

  async #list(api: Api): Promise<void> {
    const finish = this.#store.beginList();
    const { items, resourceVersion } = await api.snapshot(this.#kind, this.#options);
    const shown = items.flatMap((item) => this.#shown(item) ?? []);
    this.#announce(finish(shown, resourceVersion));
  }

  async #listAndWatch(api: Api, signal: AbortSignal, onSync: () => void): Promise<void> {
    const store = this.#store;
    const { namespace, labelSelector, watchSeconds: seconds = 30 } = this.#options;
    await this.#list(api);

    const onOpen = () => {
      this.#setFailure(undefined);
      onSync();
    };
    for (const end = performance.now() + RELIST_MS; performance.now() < end;) {
      // A server that closes each watch at once must not make us spin.
      const pace = pause(1000, signal);
      const options = { namespace, labelSelector, resourceVersion: String(store.position), seconds, onOpen };
      for await (const { type, object } of api.watch(this.#kind, options)) {
        if (type === "BOOKMARK") store.position = BigInt(object.metadata.resourceVersion);
        else this.#announce(store.watched(object, type === "DELETED" ? undefined : this.#shown(object)));
      }
      await pace;
    }
  }

  #isInNamespace({ metadata }: Item): boolean {
    return !this.#options.namespace || metadata.namespace === this.#options.namespace;
  }

  #shown(item: Item): Item | undefined {
    return this.#hasLabels(item.metadata.labels) ? (this.#options.trim?.(item) ?? item) : undefined;
  }

  #announce(changes: readonly Change<Item>[]): void {
    // Indexes come first, since handlers use them.
    for (const handlers of [this.#indexers, this.#handlers]) {
      for (const change of changes) this.#call(handlers, ...change);
    }
  }

  #setFailure(failure: string | undefined): void {
    if (failure === this.#failure) return;
    this.#failure = failure;
    if (failure) this.#log.warn({ error: failure }, "Out of touch with the API server");
    else this.#log.debug("In touch with the API server");
    this.#call(this.#failureHandlers, failure);
  }

  /** A handler's fault must not fail the write that caused the change, or hide the change from others. */
  #call<Args extends unknown[]>(handlers: readonly ((...args: Args) => void)[], ...args: Args): void {
    for (const handler of handlers) {
      try {
        handler(...args);
      } catch (error) {
        this.#log.error({ err: error }, "A handler failed");
      }
    }
  }
}
