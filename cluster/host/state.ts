import type { Architecture } from "../versions.ts";

export interface InterfaceAddress {
  readonly device: string;
  readonly address: string;
  /** The subnet that it lies in. */
  readonly network: string;
  readonly mtu: number;
}

/** What kubeadm has left on a host. */
export interface KubeadmState {
  readonly caHash?: string;
  readonly hasKubeletConf: boolean;
  /** It has an API server's manifest, or etcd's data. */
  readonly isControlPlane: boolean;
  readonly hasEtcdData: boolean;
  /** An init or join of ours that began and did not succeed. */
  readonly unfinished?: { readonly operation: string; readonly identity: string };
}

export interface HostState {
  /** Undefined if Keelson has no builds for `machine`. */
  readonly arch?: Architecture;
  readonly machine: string;
  readonly machineId: string;
  readonly bootId: string;
  /** How far its clock is ahead of the operator's. */
  readonly clockOffsetSeconds: number;
  /** Undefined with another C library. */
  readonly glibc?: string;
  readonly hasSystemd: boolean;
  readonly hasCgroupV2: boolean;
  readonly hasSwap: boolean;
  readonly processors: number;
  readonly memoryMiB: number;
  readonly missingCommands: readonly string[];
  readonly addresses: readonly InterfaceAddress[];
  readonly defaultRouteDevice?: string;
  readonly listeningPorts: readonly number[];
  readonly runsForeignContainerd: boolean;
  /** The checksum of config.toml, if Keelson installed containerd. */
  readonly containerdConfigSha256?: string;
  readonly foreignCniConfigs: readonly string[];
  readonly hasBuiltinNetwork: boolean;
  readonly kubeadm: KubeadmState;
}
