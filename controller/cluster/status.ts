// What a cluster's status says, as a pure function of its machines.
import semver from "semver";
import { isControlPlane, joinedControlPlanes, nameOf, type Member } from "../machine/view.ts";
import type { Cluster } from "../resources/cluster.ts";
import { conditionOf, type Observation } from "../runtime/conditions.ts";
import { isDeleting } from "../runtime/objects.ts";
import { kubeconfigName, type Kubeconfig } from "./kubeconfig.ts";
import type { ClusterRecord } from "./record.ts";

const isReady = ({ machine }: Member) => conditionOf(machine, "Ready")?.status === "True";

/** A machine's own word on why it is not Ready. */
function excuseOf(member: Member): string {
  const { message, reason = "Pending" } = conditionOf(member.machine, "Ready") ?? {};
  return `${nameOf(member)}: ${message || reason}`;
}

function initialized(
  { caHash, initialiser }: ClusterRecord,
  members: readonly Member[],
): Omit<Observation, "type"> {
  if (caHash) return { status: true, reason: "Initialized", message: `Its CA is ${caHash}` };
  const first = members.find((member) => nameOf(member) === initialiser) ?? members.find(isControlPlane);
  if (first) return { status: false, reason: "Initializing", message: excuseOf(first) };
  return {
    status: false,
    reason: "NoControlPlane",
    message: "It needs a KeelsonMachine with the role ControlPlane",
  };
}

function ready(
  cluster: Cluster,
  origin: ClusterRecord,
  members: readonly Member[],
): Omit<Observation, "type"> {
  if (isDeleting(cluster)) {
    const next = members.find((member) => !isControlPlane(member)) ?? members[0];
    return { status: false, reason: "Deleting", message: next && `Waiting for ${excuseOf(next)}` };
  }
  if (!origin.caHash) return initialized(origin, members);
  const controlPlanes = joinedControlPlanes(members);
  if (controlPlanes.some(isReady)) return { status: true, reason: "ControlPlaneReady" };
  const [first] = controlPlanes;
  return { status: false, reason: "NoReadyControlPlane", message: first && excuseOf(first) };
}

export function statusOf(
  cluster: Cluster,
  origin: ClusterRecord,
  members: readonly Member[],
  kubeconfig: Kubeconfig | undefined,
  hasInventory: boolean,
) {
  const versions = joinedControlPlanes(members).flatMap(({ record }) => semver.valid(record.version) ?? []);
  const { paused = false } = cluster.spec;
  const fields: Cluster["status"] = {
    phase: isDeleting(cluster)
      ? "Deleting"
      : origin.caHash
        ? "Provisioned"
        : origin.initialiser
          ? "Provisioning"
          : "Pending",
    version: versions.sort(semver.compare)[0],
    endpoint: kubeconfig?.server,
    kubeconfigSecretRef: kubeconfig && { name: kubeconfigName(cluster).name },
    machines: members.length,
    readyMachines: members.filter(isReady).length,
  };
  const message = `The Inventory ${cluster.spec.inventoryRef.name} does not exist`;
  const lacking = { status: false, reason: "ReferenceMissing", message };
  const conditions: Observation[] = [
    { type: "Ready", ...(hasInventory ? ready(cluster, origin, members) : lacking) },
    { type: "Initialized", ...initialized(origin, members) },
    { type: "Paused", status: paused, reason: paused ? "Paused" : "NotPaused" },
  ];
  return { fields, conditions };
}
