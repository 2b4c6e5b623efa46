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
  /** It has an API server's manifest, or data of kubeadm's etcd. */
  readonly isControlPlane: boolean;
  readonly hasEtcdData: boolean;
  /** An init or join of ours that began and did not succeed. */
  readonly unfinished?: { readonly operation: string; readonly identity: string };
}

export interface Containerd {
  readonly version?: string;
  /** Keelson installed it, and so may configure, upgrade and remove it. */
  readonly isOurs: boolean;
}

export type Certificate = { readonly name: string; readonly expires: string };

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
  readonly containerd?: Containerd;
  readonly foreignCniConfigs: readonly string[];
  readonly hasBuiltinNetwork: boolean;
  readonly kubeadm: KubeadmState;
  /** The versions in the manifests of its API server, controller manager and scheduler. */
  readonly manifestVersions: readonly string[];
  /** Of the program on its disk. */
  readonly kubeletVersion?: string;
  /** A package's file in which someone has given kubelet flags. */
  readonly kubeletArgsFile?: string;
  /** Its API server. `endpoint` is ADDRESS:PORT. */
  readonly localApi?: { readonly endpoint: string; readonly address: string; readonly port: number };
  /** Its cluster's name, as its admin.conf has it. */
  readonly clusterName?: string;
  /** The HOST:PORT through which its kubelet reaches the API. */
  readonly kubeletServer?: string;
  readonly certificates: readonly Certificate[];
  /** The checksum of each configuration file that Keelson owns; empty if the file is gone. */
  readonly ownedFiles: Readonly<Record<string, string>>;
  /** Operations, and steps of them, that began here and have not ended. */
  readonly begun: readonly string[];
  /** Keelson has installed programs here that a reset would remove. */
  readonly hasOurPrograms: boolean;
  readonly backups: readonly string[];
}
