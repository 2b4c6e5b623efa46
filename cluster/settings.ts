import type { Properties, Shape } from "../engine/schema/schema.ts";

const OVERRIDES = { type: "object", default: {} } as const;
const TEXT_MAP = { type: "object", additionalProperties: { type: "string" }, default: {} } as const;
const TEXT_LIST = { type: "array", items: { type: "string" }, default: [] } as const;
const OFF = { type: "boolean", default: false } as const;
const SECONDS = { type: "integer", minimum: 1, default: 300 } as const;

export const HOOKED_OPERATIONS = [
  "add_node",
  "delete_node",
  "upgrade",
  "reset",
  "reconfigure",
  "maintain",
  "renew_certs",
  "backup",
  "restore",
] as const;

/** What the cluster is. These must be the same for every host. */
const DESCRIPTION = {
  kube_version: { type: "string", description: "The Kubernetes version, such as 1.36.4." },
  cluster_name: {
    type: "string",
    default: "kubernetes",
    description: "Its name, in kubeadm's configuration and in kubeconfigs.",
  },
  cluster_ca_hash: {
    type: "string",
    description:
      "The sha256:HEX of its CA's public key. No cluster is created, and hosts of any other are refused.",
  },
  control_plane_vip: {
    type: "string",
    default: "",
    description: "A free address on the control planes' subnet, which a healthy one of them holds.",
  },
  control_plane_vip_router_id: {
    type: "integer",
    minimum: 1,
    maximum: 255,
    description: "Its VRRP id, unique on the subnet. By default, the address's last number.",
  },
  control_plane_endpoint: {
    type: "string",
    description:
      "HOST or HOST:PORT of the API. By default the virtual IP, or the only control plane's address.",
  },
  pod_subnet: { type: "string", default: "10.244.0.0/16", description: "The range of pod addresses." },
  service_subnet: { type: "string", default: "10.96.0.0/12", description: "The range of Service addresses." },
  pod_network: {
    type: "string",
    enum: ["builtin", "flannel", "calico", "cilium", "manifests", "none"],
    default: "builtin",
    description: "With none, you install a network plugin yourself.",
  },
  pod_network_manifests: { ...TEXT_LIST, description: "The files that `pod_network: manifests` applies." },
  kube_bundle: { type: "string", description: "The folder of an offline bundle." },
  download_mirror: { type: "string", description: "A URL that serves upstream's files under HOST/PATH." },
  download_mirror_trusted: {
    ...OFF,
    description: "Take checksums from download_mirror even over plain http.",
  },
  kube_versions_file: { type: "string", description: "Describes a newer minor; or a folder of such files." },
  download_cache: { type: "string", description: "Where downloads are kept on this machine." },
  kubeconfig_path: { type: "string", description: "Where the operator's kubeconfig goes." },
  coredns_corefile: { type: "string", description: "Replaces kubeadm's Corefile." },
  kubeadm_cluster_config: { ...OVERRIDES, description: "Merged into kubeadm's ClusterConfiguration." },
  kubelet_config: { ...OVERRIDES, description: "Merged into the KubeletConfiguration." },
  kube_proxy_config: { ...OVERRIDES, description: "Merged into the KubeProxyConfiguration." },
} as const satisfies Properties;

