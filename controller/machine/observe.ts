// Gathers a machine's view from the caches.
import { plainVersion } from "../../cluster/rules/skew.ts";
import { clusterRecords } from "../cluster/record.ts";
import type { NodeSighting } from "../cluster/workloads.ts";
import type { Context } from "../context.ts";
import { Held, holdFor } from "../hold.ts";
import type { Cluster } from "../resources/cluster.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { Machine } from "../resources/machine.ts";
import { PLAYBOOK } from "../resources/playbook.ts";
import { beside } from "../runtime/objects.ts";
import { goalOf, settingsOf, type StoreDigests } from "./goal.ts";
import { keepClaim } from "./host.ts";
import { machineRecords } from "./record.ts";
import { isControlPlane, type Member, type View } from "./view.ts";

export function inventoryOf(cluster: Cluster, { inventories }: Context): Inventory {
  const { name } = cluster.spec.inventoryRef;
  const inventory = inventories.get(beside(cluster, name));
  if (!inventory) throw new Held("ReferenceMissing", `The Inventory ${name} does not exist`);
  return inventory;
}

export async function observe(
  machine: Machine,
  sighting: NodeSighting,
  context: Context,
  digests: StoreDigests,
): Promise<View> {
  const { api, clusters, playbooks } = context;
  const record = machineRecords.of(machine);
  const runName = record.run && beside(machine, record.run.name);
  // Only the API itself can say that a Playbook does not exist.
  const playbook = runName && (playbooks.get(runName) ?? (await api.get(PLAYBOOK, runName)));
  const node = sighting.state === "seen" ? sighting.node : undefined;
  const own = {
    machine,
    record,
    playbook,
    kubeletVersion: plainVersion(node?.status?.nodeInfo?.kubeletVersion),
    now: Date.now(),
  };

  const { name } = machine.spec.clusterRef;
  const cluster = clusters.get(beside(machine, name));
  if (!cluster)
    return {
      ...own,
      fault: { reason: "ReferenceMissing", message: `The KeelsonCluster ${name} does not exist` },
    };

  const goalFor = async ({ machine, record: { host } }: Member) =>
    host === undefined
      ? undefined
      : goalOf(machine, host, { cluster, inventory: inventoryOf(cluster, context), digests });
  const peers: Member[] = [];
  for (const other of context.machinesOf(cluster.metadata)) {
    if (other.metadata.name === machine.metadata.name) continue;
    const peer = { machine: other, record: machineRecords.of(other) };
    // A peer's fault is for its own status to tell.
    peers.push(
      isControlPlane(peer)
        ? { ...peer, goal: await goalFor(peer).catch((error: unknown) => void holdFor(error)) }
        : peer,
    );
  }
  const around = { cluster, origin: clusterRecords.of(cluster), peers };
  try {
    settingsOf(machine, cluster);
    if (record.host !== undefined)
      await keepClaim(machine, record.host, inventoryOf(cluster, context), context);
    return { ...own, around, goal: await goalFor(own) };
  } catch (error) {
    return { ...own, around, fault: holdFor(error) };
  }
}
