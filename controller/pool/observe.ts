// Gathers a pool's state from its machines, their Nodes and the Inventory.
import { isReady } from "../../cluster/api/nodes.ts";
import { clusterRecords } from "../cluster/record.ts";
import { kubeletVersionIn, type Workload } from "../cluster/workloads.ts";
import type { Context } from "../context.ts";
import type { Hold } from "../hold.ts";
import { candidatesFor, freeAmong, type Candidate } from "../inventory/claims.ts";
import { neededUpdate } from "../machine/needs.ts";
import { inventoryOf } from "../machine/observe.ts";
import { wantedVersion } from "../machine/goal.ts";
import { hasJoined, type Operation } from "../machine/record.ts";
import { holdOn, isBrief, joinHold } from "../machine/turns.ts";
import {
  hasSharedSettings,
  isControlPlane,
  joinedControlPlanes,
  nameOf,
  turnOf,
  type Member,
  type Surroundings,
} from "../machine/view.ts";
import { DEAD_ANNOTATION, DELETE_FIRST_ANNOTATION, isAnnotated, REPLACE_ANNOTATION } from "../names.ts";
import type { Cluster } from "../resources/cluster.ts";
import type { Pool } from "../resources/pool.ts";
import { conditionOf } from "../runtime/conditions.ts";
import { isDeleting } from "../runtime/objects.ts";
import { isIn, poolRecords } from "./machines.ts";
import { policyOf } from "./policy.ts";
import { isOverdue, type PoolState, type Seat } from "./state.ts";

/** Whether it is well comes from the Node itself. Only since when comes from the machine's status, which may lag. */
function healthOf(
  member: Member,
  workload: Workload | undefined,
): Pick<Seat, "isHealthy" | "steadySince" | "downSince"> {
  const { machine, record } = member;
  if (!record.node) return { isHealthy: false };
  const sighting = workload?.sight(record.node.name);
  if (sighting?.state !== "seen") return { isHealthy: undefined };
  const { reason, lastTransitionTime = "" } =
    conditionOf(machine, isDeleting(machine) ? "NodeHealthy" : "Ready") ?? {};
  const changedAt = record.last && record.last.operation !== "renew_certs" ? Date.parse(record.last.time) : 0;
  // A new machine's Ready has been false since its creation, which is not how long its Node has been down.
  const since = (...reasons: string[]) =>
    reasons.includes(reason ?? "") ? Math.max(Date.parse(lastTransitionTime), changedAt) : undefined;
  if (!sighting.node || !isReady(sighting.node))
    return { isHealthy: false, downSince: since("NodeNotReady", "NodeMissing") };
  const ailing = isControlPlane(member) ? workload?.ailingComponents(record.node.name) : [];
  return { isHealthy: ailing && ailing.length === 0, steadySince: since("NodeReady") };
}

function lastingHoldOn(operation: Operation, member: Member, around: Surroundings): Hold | undefined {
  const hold = holdOn(operation, member, around);
  return hold && !isBrief(hold) ? hold : undefined;
}

function seatOf(
  member: Member,
  around: Surroundings,
  host: Candidate | undefined,
  workload: Workload | undefined,
): Seat {
  const { machine, record } = member;
  const sighting = record.node && workload?.sight(record.node.name);
  const update = hasJoined(record)
    ? neededUpdate({ ...member, kubeletVersion: kubeletVersionIn(sighting) }, around)
    : undefined;
  const awaited = hasJoined(record) || !member.goal ? update : "add_node";
  const turn = turnOf(machine);
  return {
    name: nameOf(member),
    createdAt: Date.parse(machine.metadata.creationTimestamp),
    zone: host?.zone ?? machine.spec.preferredZone ?? "",
    hasHost: record.host !== undefined,
    hasJoined: hasJoined(record),
    isDeleting: isDeleting(machine),
    ...healthOf(member, workload),
    isOutdated: update !== undefined,
    lacksShared:
      isControlPlane(member) && update !== undefined && (update === "upgrade" || !hasSharedSettings(member)),
    hold: awaited && lastingHoldOn(awaited, member, around),
    isRunning: record.run !== undefined,
    hasFailed: record.failure !== undefined && record.failure.operation !== "renew_certs",
    isStranded: !record.touched && !record.run && record.failure !== undefined && !!host?.isDown,
    goesFirst: isAnnotated(machine, DELETE_FIRST_ANNOTATION),
    isToBeReplaced: isAnnotated(machine, REPLACE_ANNOTATION),
    hasTurn: turn !== undefined,
    hasUsedTurn: turn !== undefined && record.last !== undefined && record.last.time >= turn,
    isPresumedDead: isAnnotated(machine, DEAD_ANNOTATION),
  };
}

/** `members` are all the cluster's machines. */
export async function observe(
  pool: Pool,
  cluster: Cluster,
  members: readonly Member[],
  workload: Workload | undefined,
  context: Context,
): Promise<PoolState> {
  const inventory = inventoryOf(cluster, context);
  const hosts = new Map(candidatesFor(inventory, undefined).map((candidate) => [candidate.host, candidate]));
  const [origin, controlPlanes] = [clusterRecords.of(cluster), members.filter(isControlPlane)];
  const own = members.filter(({ machine }) => isIn(pool, machine));
  const seats = own.map((member) => {
    const around = { cluster, origin, peers: controlPlanes.filter((peer) => peer !== member) };
    return seatOf(member, around, hosts.get(member.record.host ?? ""), workload);
  });

  const { healing } = poolRecords.of(pool);
  const policy = { ...policyOf(pool.spec), now: Date.now() };
  const nodeOf = new Map(own.map((member) => [nameOf(member), member.record.node?.name ?? ""]));
  const overdue =
    policy.maxHealing > 0 ? seats.filter((seat) => !seat.isDeleting && isOverdue(seat, policy)) : [];
  const nodes = overdue.flatMap(({ name }) => nodeOf.get(name) ?? []);
  const holders = nodes.length > 0 ? await workload?.withLocalVolumes(nodes).catch(() => undefined) : [];
  return {
    ...policy,
    isHibernated: !!cluster.spec.hibernated && !policy.isControlPlane,
    seats: seats.map((seat) =>
      overdue.includes(seat)
        ? { ...seat, holdsVolume: holders?.includes(nodeOf.get(seat.name) ?? "") }
        : seat,
    ),
    freeHosts: isDeleting(inventory)
      ? []
      : freeAmong(candidatesFor(inventory, pool.spec.template?.hostSelector), inventory, context),
    otherControlPlanes: joinedControlPlanes(members.filter(({ machine }) => !isIn(pool, machine))).map(
      (member) => healthOf(member, workload).isHealthy === true,
    ),
    joinHold: policy.isControlPlane
      ? undefined
      : joinHold(wantedVersion(pool.spec.template, cluster), controlPlanes),
    lastHealing: healing && { ...healing, time: Date.parse(healing.time) },
    doubt: workload ? workload.doubt() : "the cluster has no kubeconfig",
  };
}
