// Which operation a machine needs, whether or not it can run now.
import semver from "semver";
import { conditionOf } from "../runtime/conditions.ts";
import { isDeleting } from "../runtime/objects.ts";
import { hasJoined, type Operation } from "./record.ts";
import { isLastControlPlane } from "./turns.ts";
import {
  hasSettings,
  hasVersion,
  hibernates,
  isControlPlane,
  joinedControlPlanes,
  nameOf,
  type Member,
  type Surroundings,
  type View,
} from "./view.ts";

/** Between two renewals, in case one does not help. */
const RENEWAL_PAUSE_MS = { Missing: 10_000, Expiring: 3_600_000 } as Readonly<Record<string, number>>;

/** The control plane that comes first by name sees to the kubeconfig. */
function rewritesKubeconfig(view: View, { cluster, peers }: Surroundings): boolean {
  const { reason = "", status } = conditionOf(cluster, "KubeconfigAvailable") ?? {};
  const pauseMs = status === "False" ? RENEWAL_PAUSE_MS[reason] : undefined;
  if (pauseMs === undefined) return false;
  const isAble = (peer: Member) => !isDeleting(peer.machine) && !peer.record.failure;
  const isFirst = !joinedControlPlanes(peers).some((peer) => isAble(peer) && nameOf(peer) < nameOf(view));
  const { last } = view.record;
  return isFirst && (last?.operation !== "renew_certs" || view.now - Date.parse(last.time) >= pauseMs);
}

/** An adopted node may have had an older kubelet than the cluster that it is in. */
function wasAdoptedBehind({ record, kubeletVersion }: Member, { cluster }: Surroundings): boolean {
  if (!cluster.spec.adopt || record.last?.operation !== "add_node") return false;
  return !!kubeletVersion && !!record.version && semver.lt(kubeletVersion, record.version);
}

/** What a machine that has joined needs in order to have its version and its settings. */
export function neededUpdate(member: Member, around: Surroundings): "upgrade" | "reconfigure" | undefined {
  if (!member.goal) return undefined;
  if (!hasVersion(member) || wasAdoptedBehind(member, around)) return "upgrade";
  return hasSettings(member) ? undefined : "reconfigure";
}

export function neededOperation(view: View): Operation | undefined {
  const { machine, record, around, goal } = view;
  if (!around) return undefined;
  if (isDeleting(machine)) {
    const hasCluster = (around.origin.caHash ?? record.caHash) !== undefined;
    if (!record.touched) return undefined;
    if (!hasCluster || isDeleting(around.cluster)) return "reset";
    // It waits for a successor, which can only join once the cluster has its version.
    return goal && isLastControlPlane(view, around.peers) && !hasVersion(view) ? "upgrade" : "delete_node";
  }
  // A removal that was cut short may have left half a node, so it is finished even if the cluster has woken.
  if (hibernates(machine, around.cluster) || record.leaving)
    return record.touched ? "delete_node" : undefined;
  if (!hasJoined(record)) return "add_node";
  const update = neededUpdate(view, around);
  if (update || !goal || !isControlPlane(view)) return update;
  const isDue = view.now >= Date.parse(record.certificatesDue ?? "");
  return isDue || rewritesKubeconfig(view, around) ? "renew_certs" : undefined;
}
