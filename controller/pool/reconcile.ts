import type { Workload, Workloads } from "../cluster/workloads.ts";
import type { Context } from "../context.ts";
import { Held, RECHECK_MS } from "../hold.ts";
import type { Goals } from "../machine/goal.ts";
import { membersOf } from "../machine/observe.ts";
import { machineRecords } from "../machine/record.ts";
import { isControlPlane, joinedControlPlanes, type Member } from "../machine/view.ts";
import { FINALIZER, POOL_LABEL } from "../names.ts";
import { reconcilerFor } from "../reconciler.ts";
import type { Cluster } from "../resources/cluster.ts";
import { MACHINE, type Machine } from "../resources/machine.ts";
import { POOL, type Pool } from "../resources/pool.ts";
import { conditionOf, writeStatus } from "../runtime/conditions.ts";
import { addFinalizer, hasFinalizer, removeFinalizer } from "../runtime/finalizers.ts";
import { beside, isDeleting, owns, type KubeObject, type Name } from "../runtime/objects.ts";
import type { Outcome, Reconciler } from "../runtime/queue.ts";
import { decide, type Decision } from "./decide.ts";
import { applyTemplate, isIn, machinesIn, make } from "./machines.ts";
import { observe } from "./observe.ts";
import type { PoolState } from "./state.ts";
import { statusOf, type Findings } from "./status.ts";

const KEPT = {
  type: "Deleting",
  status: true,
  reason: "LastControlPlanes",
  message: "It has the cluster's only control planes. Add others, or delete the KeelsonCluster",
};
const PAUSED = { reason: "Paused", message: "The KeelsonCluster is paused" };

function findingsOf(pool: Pool, members: readonly Member[], workload: Workload | undefined): Findings {
  const relevant = members.filter((member) => isControlPlane(member) || isIn(pool, member.machine));
  const times = relevant.flatMap(({ machine: { metadata }, record }) => [
    metadata.creationTimestamp,
    metadata.deletionTimestamp,
    record.last?.time,
  ]);
  const ailing = joinedControlPlanes(relevant.filter(({ machine }) => isIn(pool, machine))).map(
    ({ record: { node } }) =>
      workload?.ailingComponents(node?.name ?? "")?.map((component) => `${component} on ${node?.name}`),
  );
  return {
    lastStepAt: Math.max(0, ...times.map((time) => Date.parse(time ?? "") || 0)),
    ailingComponents: ailing.includes(undefined) ? undefined : ailing.flatMap((names) => names ?? []).sort(),
  };
}

/** When a machine next becomes available or overdue by waiting alone. */
function recheckOf({ seats, now, minReadyMs, healthTimeoutMs }: PoolState): Outcome {
  const moments = seats.flatMap(({ steadySince = 0, downSince = 0 }) => [
    steadySince + minReadyMs,
    downSince + healthTimeoutMs,
  ]);
  return {
    recheckMs: Math.min(
      RECHECK_MS.present,
      ...moments.filter((moment) => moment > now).map((moment) => moment - now),
    ),
  };
}

/** Such a pool outlasts its deletion, and goes on working meanwhile. */
function hasOnlyControlPlanes(pool: Pool, cluster: Cluster | undefined, context: Context): boolean {
  const machines =
    cluster && !isDeleting(cluster) && !hasFinalizer(pool, "orphan")
      ? context.machinesOf(cluster.metadata)
      : [];
  const controlPlanes = joinedControlPlanes(
    machines.map((machine) => ({ machine, record: machineRecords.of(machine) })),
  );
  return controlPlanes.length > 0 && controlPlanes.every(({ machine }) => isIn(pool, machine));
}