/** How an operation goes about its work. These too are the same for every host. */
const CONDUCT = {
  assume_yes: { ...OFF, description: "Go ahead without asking, as --yes does." },
  create_cluster: {
    type: "boolean",
    default: true,
    description: "Let add_node create a cluster where there is none.",
  },
  expect_new_cluster: {
    ...OFF,
    description: "Make add_node refuse control planes that hold a cluster already.",
  },
  cluster_is_ending: {
    ...OFF,
    description: "Let reset clean members of the cluster with cluster_ca_hash while control planes stay up.",
  },
  allow_unreachable: { ...OFF, description: "Let delete_node and reset leave unreachable hosts uncleaned." },
  upgrade_workers: {
    type: "boolean",
    default: true,
    description: "When false, upgrade only gives workers a bundle's new images.",
  },
  health_timeout: { ...SECONDS, description: "Seconds to wait for a node or for the cluster's health." },
  worker_window: {
    type: "string",
    pattern: "^[1-9]\\d*%?$",
    default: "1",
    description: "How many workers are disturbed at once: a number or a percentage.",
  },
  drain_timeout: { ...SECONDS, description: "Seconds after which a drain gives up." },
  drain_delete_emptydir_data: { ...OFF, description: "Evict pods that have emptyDir volumes." },
  drain_delete_unmanaged_pods: { ...OFF, description: "Evict pods that no controller would replace." },
  drain_ignore_budgets: { ...OFF, description: "Delete pods whatever their disruption budgets say." },
  keep_software: {
    ...OFF,
    description: "Let delete_node and reset leave programs and images for a later add_node.",
  },
  backup_path: { type: "string", description: "The archive, or a folder for it, that backup writes." },
  restore_from: { type: "string", description: "The archive that restore reads." },
  renew_within_days: {
    type: "integer",
    minimum: 0,
    description: "Let renew_certs leave a control plane whose certificates all last longer than this.",
  },
} as const satisfies Properties;

export const CLUSTER_SETTINGS = { ...DESCRIPTION, ...CONDUCT } as const;

const REGISTRY = {
  type: "object",
  properties: {
    mirrors: { type: "array", items: { type: "string" } },
    fallback: { type: "boolean" },
    ca: { type: "string" },
    plain_http: { type: "boolean" },
    username: { type: "string" },
    // Never converted from a number: YAML reads 0123 as 83.
    password: { allOf: [{ type: "string" }] },
  },
  additionalProperties: false,
} as const;

/** Inventory variables that may differ by host. */
export const NODE_SETTINGS = {
  node_name: { type: "string", description: "The Node's name. By default, the host's in lower case." },
  node_address: { type: "string", description: "The host's address in the cluster." },
  node_subnet: { type: "string", description: "Picks the host's address that lies in this range." },
  node_labels: { ...TEXT_MAP, description: "Labels for the Node." },
  node_taints: { ...TEXT_LIST, description: "Taints for the Node, as KEY[=VALUE]:EFFECT." },
  node_initial_taints: {
    ...TEXT_LIST,
    description: "Taints that the Node only registers with, for others to remove.",
  },
  node_kubelet_config: { ...OVERRIDES, description: "Merged into this node's KubeletConfiguration." },
  kubelet_extra_args: { ...TEXT_MAP, description: "Flags for kubelet, without their dashes." },
  containerd_config: { ...OVERRIDES, description: "Merged into containerd's config.toml." },
  registries: {
    type: "object",
    additionalProperties: REGISTRY,
    default: {},
    description: "Mirrors, certificates and credentials, by registry.",
  },
  http_proxy: { type: "string", description: "The proxy for pulling images and installing packages." },
  https_proxy: { type: "string", description: "The proxy for https. By default, http_proxy." },
  no_proxy: { ...TEXT_LIST, description: "What is reached directly, besides the cluster itself." },
  use_host_containerd: { ...OFF, description: "Use a containerd that the host already has, just as it is." },
  kubeadm_ignore_preflight_errors: { ...TEXT_LIST, description: "Checks of kubeadm's to ignore." },
  node_hooks: {
    type: "object",
    properties: Object.fromEntries(
      HOOKED_OPERATIONS.flatMap((name) => [`before_${name}`, `after_${name}`]).map((key) => [key, TEXT_LIST]),
    ),
    additionalProperties: false,
    default: {},
    description: "Roles of your own, under before_OPERATION and after_OPERATION.",
  },
  maintain_roles: { ...TEXT_LIST, description: "The roles that maintain runs on a drained node." },
  maintain_reboot: { ...OFF, description: "Whether maintain then reboots it." },
} as const satisfies Properties;

export type ClusterSettings = Shape<typeof CLUSTER_SETTINGS>;
export type NodeSettings = Omit<Shape<typeof NODE_SETTINGS>, "node_hooks"> & {
  readonly node_hooks: Readonly<Record<string, readonly string[]>>;
};

/** Every variable that preflight reads from a host. */
export const SETTING_NAMES = Object.keys({ ...CLUSTER_SETTINGS, ...NODE_SETTINGS });
