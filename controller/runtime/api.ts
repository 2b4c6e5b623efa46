import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { ApiError, isMissing, type Status } from "./api-error.ts";
import { Connection, TooLarge, type Request } from "./connection.ts";
import { configFromEnvironment, configFromText } from "./kubeconfig.ts";
import { isDeleting, type Draft, type Kind, type KubeObject, type Name } from "./objects.ts";

export { ApiError, isConflict, isMissing } from "./api-error.ts";

const PAGE_SIZE = 500;
/** For a server that may be anybody's. */
const MAX_FOREIGN_LIST_MIB = 256;
const MERGE_PATCH = "application/merge-patch+json";
const JSON_PATCH = "application/json-patch+json";

export interface Scope {
  readonly namespace?: string;
  readonly labelSelector?: string;
}

export interface Snapshot<Item> {
  readonly items: Item[];
  readonly resourceVersion: string;
}

export interface WatchOptions extends Scope {
  readonly resourceVersion: string;
  /** The server ends the watch after this long. If it does not, the link is taken for dead. */
  readonly seconds: number;
  readonly onOpen: () => void;
}

export interface WatchEvent<Item> {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  readonly object: Item;
}

/** Told of what each request reveals about one kind, before the request returns. */
export interface Observer<Item extends KubeObject = KubeObject> {
  get(name: Name): Item | undefined;
  saw(item: Item): void;
  sawGone(item: Item): void;
}

interface Shared {
  readonly connection: Connection;
  readonly namespace: string;
  readonly maxListMiB: number;
  readonly observers: Set<{ readonly kind: Kind; readonly observer: Observer }>;
}

/** An empty name or a dot would address something else, such as the whole collection. */
function segment(name: string): string {
  if (/^\.{0,2}$/.test(name)) throw new Error(`"${name}" is not the name of an object`);
  return encodeURIComponent(name);
}

const collectionPath = ({ apiVersion, plural }: Kind, namespace?: string) =>
  `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}/${namespace ? `namespaces/${segment(namespace)}/` : ""}${plural}`;

const pathOf = (kind: Kind, { namespace, name }: Name) =>
  `${collectionPath(kind, namespace)}/${segment(name)}`;

const isVersion = (value: unknown): value is string => typeof value === "string" && /^\d{1,20}$/.test(value);

const replacing = ({ metadata }: KubeObject, path: string, value: object) => [
  { op: "replace", path: "/metadata/resourceVersion", value: metadata.resourceVersion },
  { op: "add", path, value },
];

/** Gives an object the same form whether a list, a watch or a write returned it. */
function itemOf<Item extends KubeObject>({ apiVersion, kind }: Kind<Item>, answer: object): Item {
  const { metadata } = answer as { metadata?: { resourceVersion?: unknown; managedFields?: unknown } };
  if (!isVersion(metadata?.resourceVersion)) {
    throw new Error(`The API server sent a ${kind} with no resourceVersion`);
  }
  delete metadata.managedFields;
  return { apiVersion, kind, ...(answer as Item) };
}

/** The write that removes the last finalizer returns the object that it has thereby deleted. */
const isFinalized = (item: KubeObject) =>
  (item.metadata as { deletionGracePeriodSeconds?: number }).deletionGracePeriodSeconds === 0 &&
  !item.metadata.finalizers?.length;

/** One API server. Objects are plain JSON. */
export class Api {
  readonly #shared: Shared;
  readonly #signals: readonly AbortSignal[];

  private constructor(shared: Shared, signals: readonly AbortSignal[]) {
    this.#shared = shared;
    this.#signals = signals;
  }

