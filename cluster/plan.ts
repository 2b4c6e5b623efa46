// What preflight decides, and all that the other roles know. These are type aliases so that they are Values.
import type { ValueMap } from "../engine/values.ts";
import type { Component } from "./versions.ts";

/** A file on this machine. With a `url`, `path` is its place in the download cache. */
export type LocalFile = { readonly path: string; readonly sha256: string; readonly url?: string };
export type Artifact = LocalFile & { readonly component: Component; readonly version: string };
export type Image = LocalFile & { readonly name: string };

export type Taint = { readonly key: string; readonly value?: string; readonly effect: string };

/** What Keelson keeps true of a Node object. */
export type NodeMetadata = {
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  /** Removed whoever set them, unless `taints` has them. */
  readonly liftedTaints?: readonly Taint[];
};

export type Action = "init" | "join" | "none";

/** What a host needs on its way into the cluster. */
export type Installation = {
  readonly mtu: number;
  readonly packages: readonly string[];
  readonly disable_swap: boolean;
  readonly has_swap: boolean;
  readonly files: Readonly<Partial<Record<Component, Artifact>>>;
  readonly images: readonly Image[];
  readonly containerd_config: string;
  /** kubeadm's configuration, less any credentials. */
  readonly kubeadm_documents: readonly ValueMap[];
  /** The settings that cannot change once etcd has started. */
  readonly identity: string;
};

export type NodePlan = {
  readonly name: string;
  readonly address: string;
  readonly action: Action;
  readonly metadata: NodeMetadata;
  /** Its Node is already Ready and has that metadata. */
  readonly settled: boolean;
  /** Absent for a member, whose software add_node leaves alone. */
  readonly install?: Installation;
};

export type ClusterPlan = {
  readonly name: string;
  readonly version: string;
  readonly exists: boolean;
  /** The control-plane host through which this run reaches the API. */
  readonly coordinator: string;
  readonly endpoint: string;
  readonly pod_subnet: string;
  readonly builtin_network: boolean;
  readonly corefile: string | null;
  readonly kubeconfig_path: string | null;
};

export type AddNodePlan = {
  readonly cluster: ClusterPlan;
  readonly nodes: Readonly<Record<string, NodePlan>>;
  /** Every file that some host needs, once. */
  readonly files: readonly LocalFile[];
};
