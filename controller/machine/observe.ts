// Gathers a machine's view from the caches.
import { clusterRecords } from "../cluster/record.ts";
import { kubeletVersionIn, type NodeSighting } from "../cluster/workloads.ts";
import type { Context } from "../context.ts";
import { Held, holdFor } from "../hold.ts";
import type { Cluster } from "../resources/cluster.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { Machine } from "../resources/machine.ts";
import { PLAYBOOK } from "../resources/playbook.ts";
import { beside } from "../runtime/objects.ts";
import { settingsOf, type Goals } from "./goal.ts";
import { keepClaim } from "./host.ts";
import { machineRecords } from "./record.ts";
import { isControlPlane, nameOf, type Member, type View } from "./view.ts";

export function inventoryOf(cluster: Cluster, { inventories }: Context): Inventory {
  const { name } = cluster.spec.inventoryRef;
  const inventory = inventories.get(beside(cluster, name));
  if (!inventory) throw new Held("ReferenceMissing", `The Inventory ${name} does not exist`);
  return inventory;
}

/** A cluster's machines. A fault that leaves one without a goal is for its own status to tell. */
export async function membersOf(
  cluster: Cluster,
  context: Context,
  goals: Goals,
  needsGoal: (machine: Machine) => boolean,
): Promise<Member[]> {
  const members: Member[] = [];
  for (const machine of context.machinesOf(cluster.metadata)) {
    const record = machineRecords.of(machine);
    try {
      const { host } = record;
      const isKnown = host !== undefined && needsGoal(machine);
      members.push({
        machine,
        record,
        goal: isKnown ? await goals.of(machine, host, cluster, inventoryOf(cluster, context)) : undefined,
      });
    } catch (error) {
      members.push({ machine, record, fault: holdFor(error) });
    }
  }
  return members;
}

export async function observe(
  machine: Machine,
  sighting: NodeSighting,
  context: Context,
  goals: Goals,
): Promise<View> {
  const { api, clusters, playbooks } = context;
  const record = machineRecords.of(machine);
  const runName = record.run && beside(machine, record.run.name);
  // Only the API itself can say that a Playbook does not exist.
  const playbook = runName && (playbooks.get(runName) ?? (await api.get(PLAYBOOK, runName)));
  const own = {
    machine,
    record,
    playbook,
    kubeletVersion: kubeletVersionIn(sighting),
    now: Date.now(),
  };

  const { name } = machine.spec.clusterRef;
  const cluster = clusters.get(beside(machine, name));
  if (!cluster)
    return {
      ...own,
      fault: { reason: "ReferenceMissing", message: `The KeelsonCluster ${name} does not exist` },
    };

  const members = await membersOf(cluster, context, goals, (other) => isControlPlane({ machine: other }));
  const peers = members.filter((member) => nameOf(member) !== machine.metadata.name);
  const around = { cluster, origin: clusterRecords.of(cluster), peers };
  try {
    settingsOf(machine, cluster);
    if (record.host === undefined) return { ...own, around };
    const inventory = inventoryOf(cluster, context);
    await keepClaim(machine, record.host, inventory, context);
    return { ...own, around, goal: await goals.of(machine, record.host, cluster, inventory) };
  } catch (error) {
    return { ...own, around, fault: holdFor(error) };
  }
}