  static #from(config: KubeConfig, maxListMiB: number, signal?: AbortSignal): Api {
    const namespace = config.getContextObject(config.currentContext)?.namespace?.trim() || "default";
    const connection = new Connection(config);
    return new Api({ connection, namespace, maxListMiB, observers: new Set() }, signal ? [signal] : []);
  }

  /** From KUBECONFIG if it is set, else the pod's service account, else ~/.kube/config. */
  static fromEnvironment(signal?: AbortSignal): Api {
    return Api.#from(configFromEnvironment(), Infinity, signal);
  }

  /** `text` is obeyed, so reduce a stranger's to its server and inline credentials first. */
  static fromKubeconfig(text: string, signal?: AbortSignal): Api {
    return Api.#from(configFromText(text), MAX_FOREIGN_LIST_MIB, signal);
  }

  /** The context's or the pod's. */
  get namespace(): string {
    return this.#shared.namespace;
  }

  /** The same connection and caches, but its requests also end with `signal`. */
  until(signal: AbortSignal): Api {
    return new Api(this.#shared, [...this.#signals, signal]);
  }

  /** Returns the function that ends it. */
  observe<Item extends KubeObject>(kind: Kind<Item>, observer: Observer<Item>): () => void {
    const entry = { kind, observer };
    this.#shared.observers.add(entry);
    return () => void this.#shared.observers.delete(entry);
  }

  async get<Item extends KubeObject>(kind: Kind<Item>, name: Name): Promise<Item | undefined> {
    try {
      return await this.#about(kind, name, { method: "GET" });
    } catch (error) {
      if (isMissing(error)) return undefined;
      throw error;
    }
  }

  async list<Item extends KubeObject>(kind: Kind<Item>, scope: Scope = {}): Promise<Item[]> {
    return (await this.snapshot(kind, scope)).items;
  }

  /** A list, and the version from which a watch continues it. */
  async snapshot<Item extends KubeObject>(kind: Kind<Item>, scope: Scope): Promise<Snapshot<Item>> {
    const { maxListMiB } = this.#shared;
    const path = collectionPath(kind, scope.namespace);
    const query = { labelSelector: scope.labelSelector, limit: PAGE_SIZE, continue: "" };
    const items: Item[] = [];
    let bytes = 0;
    const onBytes = (count: number) => {
      bytes += count;
      if (bytes > maxListMiB * 2 ** 20)
        throw new Error(`The list of ${kind.plural} is longer than ${maxListMiB} MiB`);
    };
    for (;;) {
      let page: { items?: object[]; metadata?: { resourceVersion?: string; continue?: string } };
      try {
        page = await this.#send({ method: "GET", path, query, onBytes });
      } catch (error) {
        if (!(error instanceof TooLarge) || query.limit === 1) throw error;
        query.limit = Math.ceil(query.limit / 8);
        continue;
      }
      const { resourceVersion, continue: next } = page.metadata ?? {};
      if (!isVersion(resourceVersion))
        throw new Error(`The API server's answer to GET ${path} is not a list`);
      for (const item of page.items ?? []) items.push(itemOf(kind, item));
      if (!next) return { items, resourceVersion };
      query.continue = next;
      // Or empty pages could go on for ever.
      onBytes(2 ** 16);
    }
  }

  async *watch<Item extends KubeObject>(
    kind: Kind<Item>,
    { namespace, labelSelector, resourceVersion, seconds, onOpen }: WatchOptions,
  ): AsyncGenerator<WatchEvent<Item>> {
    const path = collectionPath(kind, namespace);
    const query = {
      watch: "true",
      allowWatchBookmarks: "true",
      labelSelector,
      resourceVersion,
      timeoutSeconds: seconds,
    };
    const request = {
      method: "GET",
      path,
      query,
      timeoutMs: seconds * 1500,
      signals: this.#signals,
    } as const;
    for await (const line of this.#shared.connection.stream(request, onOpen)) {
      const { type, object } = line as
        WatchEvent<object> | { type: "ERROR"; object: Status & { code: number } };
      if (type === "ERROR") throw new ApiError(`Watching ${path}`, object.code, object);
      yield { type, object: itemOf(kind, object) };
    }
  }

  async create<Item extends KubeObject>(kind: Kind<Item>, draft: Draft<Item>): Promise<Item> {
    const path = collectionPath(kind, draft.metadata.namespace);
    const body = { ...draft, apiVersion: kind.apiVersion, kind: kind.kind };
    return this.#saw(kind, await this.#send({ method: "POST", path, body }));
  }

  patch<Item extends KubeObject>(kind: Kind<Item>, name: Name, mergePatch: object): Promise<Item> {
    return this.#about(kind, name, { method: "PATCH", body: mergePatch, contentType: MERGE_PATCH });
  }

  /** A patch that conflicts if `object` is not the current version. */
  update<Item extends KubeObject>(kind: Kind<Item>, object: Item, mergePatch: object): Promise<Item> {
    const { resourceVersion } = object.metadata;
    const metadata = { ...(mergePatch as { metadata?: object }).metadata, resourceVersion };
    return this.patch(kind, object.metadata, { ...mergePatch, metadata });
  }

  patchStatus<Item extends KubeObject>(
    kind: Kind<Item>,
    name: Name,
    mergePatch: { readonly status: object },
  ): Promise<Item> {
    return this.#writeStatus(kind, name, mergePatch, MERGE_PATCH);
  }

  /** Conflicts if `object` is not the current version. */
  replaceStatus<Item extends KubeObject>(kind: Kind<Item>, object: Item, status: object): Promise<Item> {
    return this.#writeStatus(kind, object.metadata, replacing(object, "/status", status), JSON_PATCH);
  }

  /** Conflicts if `object` is not the current version. */
  replaceSpec<Item extends KubeObject>(kind: Kind<Item>, object: Item, spec: object): Promise<Item> {
    const body = replacing(object, "/spec", spec);
    return this.#about(kind, object.metadata, { method: "PATCH", body, contentType: JSON_PATCH });
  }

  /** Conflicts if another object has taken the name or, with `unchanged`, if this one has changed. */
  async delete<Item extends KubeObject>(
    kind: Kind<Item>,
    object: Item,
    { unchanged = false }: { readonly unchanged?: boolean } = {},
  ): Promise<void> {
    const { uid, resourceVersion } = object.metadata;
    const body = {
      preconditions: unchanged ? { uid, resourceVersion } : { uid },
      propagationPolicy: "Background",
    };
    try {
      const answer = await this.#send({ method: "DELETE", path: pathOf(kind, object.metadata), body });
      // The answer is a Status, the deleted object, or the object that now waits for its finalizers.
      if ("metadata" in answer && isDeleting(answer as KubeObject)) return void this.#saw(kind, answer);
    } catch (error) {
      if (!isMissing(error)) throw error;
    }
    for (const observer of this.#observersOf(kind)) observer.sawGone(object);
  }

  #send(request: Omit<Request, "signals">): Promise<object> {
    return this.#shared.connection.send({ ...request, signals: this.#signals });
  }

  async #writeStatus<Item extends KubeObject>(
    kind: Kind<Item>,
    name: Name,
    body: object,
    contentType: string,
  ) {
    const path = `${pathOf(kind, name)}/status`;
    return this.#saw(kind, await this.#send({ method: "PATCH", path, body, contentType }));
  }

  async #about<Item extends KubeObject>(
    kind: Kind<Item>,
    name: Name,
    request: Omit<Request, "signals" | "path">,
  ) {
    // Only what was there before the request can be said to have gone.
    const known = this.#observersOf(kind).map((observer) => ({ observer, item: observer.get(name) }));
    try {
      return this.#saw(kind, await this.#send({ ...request, path: pathOf(kind, name) }));
    } catch (error) {
      if (isMissing(error)) for (const { observer, item } of known) if (item) observer.sawGone(item);
      throw error;
    }
  }

  #saw<Item extends KubeObject>(kind: Kind<Item>, answer: object): Item {
    const item = itemOf(kind, answer);
    for (const observer of this.#observersOf(kind)) {
      if (isFinalized(item)) observer.sawGone(item);
      else observer.saw(item);
    }
    return item;
  }

  #observersOf({ apiVersion, plural }: Kind): Observer[] {
    return [...this.#shared.observers]
      .filter(({ kind }) => kind.apiVersion === apiVersion && kind.plural === plural)
      .map(({ observer }) => observer);
  }
}
