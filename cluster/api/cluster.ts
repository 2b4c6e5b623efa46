import { parse } from "yaml";
import { KeelsonError } from "../../engine/errors.ts";
import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import type { ValueMap } from "../../engine/values.ts";
import { textAt, valueAt } from "../config/overrides.ts";
import { observeEtcd } from "../host/etcd.ts";
import { ENVIRONMENT } from "../host/paths.ts";
import { LOCAL_API, LOCAL_KUBECTL } from "../host/static-pods.ts";
import type { ControlPlanePod, Health } from "../rules/health.ts";
import { imageVersion, plainVersion } from "../rules/skew.ts";
import { getRaw, list } from "./kubectl.ts";
import type { KubeNode } from "./nodes.ts";
import { RECORD, recordIn, type Applied } from "./record.ts";
import { nodesWithTokens } from "./tokens.ts";

/** The configuration that kubeadm keeps in the cluster, and uses again for each join and upgrade. */
export type Configurations = {
  readonly cluster: ValueMap;
  readonly kubelet: ValueMap;
  /** Absent in a cluster without kube-proxy. */
  readonly kubeProxy?: ValueMap;
};

/** Where each of them is, in kube-system. */
export const CONFIG_MAPS = {
  cluster: { name: "kubeadm-config", key: "ClusterConfiguration" },
  kubelet: { name: "kubelet-config", key: "kubelet" },
  kubeProxy: { name: "kube-proxy", key: "config.conf" },
} as const;

/** A running cluster, as its API and etcd describe it. */
export interface ClusterState extends Health {
  readonly configurations: Configurations;
  readonly version: string;
  readonly endpoint: string;
  /** Absent in a cluster that Keelson did not build, until it is first reconfigured. */
  readonly applied?: Applied;
  /** Whether a Node still has a join token, as after a run that was killed. */
  hasToken(nodeName: string): boolean;
}

export async function readConfigMap(host: Host, name: string, namespace = "kube-system") {
  const path = `/api/v1/namespaces/${namespace}/configmaps`;
  return (await list<{ data?: Record<string, string> }>(host, `the ConfigMap ${name}`, path, named(name)))[0]
    ?.data;
}

export async function readConfiguration(host: Host, which: keyof Configurations) {
  const { name, key } = CONFIG_MAPS[which];
  const text = (await readConfigMap(host, name))?.[key];
  return text === undefined ? undefined : (parse(text) as ValueMap);
}

const named = (name: string) => ({ fieldSelector: `metadata.name=${name}` });

export const getNode = async (host: Host, name: string): Promise<KubeNode | undefined> =>
  (await list<KubeNode>(host, `the Node ${name}`, "/api/v1/nodes", named(name)))[0];

interface Pod {
  readonly metadata: {
    readonly labels: Record<string, string>;
    readonly annotations?: Record<string, string>;
  };
  readonly spec: { readonly nodeName: string; readonly containers: readonly { readonly image: string }[] };
  readonly status?: { readonly conditions?: readonly { readonly type: string; readonly status: string }[] };
}

const hashOf = ({ metadata }: Pick<Pod, "metadata">) => metadata.annotations?.["kubernetes.io/config.hash"];

/** The hashes of the static pods that a node's kubelet means to run, from the kubelet itself. */
export async function staticPodsOf(host: Host, nodeName: string): Promise<string[]> {
  const { items } = await getRaw<{ items: Pod[] | null }>(
    host,
    "reach its kubelet",
    `/api/v1/nodes/${nodeName}/proxy/pods`,
  );
  return (items ?? []).flatMap((pod) => hashOf(pod) ?? []);
}

async function controlPlanePods(host: Host): Promise<ControlPlanePod[]> {
  const query = { labelSelector: "tier=control-plane,component" };
  const pods = await list<Pod>(
    host,
    "the control plane's pods",
    "/api/v1/namespaces/kube-system/pods",
    query,
  );
  return pods.map(({ metadata, spec, status }) => ({
    node: spec.nodeName,
    hash: hashOf({ metadata }),
    component: metadata.labels.component ?? "",
    ready: status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false,
    version: imageVersion(spec.containers[0]?.image ?? ""),
  }));
}

/** With `nodeName`, only that Node is read, so that a gate costs the same in a cluster of any size. */
export async function observeHealth(host: Host, nodeName?: string): Promise<Health> {
  const [nodes, pods, members] = await Promise.all([
    list<KubeNode>(host, "the Nodes", "/api/v1/nodes", nodeName ? named(nodeName) : {}),
    controlPlanePods(host),
    observeEtcd(host),
  ]);
  return { nodes, pods, members };
}

/** Answers within seconds, even where etcd has no quorum. */
export async function isApiReady(host: Host): Promise<boolean> {
  const script = sh`${ENVIRONMENT}
    timeout 4 ${LOCAL_KUBECTL} get --raw /readyz`;
  return (await host.run(script)).status === 0;
}

export async function observeCluster(host: Host): Promise<ClusterState> {
  // One request first, so that an API that is down fails once.
  const cluster = (await readConfiguration(host, "cluster")) ?? {};
  if (valueAt(cluster, "etcd", "external")) throw new KeelsonError("External etcd is not supported");
  const [health, kubelet = {}, kubeProxy, record, hasToken] = await Promise.all([
    observeHealth(host),
    readConfiguration(host, "kubelet"),
    readConfiguration(host, "kubeProxy"),
    readConfigMap(host, RECORD),
    nodesWithTokens(host),
  ]);
  const localApi = async () => (await runOrFail(host, "find the API", LOCAL_API)).toString().trim();
  return {
    ...health,
    configurations: { cluster, kubelet, kubeProxy },
    version: plainVersion(textAt(cluster, "kubernetesVersion")) ?? "",
    endpoint: textAt(cluster, "controlPlaneEndpoint") ?? (await localApi()),
    applied: record && recordIn(record),
    hasToken,
  };
}
