// The clusters that we manage, as their own API servers report them.
import { isDeepStrictEqual } from "node:util";
import PQueue from "p-queue";
import { isReady } from "../../cluster/api/nodes.ts";
import { STATIC_PODS } from "../../cluster/host/static-pods.ts";
import { plainVersion } from "../../cluster/rules/skew.ts";
import { messageOf } from "../../engine/errors.ts";
import { Api, isConflict } from "../runtime/api.ts";
import { Cache, type CacheOptions } from "../runtime/cache.ts";
import { NODE, PERSISTENT_VOLUME, POD, type Node, type Pod } from "../runtime/kinds.ts";
import type { Log } from "../runtime/log.ts";
import { keyOf, type Kind, type KubeObject, type Name } from "../runtime/objects.ts";
import { isLocalTo, trimmedNode, trimmedPod } from "./sightings.ts";

export type NodeSighting =
  | { readonly state: "seen"; readonly node: Node | undefined }
  /** While `isConnecting`, no attempt has ended yet. */
  | { readonly state: "unknown"; readonly message: string; readonly isConnecting: boolean };

export const kubeletVersionIn = (sighting: NodeSighting | undefined): string | undefined =>
  plainVersion(sighting?.state === "seen" ? sighting.node?.status?.nodeInfo?.kubeletVersion : undefined);

/** `node` is undefined if any of them may have changed. */
type Handler = (cluster: Name, node: string | undefined) => void;

/** Twice as many Nodes as Kubernetes supports. */
const MAX_OBJECTS = 10_000;
const LIST_TIMEOUT_MS = 5000;
const SYSTEM = "kube-system";

/** The link to one cluster's API. */
export class Workload {
  readonly kubeconfig: string;
  readonly #closer = new AbortController();
  readonly #api: Api;
  readonly #nodes: Cache<Node>;
  readonly #staticPods: Cache<Pod>;
  readonly #announce: (node: string) => void;
  readonly #patches = new PQueue({ concurrency: 4, interval: 1000, intervalCap: 50 });
  readonly #patching = new Set<string>();
  readonly #failures = new Map<string, string | undefined>();
  /** The kinds for which no attempt has ended yet. */
  readonly #awaited = new Set<Kind>();

  /** `kubeconfig` must have nothing but a server and inline credentials. */
  constructor(kubeconfig: string, log: Log, announce: (node?: string) => void) {
    const { signal } = this.#closer;
    const awaited = this.#awaited;
    const api = Api.fromKubeconfig(kubeconfig, signal);
    function follow<Item extends KubeObject>(
      kind: Kind<Item>,
      trim: (item: Item) => Item,
      scope: Partial<CacheOptions<Item>>,
    ) {
      let count = 0;
      const bounded = (item: Item) => {
        if (count > MAX_OBJECTS) throw new Error(`it lists more than ${MAX_OBJECTS} ${kind.plural}`);
        return trim(item);
      };
      const cache = new Cache(api, kind, { ...scope, trim: bounded, log });
      cache.onChange((now, before) => {
        count += Number(now !== undefined) - Number(before !== undefined);
        const [a, b] = [now, before].map(
          (item) => item && { ...item, metadata: { ...item.metadata, resourceVersion: "" } },
        );
        if (cache.failure === undefined && !isDeepStrictEqual(a, b)) announce((now ?? before)?.metadata.name);
      });
      awaited.add(kind);
      cache.onFailureChange(() => {
        awaited.delete(kind);
        announce();
      });
      void cache.start(signal);
      return cache;
    }
    this.kubeconfig = kubeconfig;
    this.#api = api;
    this.#announce = announce;
    this.#nodes = follow(NODE, trimmedNode, {});
    this.#staticPods = follow(POD, trimmedPod, { namespace: SYSTEM, labelSelector: "tier=control-plane" });
  }

  get isConnecting(): boolean {
    return this.#awaited.size > 0;
  }

  close(): void {
    this.#closer.abort();
    this.#patches.clear();
  }

