import { stringify } from "yaml";
import type { ValueMap } from "../../engine/values.ts";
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
  readonly taints: readonly Taint[];
  readonly kubeletArgs: Readonly<Record<string, string>>;
  readonly ignoredChecks: readonly string[];
}

export const withPort = (endpoint: string): string =>
  endpoint.includes(":") ? endpoint : `${endpoint}:${API_PORT}`;

/** The endpoint is always set: without one, kubeadm can never add a second control plane. */
export const clusterConfiguration = (settings: ClusterSettings, endpoint: string): ValueMap =>
  override(
    {
      apiVersion,
      kind: "ClusterConfiguration",
      clusterName: settings.cluster_name,
      kubernetesVersion: `v${settings.kube_version}`,
      controlPlaneEndpoint: endpoint,
      networking: { podSubnet: settings.pod_subnet, serviceSubnet: settings.service_subnet },
    },
    settings.kubeadm_cluster_config,
  );

const nodeRegistration = ({ name, address, taints, kubeletArgs, ignoredChecks }: Registration) => ({
  name,
  criSocket: CRI_SOCKET,
  taints,
  ignorePreflightErrors: ignoredChecks,
  kubeletExtraArgs: Object.entries({ "node-ip": address, ...kubeletArgs }).map(([name, value]) => ({
    name,
    value,
  })),
});

export const initDocuments = (
  settings: ClusterSettings,
  cluster: ValueMap,
  node: Registration,
): ValueMap[] => [
  {
    apiVersion,
    kind: "InitConfiguration",
    // kubeadm insists on making a token, for a day by default. Each join makes its own.
    bootstrapTokens: [{ ttl: "1s" }],
    localAPIEndpoint: { advertiseAddress: node.address, bindPort: API_PORT },
    nodeRegistration: nodeRegistration(node),
  },
  cluster,
  override(
    { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration", cgroupDriver: "systemd" },
    settings.kubelet_config,
  ),
  override(
    { apiVersion: "kubeproxy.config.k8s.io/v1alpha1", kind: "KubeProxyConfiguration" },
    settings.kube_proxy_config,
  ),
];

export const joinDocuments = (endpoint: string, node: Registration): ValueMap[] => [
  {
    apiVersion,
    kind: "JoinConfiguration",
    discovery: { bootstrapToken: { apiServerEndpoint: endpoint } },
    nodeRegistration: nodeRegistration(node),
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
