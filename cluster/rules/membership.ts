import type { KubeadmState } from "../host/state.ts";
import type { Action } from "../plan.ts";
import type { Problem } from "../problems.ts";
import type { ClusterSettings } from "../settings.ts";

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

/** Which cluster the user means. */
export type Intent = Partial<
  Pick<ClusterSettings, "create_cluster" | "expect_new_cluster" | "cluster_ca_hash">
>;

type Refusal = Omit<Problem, "hosts">;

export const OTHER_CLUSTER = {
  message: "belongs to another cluster: its CA is not the control plane's",
  hint: "If that cluster is gone, run `kubeadm reset` on the host, or restore it from a backup.",
};
const RESET = "If it is no longer needed, run the reset playbook on it.";

export const isBare = (state: KubeadmState): boolean =>
  !state.caHash && !state.hasKubeletConf && !state.isControlPlane;

/** Whether it is a control plane of a finished cluster, and so can speak for it. */
export const holdsCluster = ({
  controlPlane,
  kubeadm,
}: Pick<Candidate, "controlPlane" | "kubeadm">): boolean =>
  controlPlane &&
  !!kubeadm?.caHash &&
  kubeadm.hasKubeletConf &&
  kubeadm.isControlPlane &&
  !kubeadm.unfinished;

export const mayCreate = ({ create_cluster = true, cluster_ca_hash }: Intent): boolean =>
  create_cluster && cluster_ca_hash === undefined;

export const isStranger = (kubeadm: KubeadmState | undefined, { cluster_ca_hash }: Intent): boolean =>
  cluster_ca_hash !== undefined && kubeadm?.caHash !== undefined && kubeadm.caHash !== cluster_ca_hash;

export const strangerProblems = (hosts: readonly Candidate[], intent: Intent): Problem[] =>
  hosts
    .filter(
      ({ controlPlane, targeted, kubeadm }) => (controlPlane || targeted) && isStranger(kubeadm, intent),
    )
    .map(({ name, kubeadm }) => ({
      hosts: [name],
      message: `belongs to another cluster: its CA is ${kubeadm?.caHash}, and cluster_ca_hash is ${intent.cluster_ca_hash}`,
    }));

/** Why these hosts are not one cluster, or not the one that is meant. */
export function caProblems(hosts: readonly Candidate[], intent: Intent): Problem[] {
  if (intent.cluster_ca_hash !== undefined) return strangerProblems(hosts, intent);
  const holders = hosts.filter(holdsCluster);
  if (new Set(holders.map(({ kubeadm }) => kubeadm?.caHash)).size <= 1) return [];
  const message = "these control planes belong to different clusters: their CAs differ";
  return [{ hosts: holders.map(({ name }) => name), message }];
}

function controlPlaneVerdict(
  host: Candidate,
  state: KubeadmState,
  initialiser?: Candidate,
): Action | Refusal {
  if (holdsCluster(host)) return "none";
  if (host === initialiser) return "init";
  if (state.unfinished ? state.unfinished.operation === "join" : isBare(state)) return "join";
  return state.isControlPlane || !state.hasKubeletConf
    ? { message: "holds part of a cluster that Keelson cannot finish", hint: RESET }
    : {
        message: "is in control_plane, but has joined a cluster as a worker",
        hint: "Run delete_node on it as a worker first.",
      };
}

function workerVerdict(host: Candidate, state: KubeadmState): Action | Refusal {
  if (state.isControlPlane || state.unfinished?.operation === "init") {
    return { message: "is only in workers, but holds a control plane" };
  }
  if (state.caHash && state.hasKubeletConf && (!state.unfinished || host.registered)) return "none";
  if (state.unfinished || isBare(state)) return "join";
  return { message: "holds part of a cluster that Keelson cannot finish", hint: RESET };
}

/** Who creates the cluster: the host that began to, else the first in the limit. Nobody may be hiding one. */
function chooseInitialiser(controlPlanes: readonly Candidate[]): { host?: Candidate; problems: Problem[] } {
  const refuse = (hosts: readonly Candidate[], message: string, hint?: string) => ({
    problems: [{ hosts: hosts.map(({ name }) => name), message, hint }],
  });
  if (controlPlanes.length === 0) return refuse([], "The group control_plane has no host");
  const unknown = controlPlanes.filter(({ kubeadm }) => !kubeadm);
  if (unknown.length > 0)
    return refuse(unknown, "may hold the cluster, so none is created until it can be inspected");

  const used = controlPlanes.filter(({ kubeadm }) => kubeadm && (kubeadm.unfinished || !isBare(kubeadm)));
  if (used.length > 1 || used.some(({ kubeadm }) => kubeadm?.unfinished?.operation !== "init")) {
    return refuse(used, "holds part of a cluster, so no other is created", RESET);
  }
  const host = used[0] ?? controlPlanes.find(({ targeted }) => targeted);
  if (host?.targeted) return { host, problems: [] };
  return refuse(host ? [host] : controlPlanes, "has no finished cluster to join", "Add it to the limit.");
}

function nothingToJoin({ cluster_ca_hash }: Intent): Problem {
  const reason = cluster_ca_hash === undefined ? "create_cluster is false" : "cluster_ca_hash is set";
  return {
    hosts: [],
    message: `No reachable host in control_plane holds a finished cluster, and none is created because ${reason}`,
    hint: "List a working control plane of the cluster, or run restore.",
  };
}

/** Decides who initialises, who joins and who is left alone, from nothing but what the hosts hold. */
export function decideMembership(hosts: readonly Candidate[], intent: Intent = {}): Decision {
  const controlPlanes = hosts.filter(({ controlPlane }) => controlPlane);
  const holders = controlPlanes.filter(holdsCluster);
  const clusterExists = holders.length > 0;
  const obstacles = caProblems(hosts, intent);
  if (!clusterExists && !mayCreate(intent)) obstacles.push(nothingToJoin(intent));
  const used = intent.expect_new_cluster ? controlPlanes.filter(({ kubeadm }) => kubeadm?.caHash) : [];
  if (used.length > 0) {
    const hint = "Adopt that cluster, or reset the host.";
    obstacles.push({
      hosts: used.map(({ name }) => name),
      message: "holds a cluster already, but a new one is expected",
      hint,
    });
  }
  if (obstacles.length > 0) return { actions: new Map(), problems: obstacles };

  const { host: initialiser, problems } = clusterExists
    ? { problems: [] as Problem[] }
    : chooseInitialiser(controlPlanes);
  const caHash = (holders[0] ?? initialiser)?.kubeadm?.caHash;
  // With every control plane out of sight, there is no CA to compare a worker's with.
  const knowsCa = clusterExists || problems.length === 0;
  const actions = new Map<string, Action>();
  for (const host of hosts) {
    const { name, kubeadm } = host;
    if (!host.targeted || !kubeadm) continue;
    const verdict =
      knowsCa && kubeadm.caHash && kubeadm.caHash !== caHash
        ? OTHER_CLUSTER
        : host.controlPlane
          ? controlPlaneVerdict(host, kubeadm, initialiser)
          : workerVerdict(host, kubeadm);
    if (typeof verdict === "string") actions.set(name, verdict);
    else problems.push({ hosts: [name], ...verdict });
  }
  return { actions, caHash, problems };
}