  sight(name: string): NodeSighting {
    const { failure } = this.#nodes;
    if (failure === undefined) return { state: "seen", node: this.#nodes.get({ namespace: "", name }) };
    return {
      state: "unknown",
      message: `The cluster's API does not answer: ${failure}`,
      isConnecting: this.isConnecting,
    };
  }

  /** The control-plane components on a Node that are not Ready. Undefined if that is not known. */
  ailingComponents(node: string): string[] | undefined {
    if (this.#staticPods.failure !== undefined) return undefined;
    return STATIC_PODS.filter(
      (name) => !this.#staticPods.get({ namespace: SYSTEM, name: `${name}-${node}` })?.status?.isReady,
    );
  }

  /** Why Nodes that look down may not be. */
  doubt(): string | undefined {
    if (this.#nodes.failure !== undefined) return "the cluster's API does not answer";
    const nodes = this.#nodes.all();
    return 2 * nodes.filter(isReady).length < nodes.length ? "most Nodes look down" : undefined;
  }

  /** Those of `nodes` to which a PersistentVolume is tied. */
  async withLocalVolumes(nodes: readonly string[]): Promise<string[]> {
    const volumes = await this.#api.until(AbortSignal.timeout(LIST_TIMEOUT_MS)).list(PERSISTENT_VOLUME);
    return nodes.filter((node) => volumes.some((volume) => isLocalTo(volume, node)));
  }

  /** Waits for no answer, or a slow server could hold up other clusters. Gives the last attempt's failure, if any. */
  patchNode({ metadata }: Node, patch: object): string | undefined {
    const { name } = metadata;
    const send = async () => {
      const failure = await this.#api.patch(NODE, metadata, patch).then(
        () => undefined,
        (error: unknown) => (isConflict(error) ? undefined : messageOf(error)),
      );
      const isNews = failure !== this.#failures.get(name);
      this.#patching.delete(name);
      this.#failures.set(name, failure);
      if (isNews || failure === undefined) this.#announce(name);
    };
    if (!this.#patching.has(name)) {
      this.#patching.add(name);
      void this.#patches.add(send);
    }
    return this.#failures.get(name);
  }
}

export class Workloads {
  readonly #log: Log;
  readonly #signal: AbortSignal;
  /** Null for a cluster that has no kubeconfig. */
  readonly #workloads = new Map<string, Workload | null>();
  readonly #handlers: Handler[] = [];

  constructor(log: Log, signal: AbortSignal) {
    this.#log = log;
    this.#signal = signal;
    signal.addEventListener("abort", () => this.#workloads.forEach((workload) => workload?.close()));
  }

  onChange(handler: Handler): void {
    this.#handlers.push(handler);
  }

  /** Without a `kubeconfig`, a link that exists stays. */
  use(cluster: Name, kubeconfig: string | undefined): void {
    const key = keyOf(cluster);
    const known = this.#workloads.get(key);
    const isSame = known !== undefined && (kubeconfig === undefined || kubeconfig === known?.kubeconfig);
    if (isSame || this.#signal.aborted) return;
    const announce = (node?: string) => this.#handlers.forEach((handler) => handler(cluster, node));
    known?.close();
    this.#workloads.set(
      key,
      kubeconfig === undefined ? null : new Workload(kubeconfig, this.#log.child({ cluster: key }), announce),
    );
    if (kubeconfig === undefined) announce();
  }

  forget(cluster: Name): void {
    this.of(cluster)?.close();
    this.#workloads.delete(keyOf(cluster));
  }

  of(cluster: Name): Workload | undefined {
    return this.#workloads.get(keyOf(cluster)) ?? undefined;
  }

  isConnecting(cluster: Name): boolean {
    return this.of(cluster)?.isConnecting ?? !this.#workloads.has(keyOf(cluster));
  }

  sight(cluster: Name, node: string): NodeSighting {
    const isConnecting = this.isConnecting(cluster);
    return (
      this.of(cluster)?.sight(node) ?? {
        state: "unknown",
        message: "The cluster has no kubeconfig",
        isConnecting,
      }
    );
  }
}
