// What preflight decides, and all that the other roles know. These are type aliases so that they are Values.
import type { ValueMap } from "../engine/values.ts";
import type { Component } from "./versions.ts";

/** A file on this machine. With a `url`, `path` is its place in the download cache. */
export type LocalFile = { readonly path: string; readonly sha256: string; readonly url?: string };
export type Artifact = LocalFile & { readonly component: Component; readonly version: string };
export type Image = LocalFile & { readonly name: string };

/** A configuration file for a host. */
export type HostFile = {
  readonly path: string;
  readonly content: string;
  /** The unit or static pod that reads it at its start, or `none`. */
  readonly service: string;
  /** Only root may read it, and no diff shows it. */
  readonly secret?: boolean;
};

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

/** A node, as the modules that speak to the cluster about it take it. */
export type NodeRef = {
  readonly name: string;
  readonly address?: string;
  readonly control_plane: boolean;
  /** The control-plane hosts through which to reach the API and etcd, best first. */
  readonly via: readonly string[];
};

/** A host's software and configuration. */
export type Software = {
  readonly packages: readonly string[];
  /** The environment for installing them. It may hold a password. */
  readonly proxy: Readonly<Record<string, string>>;
  readonly disable_swap: boolean;
  readonly has_swap: boolean;
  readonly files: Readonly<Partial<Record<Component, Artifact>>>;
  readonly images: readonly Image[];
  readonly owns_containerd: boolean;
  readonly configuration: readonly HostFile[];
};

/** What a host needs on its way into the cluster. */
export type Installation = Software & {
  readonly mtu: number;
  readonly has_vip: boolean;
  /** kubeadm's configuration, less any credentials. */
  readonly kubeadm_documents: readonly ValueMap[];
  /** The settings that cannot change once etcd has started. */
  readonly identity: string;
};

/** One host's part in an operation: `kube_host`. Each operation adds keys of its own. */
export type HostPlan = ValueMap & {
  /** The operation has something to do there. */
  readonly pending: boolean;
  readonly install?: Software | Pick<Software, "files" | "images">;
};

/** What an operation will do. */
export type Plan = {
  /** Keys for `kube_cluster`, besides those that every operation has. */
  readonly cluster?: ValueMap;
  /** A targeted host that is not listed has nothing pending. */
  readonly hosts: Readonly<Record<string, HostPlan>>;
  /** Files on this machine that it needs, besides those of the hosts' `install`. */
  readonly files?: readonly LocalFile[];
  readonly headline: string;
  /** What will happen, in order. */
  readonly steps: readonly string[];
  /** Asked before anything is changed. */
  readonly question?: string;
  /** For `keelson status`. */
  readonly report?: ValueMap;
};
