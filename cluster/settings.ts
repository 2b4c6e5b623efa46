import type { Properties, Shape } from "../engine/schema/schema.ts";

const OVERRIDES = { type: "object", default: {} } as const;
const TEXT_MAP = { type: "object", additionalProperties: { type: "string" }, default: {} } as const;
const TEXT_LIST = { type: "array", items: { type: "string" }, default: [] } as const;

/** Inventory variables that must be the same for every host. */
export const CLUSTER_SETTINGS = {
  kube_version: { type: "string", description: "The Kubernetes version, such as 1.36.4." },
  cluster_name: { type: "string", default: "kubernetes", description: "Its name in kubeconfigs." },
  control_plane_endpoint: {
    type: "string",
    description: "HOST or HOST:PORT of the API. By default, the control plane's address.",
  },
  pod_subnet: { type: "string", default: "10.244.0.0/16", description: "The range of pod addresses." },
  service_subnet: { type: "string", default: "10.96.0.0/12", description: "The range of Service addresses." },
  pod_network: {
    type: "string",
    enum: ["builtin", "none"],
    default: "builtin",
    description: "With none, you install a network plugin yourself.",
  },
  kube_bundle: { type: "string", description: "The folder of an offline bundle." },
  download_mirror: { type: "string", description: "A URL that serves upstream's files under HOST/PATH." },
  download_cache: { type: "string", description: "Where downloads are kept on this machine." },
  kubeconfig_path: { type: "string", description: "Where the operator's kubeconfig goes." },
  coredns_corefile: { type: "string", description: "Replaces kubeadm's Corefile." },
  kubeadm_cluster_config: { ...OVERRIDES, description: "Merged into kubeadm's ClusterConfiguration." },
  kubelet_config: { ...OVERRIDES, description: "Merged into the KubeletConfiguration." },
  kube_proxy_config: { ...OVERRIDES, description: "Merged into the KubeProxyConfiguration." },
} as const satisfies Properties;

/** Inventory variables that may differ by host. */
export const NODE_SETTINGS = {
  node_name: { type: "string", description: "The Node's name. By default, the host's in lower case." },
  node_address: { type: "string", description: "The host's address in the cluster." },
  node_subnet: { type: "string", description: "Picks the host's address that lies in this range." },
  node_labels: { ...TEXT_MAP, description: "Labels for the Node." },
  node_taints: { ...TEXT_LIST, description: "Taints for the Node, as KEY[=VALUE]:EFFECT." },
  kubelet_extra_args: { ...TEXT_MAP, description: "Flags for kubelet, without their dashes." },
  containerd_config: { ...OVERRIDES, description: "Merged into containerd's config.toml." },
  kubeadm_ignore_preflight_errors: { ...TEXT_LIST, description: "Checks of kubeadm's to ignore." },
} as const satisfies Properties;

export type ClusterSettings = Shape<typeof CLUSTER_SETTINGS, ["kube_version"]>;
export type NodeSettings = Shape<typeof NODE_SETTINGS>;
export type Settings = ClusterSettings & NodeSettings;

/** Every variable that preflight reads from a host. */
export const SETTING_NAMES = [...Object.keys({ ...CLUSTER_SETTINGS, ...NODE_SETTINGS }), "control_plane_vip"];
