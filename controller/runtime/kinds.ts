// Kubernetes' own kinds, with the fields that the controller uses.
import type { KubeNode } from "../../cluster/api/nodes.ts";
import type { Kind, KubeObject, TextMap } from "./objects.ts";

type Fields = Readonly<Record<string, unknown>>;

export interface Secret extends KubeObject {
  readonly type?: string;
  /** In base64. */
  readonly data?: TextMap;
}

export interface ConfigMap extends KubeObject {
  readonly data?: TextMap;
  /** In base64. */
  readonly binaryData?: TextMap;
}

export interface Pod extends KubeObject {
  readonly spec: Fields & { readonly nodeName?: string };
  readonly status?: Fields & { readonly phase?: string };
}

export interface Node extends KubeObject, Pick<KubeNode, "status"> {
  readonly spec?: KubeNode["spec"] & { readonly providerID?: string };
}

export interface Job extends KubeObject {
  readonly spec: Fields;
  readonly status?: {
    readonly conditions?: readonly {
      readonly type: string;
      readonly status: string;
      readonly reason?: string;
      readonly message?: string;
    }[];
  };
}

export interface Lease extends KubeObject {
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly acquireTime?: string;
    readonly renewTime?: string;
    readonly leaseTransitions?: number;
  };
}

export interface Event extends KubeObject {
  readonly involvedObject: TextMap;
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
  readonly source: { readonly component: string };
  readonly firstTimestamp: string;
  readonly lastTimestamp: string;
  readonly count: number;
}

export const SECRET: Kind<Secret> = { apiVersion: "v1", kind: "Secret", plural: "secrets" };
export const CONFIG_MAP: Kind<ConfigMap> = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps" };
export const SERVICE_ACCOUNT: Kind = { apiVersion: "v1", kind: "ServiceAccount", plural: "serviceaccounts" };
export const POD: Kind<Pod> = { apiVersion: "v1", kind: "Pod", plural: "pods" };
export const NODE: Kind<Node> = { apiVersion: "v1", kind: "Node", plural: "nodes" };
export const PERSISTENT_VOLUME: Kind = {
  apiVersion: "v1",
  kind: "PersistentVolume",
  plural: "persistentvolumes",
};
export const JOB: Kind<Job> = { apiVersion: "batch/v1", kind: "Job", plural: "jobs" };
export const LEASE: Kind<Lease> = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", plural: "leases" };
export const EVENT: Kind<Event> = { apiVersion: "v1", kind: "Event", plural: "events" };
