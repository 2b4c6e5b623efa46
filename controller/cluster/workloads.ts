// The Nodes of the clusters that we manage, as their own API servers report them.
import { isDeepStrictEqual } from "node:util";
import { textAt, valueAt } from "../../cluster/config/overrides.ts";
import { isList, type Value } from "../../engine/values.ts";
import { Api } from "../runtime/api.ts";
import { Cache } from "../runtime/cache.ts";
import { NODE, type Node } from "../runtime/kinds.ts";
import type { Log } from "../runtime/log.ts";
import { keyOf, type Name } from "../runtime/objects.ts";

export type NodeSighting =
  | { readonly state: "seen"; readonly node: Node | undefined }
  /** While `isConnecting`, no attempt has ended yet. */
  | { readonly state: "unknown"; readonly message: string; readonly isConnecting: boolean };

/** `node` is undefined if any of them may have changed. */
type Handler = (cluster: Name, node: string | undefined) => void;

interface Workload {
  readonly kubeconfig: string | undefined;
  readonly closer: AbortController;
  readonly link?: { readonly api: Api; readonly nodes: Cache<Node> };
  isConnecting: boolean;
}

/** Twice what Kubernetes supports. */
const MAX_NODES = 10_000;
const MAX_ITEMS = 16;
const MAX_TEXT_LENGTH = 512;

/** Only what machines report, with no heartbeats. The server is a tenant's, so nothing is taken on trust. */
function trimmed(node: Node): Node {
  const text = (root: unknown, ...path: string[]) => textAt(root, ...path)?.slice(0, MAX_TEXT_LENGTH) ?? "";
  const items = (name: string): readonly Value[] => {
    const list = valueAt(node, "status", name);
    return isList(list) ? list.slice(0, MAX_ITEMS) : [];
  };
  const [name, uid, resourceVersion] = [
    text(node, "metadata", "name"),
    text(node, "metadata", "uid"),
    text(node, "metadata", "resourceVersion"),
  ];
  return {
    metadata: { name, namespace: "", uid, resourceVersion, creationTimestamp: "" },
    spec: { providerID: text(node, "spec", "providerID") || undefined },
    status: {
      addresses: items("addresses").map((item) => ({
        type: text(item, "type"),
        address: text(item, "address"),
      })),
      conditions: items("conditions").map((item) => ({
        type: text(item, "type"),
        status: text(item, "status"),
        message: text(item, "message"),
      })),
      nodeInfo: { kubeletVersion: text(node, "status", "nodeInfo", "kubeletVersion") },
    },
  };
}

export class Workloads {
  readonly #log: Log;
  readonly #signal: AbortSignal;
  readonly #workloads = new Map<string, Workload>();
  readonly #handlers: Handler[] = [];

  constructor(log: Log, signal: AbortSignal) {
    this.#log = log;
    this.#signal = signal;
  }

  onChange(handler: Handler): void {
    this.#handlers.push(handler);
  }

  /** `kubeconfig` must have nothing but a server and inline credentials. Without one, a link that exists stays. */
  use(cluster: Name, kubeconfig: string | undefined): void {
    const known = this.#workloads.get(keyOf(cluster));
    if (known && (kubeconfig === undefined || kubeconfig === known.kubeconfig)) return;
    known?.closer.abort();
    const closer = new AbortController();
    const link = kubeconfig === undefined ? undefined : this.#connect(cluster, kubeconfig, closer.signal);
    this.#workloads.set(keyOf(cluster), { kubeconfig, closer, link, isConnecting: link !== undefined });
    if (!link) this.#announce(cluster);
  }

  forget(cluster: Name): void {
    this.#workloads.get(keyOf(cluster))?.closer.abort();
    this.#workloads.delete(keyOf(cluster));
  }

  sight(cluster: Name, name: string): NodeSighting {
    const { link, isConnecting = true } = this.#workloads.get(keyOf(cluster)) ?? {};
    if (link && link.nodes.failure === undefined)
      return { state: "seen", node: link.nodes.get({ namespace: "", name }) };
    const message = link
      ? `The cluster's API does not answer: ${link.nodes.failure}`
      : "The cluster has no kubeconfig";
    return { state: "unknown", message, isConnecting };
  }

  async setProviderId(cluster: Name, node: Node, providerID: string): Promise<void> {
    await this.#workloads.get(keyOf(cluster))?.link?.api.patch(NODE, node.metadata, { spec: { providerID } });
  }

  #connect(cluster: Name, kubeconfig: string, closed: AbortSignal): Workload["link"] {
    const signal = AbortSignal.any([this.#signal, closed]);
    const api = Api.fromKubeconfig(kubeconfig, signal);
    let count = 0;
    const trim = (node: Node) => {
      if (count > MAX_NODES) throw new Error(`it lists more than ${MAX_NODES} Nodes`);
      return trimmed(node);
    };
    const nodes = new Cache(api, NODE, { trim, log: this.#log.child({ cluster: keyOf(cluster) }) });
    nodes.onChange((now, before) => {
      count += Number(now !== undefined) - Number(before !== undefined);
      const [a, b] = [now, before].map((node) => node && [node.spec, node.status]);
      if (nodes.failure === undefined && !isDeepStrictEqual(a, b))
        this.#announce(cluster, (now ?? before)?.metadata.name);
    });
    nodes.onFailureChange(() => {
      const workload = this.#workloads.get(keyOf(cluster));
      if (workload?.link?.nodes === nodes) workload.isConnecting = false;
      this.#announce(cluster);
    });
    void nodes.start(signal);
    return { api, nodes };
  }

  #announce(cluster: Name, node?: string): void {
    for (const handler of this.#handlers) handler(cluster, node);
  }
}
