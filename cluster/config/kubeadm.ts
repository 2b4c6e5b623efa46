import { stringify } from "yaml";
import type { ValueMap } from "../../engine/values.ts";
import type { Configurations } from "../api/cluster.ts";
import { PATCHES } from "../host/paths.ts";
import type { Taint } from "../plan.ts";
import type { ClusterSettings } from "../settings.ts";
import type { Release } from "../versions.ts";
import { override, textAt } from "./overrides.ts";

const apiVersion = "kubeadm.k8s.io/v1beta4";
const API_PORT = 6443;
export const WORKER_PORTS = [10250];
export const CONTROL_PLANE_PORTS = [API_PORT, 2379, 2380, ...WORKER_PORTS, 10257, 10259];
export const CRI_SOCKET = "unix:///run/containerd/containerd.sock";

export interface Registration {
  readonly name: string;
  readonly address: string;
  readonly apiPort?: number;
  readonly taints?: readonly Taint[];
  readonly ignoredChecks?: readonly string[];
}

export const withPort = (endpoint: string): string =>
  endpoint.includes(":") ? endpoint : `${endpoint}:${API_PORT}`;

export const hostOf = (endpoint: string): string => endpoint.replace(/:\d+$/, "");

/** The endpoint that the settings ask for, if any. */
export function endpointOf({
  control_plane_endpoint,
  control_plane_vip,
}: ClusterSettings): string | undefined {
  const endpoint = control_plane_endpoint ?? control_plane_vip;
  return endpoint ? withPort(endpoint) : undefined;
}

/** The endpoint is always set: without one, kubeadm can never add a second control plane. */
export const newConfigurations = (
  settings: ClusterSettings,
  version: string,
  endpoint: string,
): Configurations => ({
  cluster: override(
    {
      apiVersion,
      kind: "ClusterConfiguration",
      clusterName: settings.cluster_name,
      kubernetesVersion: `v${version}`,
      controlPlaneEndpoint: endpoint,
      networking: { podSubnet: settings.pod_subnet, serviceSubnet: settings.service_subnet },
    },
    settings.kubeadm_cluster_config,
  ),
  kubelet: override(
    { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration", cgroupDriver: "systemd" },
    settings.kubelet_config,
  ),
  kubeProxy: override(
    { apiVersion: "kubeproxy.config.k8s.io/v1alpha1", kind: "KubeProxyConfiguration" },
    settings.kube_proxy_config,
  ),
});

const nodeRegistration = ({ name, address, taints, ignoredChecks }: Registration) => ({
  name,
  criSocket: CRI_SOCKET,
  taints,
  ignorePreflightErrors: ignoredChecks,
  kubeletExtraArgs: [{ name: "node-ip", value: address }],
});

const localAPIEndpoint = ({ address, apiPort = API_PORT }: Registration) => ({
  advertiseAddress: address,
  bindPort: apiPort,
});

export const initDocuments = (
  { cluster, kubelet, kubeProxy }: Configurations,
  node: Registration,
  patches = PATCHES,
): ValueMap[] => [
  {
    apiVersion,
    kind: "InitConfiguration",
    // kubeadm insists on making a token, for a day by default. Each join makes its own.
    bootstrapTokens: [{ ttl: "1s" }],
    localAPIEndpoint: localAPIEndpoint(node),
    nodeRegistration: nodeRegistration(node),
    patches: { directory: patches },
  },
  cluster,
  kubelet,
  ...(kubeProxy ? [kubeProxy] : []),
];

export const joinDocuments = (endpoint: string, node: Registration, controlPlane: boolean): ValueMap[] => [
  {
    apiVersion,
    kind: "JoinConfiguration",
    discovery: { bootstrapToken: { apiServerEndpoint: endpoint } },
    controlPlane: controlPlane ? { localAPIEndpoint: localAPIEndpoint(node) } : undefined,
    nodeRegistration: nodeRegistration(node),
    patches: { directory: PATCHES },
  },
];

export const withCredentials = (documents: readonly ValueMap[], token: string, caHash: string): ValueMap[] =>
  documents.map((document) =>
    document.kind === "JoinConfiguration"
      ? override(document, { discovery: { bootstrapToken: { token, caCertHashes: [caHash] } } })
      : document,
  );

/** Kubernetes reads YAML 1.1, in which an unquoted `no` is not text. */
export const toYaml = (document: ValueMap): string =>
  stringify(document, { compat: "yaml-1.1", aliasDuplicateObjects: false, lineWidth: 0 });

export const serialize = (documents: readonly ValueMap[]): string => documents.map(toYaml).join("---\n");

/** The images of a cluster. The tags of etcd and CoreDNS differ by patch release, so they appear only if pinned. */
export function imagesOf(cluster: ValueMap, release: Release) {
  const repository = textAt(cluster, "imageRepository") ?? "registry.k8s.io";
  const version = textAt(cluster, "kubernetesVersion") ?? "";
  const addon = (name: string, defaultRepository: string, ...path: string[]) => {
    const tag = textAt(cluster, ...path, "imageTag");
    return `${textAt(cluster, ...path, "imageRepository") ?? defaultRepository}/${name}${tag ? `:${tag}` : ""}`;
  };
  const pause = `${repository}/pause:${release.pauseTag}`;
  const dnsRepository = repository === "registry.k8s.io" ? `${repository}/coredns` : repository;
  return {
    pause,
    everywhere: [pause, `${repository}/kube-proxy:${version}`, addon("coredns", dnsRepository, "dns")],
    controlPlane: [
      ...["apiserver", "controller-manager", "scheduler"].map(
        (name) => `${repository}/kube-${name}:${version}`,
      ),
      addon("etcd", repository, "etcd", "local"),
    ],
  };
}
