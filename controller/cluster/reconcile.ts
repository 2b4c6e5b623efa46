import { isDeepStrictEqual } from "node:util";
import type { Context } from "../context.ts";
import { RECHECK_MS } from "../hold.ts";
import { machineRecords } from "../machine/record.ts";
import { FINALIZER } from "../names.ts";
import { storesOf } from "../playbook/request.ts";
import { protect } from "../protection.ts";
import { reconcilerFor } from "../reconciler.ts";
import { CLUSTER, type Cluster } from "../resources/cluster.ts";
import { MACHINE, type Machine } from "../resources/machine.ts";
import { POOL, type Pool } from "../resources/pool.ts";
import { writeStatus } from "../runtime/conditions.ts";
import { addFinalizer, hasFinalizer, removeFinalizer } from "../runtime/finalizers.ts";
import { SECRET } from "../runtime/kinds.ts";
import { beside, isDeleting, type Name } from "../runtime/objects.ts";
import { type Reconciler, type Outcome } from "../runtime/queue.ts";
import { deleteStore } from "../stores.ts";
import { kubeconfigCondition, kubeconfigIn, kubeconfigName } from "./kubeconfig.ts";
import { clusterRecords, originOf } from "./record.ts";
import { statusOf } from "./status.ts";
import type { Workloads } from "./workloads.ts";

/** Its Secrets go last, since its machines need them until they are clean. */
async function finalize(cluster: Cluster, { api }: Context): Promise<void> {
  await deleteStore(api, SECRET, "kubeconfig", kubeconfigName(cluster));
  await removeFinalizer(api, CLUSTER, await protect(api, CLUSTER, cluster, []), FINALIZER);
}

async function reconcile(key: Name, context: Context, workloads: Workloads): Promise<Outcome | void> {
  const { api, events } = context;
  let cluster = context.clusters.get(key);
  if (!cluster || (isDeleting(cluster) && !hasFinalizer(cluster, FINALIZER))) return workloads.forget(key);
  const machines = context.machinesOf(key).sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  const pools = context.poolsOf(key);
  if (isDeleting(cluster) && machines.length + pools.length === 0) return finalize(cluster, context);
  cluster = await addFinalizer(api, CLUSTER, cluster, FINALIZER);
  // The machines see to the order: workers, then control planes.
  if (isDeleting(cluster) && !cluster.spec.paused) {
    for (const pool of pools.filter((one) => !isDeleting(one))) await api.delete(POOL, pool);
    for (const machine of machines.filter((one) => !isDeleting(one))) await api.delete(MACHINE, machine);
  }

  const members = machines.map((machine) => ({ machine, record: machineRecords.of(machine) }));
  const origin = originOf(clusterRecords.of(cluster), members);
  if (!isDeepStrictEqual(origin, clusterRecords.of(cluster))) {
    cluster = await clusterRecords.save(api, cluster, origin);
    if (origin.caHash) events.record(CLUSTER, cluster, "Normal", "Initialized", `Its CA is ${origin.caHash}`);
  }
  const users = machines.length > 0 ? [cluster, ...machines] : [];
  cluster = await protect(
    api,
    CLUSTER,
    cluster,
    users.flatMap(({ spec }) => storesOf(spec)),
  );

  const secret = await api.get(SECRET, kubeconfigName(cluster));
  const kubeconfig = kubeconfigIn(secret, cluster, origin.caHash);
  if (origin.caHash) workloads.use(key, kubeconfig?.text);
  const hasInventory = !!context.inventories.get(beside(cluster, cluster.spec.inventoryRef.name));
  const { fields, conditions } = statusOf(cluster, origin, members, kubeconfig, hasInventory);
  await writeStatus(api, CLUSTER, cluster, fields, [
    ...conditions,
    kubeconfigCondition(secret, kubeconfig, origin.caHash),
  ]);
  return { recheckMs: RECHECK_MS.present };
}

export function clusterReconciler(context: Context, workloads: Workloads): Reconciler {
  const { clusters, machines, pools } = context;
  const reconciler = reconcilerFor(context, CLUSTER, clusters, "Ready", (key) =>
    reconcile(key, context, workloads),
  );
  function wakeCluster(now: Machine | Pool | undefined, before: Machine | Pool | undefined) {
    const part = now ?? before;
    if (part) reconciler.wake(beside(part, part.spec.clusterRef.name));
  }
  machines.onChange(wakeCluster);
  pools.onChange(wakeCluster);
  return reconciler;
}