async function retire(pool: Pool, cluster: Cluster | undefined, context: Context): Promise<Outcome> {
  const { api } = context;
  // The garbage collector may have orphaned a worker, and taken its own finalizer away, before we look.
  const isOrphan = (machine: Machine) =>
    hasFinalizer(pool, "orphan") || (!isControlPlane({ machine }) && !owns(pool, machine));
  for (const orphan of machinesIn(pool, context).filter(isOrphan)) {
    await api.update(MACHINE, orphan, { metadata: { labels: { [POOL_LABEL]: null } } });
  }
  const machines = machinesIn(pool, context);
  if (machines.length === 0) {
    await removeFinalizer(api, POOL, pool, FINALIZER);
    return undefined;
  }
  if (cluster?.spec.paused) throw new Held(PAUSED.reason, PAUSED.message);
  for (const machine of machines.filter((one) => !isDeleting(one))) await api.delete(MACHINE, machine);
  const message = `Waiting for its ${machines.length} machines to go`;
  await writeStatus(api, POOL, pool, { replicas: machines.length }, [
    { type: "Progressing", status: true, reason: "Deleting", message },
  ]);
  return undefined;
}

async function reconcile(key: Name, context: Context, workloads: Workloads, goals: Goals): Promise<Outcome> {
  const { api } = context;
  let pool = context.pools.get(key);
  if (!pool || (isDeleting(pool) && !hasFinalizer(pool, FINALIZER))) return undefined;
  const { name } = pool.spec.clusterRef;
  const cluster = context.clusters.get(beside(pool, name));
  pool = await addFinalizer(api, POOL, pool, FINALIZER);
  if (!cluster?.spec.paused) await applyTemplate(pool, context);
  if (isDeleting(pool) && !hasOnlyControlPlanes(pool, cluster, context))
    return retire(pool, cluster, context);
  if (!cluster) throw new Held("ReferenceMissing", `The KeelsonCluster ${name} does not exist`);
  if (isDeleting(cluster)) return undefined;

  const workload = workloads.of(cluster.metadata);
  const members = await membersOf(
    cluster,
    context,
    goals,
    (machine) => isControlPlane({ machine }) || isIn(pool, machine),
  );
  const fault = members.find(
    (member) => member.fault && isIn(pool, member.machine) && !isDeleting(member.machine),
  )?.fault;
  const state = await observe(pool, cluster, members, workload, context);
  const decision: Decision = cluster.spec.paused ? { size: PAUSED, rollout: PAUSED } : decide(state);
  // What was read for the decision took time, in which a user or an autoscaler may have spoken.
  const isCurrent = (object: KubeObject, now: KubeObject | undefined) =>
    now?.metadata.generation === object.metadata.generation;
  if (!isCurrent(pool, context.pools.get(key)) || !isCurrent(cluster, context.clusters.get(cluster.metadata)))
    return { recheckMs: 0 };
  if (decision.move) {
    await make(
      decision.move,
      pool,
      members.map(({ machine }) => machine),
      context,
    );
    return { recheckMs: 0 };
  }
  // A controller that has only just started has no news.
  const isEarly =
    workloads.isConnecting(cluster.metadata) && conditionOf(pool, "Available")?.status === "True";
  const { fields, conditions } = statusOf(pool, state, decision, {
    ...findingsOf(pool, members, workload),
    fault,
  });
  if (!isEarly)
    await writeStatus(api, POOL, pool, fields, isDeleting(pool) ? [...conditions, KEPT] : conditions);
  return recheckOf(state);
}

export function poolReconciler(context: Context, workloads: Workloads, goals: Goals): Reconciler {
  const { pools, machines, clusters, inventories } = context;
  const reconciler = reconcilerFor(context, POOL, pools, "Progressing", (key) =>
    reconcile(key, context, workloads, goals),
  );
  const wakeIn = (cluster: Name) =>
    context.poolsOf(cluster).forEach(({ metadata }) => reconciler.wake(metadata));
  machines.onChange((now, before) => {
    const machine = now ?? before;
    if (machine) wakeIn(beside(machine, machine.spec.clusterRef.name));
  });
  clusters.onChange((now, before) => {
    const cluster = now ?? before;
    if (cluster) wakeIn(cluster.metadata);
  });
  // Its status follows the claims, so this tells of a host that has come free too.
  inventories.onChange((now) => {
    for (const cluster of now ? context.clustersOn(now.metadata) : []) wakeIn(cluster.metadata);
  });
  workloads.onChange(wakeIn);
  return reconciler;
}
