import type { KubeadmState } from "../host/state.ts";
import type { Action } from "../plan.ts";
import type { Problem } from "../problems.ts";

export interface Candidate {
  readonly name: string;
  readonly controlPlane: boolean;
  /** Whether the run may change it. Control planes outside the limit are only looked at. */
  readonly targeted: boolean;
  /** Undefined if the host could not be inspected. Unknown is not absent. */
  readonly kubeadm?: KubeadmState;
  /** Whether the cluster has a Node for this machine. */
  readonly registered?: boolean;
}

export interface Decision {
  /** For each targeted host that nothing speaks against. Valid only if there are no problems at all. */
  readonly actions: ReadonlyMap<string, Action>;
  readonly caHash?: string;
  readonly problems: readonly Problem[];
}

type Refusal = Omit<Problem, "hosts">;

const WIPE = "If it is no longer needed, run `kubeadm reset` on the host.";
const ONE_CONTROL_PLANE = "List one host in control_plane; this Keelson cannot join control planes.";

const isBare = (state: KubeadmState) => !state.caHash && !state.hasKubeletConf && !state.isControlPlane;

/** Whether it is a control plane of a finished cluster, and so can speak for it. */
export const holdsCluster = ({ controlPlane, kubeadm }: Candidate): boolean =>
  controlPlane &&
  !!kubeadm?.caHash &&
  kubeadm.hasKubeletConf &&
  kubeadm.isControlPlane &&
  !kubeadm.unfinished;

function controlPlaneVerdict(host: Candidate, state: KubeadmState, clusterExists: boolean): Action | Refusal {
  if (holdsCluster(host)) return "none";
  if (state.unfinished ? state.unfinished.operation === "init" : isBare(state)) {
    return clusterExists ? { message: "would be another control plane", hint: ONE_CONTROL_PLANE } : "init";
  }
  return state.isControlPlane || !state.hasKubeletConf
    ? { message: "holds part of a cluster that Keelson cannot finish", hint: WIPE }
    : { message: "is in control_plane, but has joined a cluster as a worker" };
}

function workerVerdict(host: Candidate, state: KubeadmState): Action | Refusal {
  if (state.isControlPlane || state.unfinished?.operation === "init") {
    return { message: "is only in workers, but holds a control plane" };
  }
  if (state.caHash && state.hasKubeletConf && (!state.unfinished || host.registered)) return "none";
  if (state.unfinished || isBare(state)) return "join";
  return { message: "holds part of a cluster that Keelson cannot finish", hint: WIPE };
}

function reasonsNotToInit(controlPlanes: readonly Candidate[]): Problem[] {
  const [only] = controlPlanes;
  if (!only) return [{ hosts: [], message: "The group control_plane has no host" }];
  const unknown = controlPlanes.filter(({ kubeadm }) => !kubeadm).map(({ name }) => name);
  if (unknown.length > 0) {
    return [
      { hosts: unknown, message: "may hold the cluster, so none is created until it can be inspected" },
    ];
  }
  if (controlPlanes.length > 1) {
    const hosts = controlPlanes.map(({ name }) => name);
    return [
      { hosts, message: "a new cluster cannot start with several control planes", hint: ONE_CONTROL_PLANE },
    ];
  }
  if (only.targeted) return [];
  return [{ hosts: [only.name], message: "has no finished cluster to join", hint: "Add it to the limit." }];
}

/** Decides who initialises, who joins and who is left alone, from nothing but what the hosts hold. */
export function decideMembership(hosts: readonly Candidate[]): Decision {
  const controlPlanes = hosts.filter(({ controlPlane }) => controlPlane);
  const holders = controlPlanes.filter(holdsCluster);
  const clusterExists = holders.length > 0;
  const caHashes = new Set((clusterExists ? holders : controlPlanes).map(({ kubeadm }) => kubeadm?.caHash));
  if (clusterExists && caHashes.size > 1) {
    const message = "these control planes belong to different clusters: their CAs differ";
    return { actions: new Map(), problems: [{ hosts: holders.map(({ name }) => name), message }] };
  }

  const [caHash] = caHashes;
  const problems = clusterExists ? [] : reasonsNotToInit(controlPlanes);
  // With every control plane out of sight, there is no CA to compare a worker's with.
  const knowsCa = clusterExists || problems.length === 0;
  const actions = new Map<string, Action>();
  for (const host of hosts) {
    const { name, kubeadm } = host;
    if (!host.targeted || !kubeadm) continue;
    const verdict =
      knowsCa && kubeadm.caHash && kubeadm.caHash !== caHash
        ? { message: "belongs to another cluster: its CA is not the control plane's", hint: WIPE }
        : host.controlPlane
          ? controlPlaneVerdict(host, kubeadm, clusterExists)
          : workerVerdict(host, kubeadm);
    if (typeof verdict === "string") actions.set(name, verdict);
    else problems.push({ hosts: [name], ...verdict });
  }
  return { actions, caHash, problems };
}
