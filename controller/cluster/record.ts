import type { MachineRecord } from "../machine/record.ts";
import { Records } from "../records.ts";
import { CLUSTER, type Cluster } from "../resources/cluster.ts";
import type { Machine } from "../resources/machine.ts";
import { object, text, type TypeOf } from "../resources/schema.ts";

const RECORD = object("How a cluster came to be.", {
  initialiser: text("The one machine that may create it."),
  caHash: text("Its CA. Once this is known, machines can only join."),
});

export type ClusterRecord = TypeOf<typeof RECORD>;

export const clusterRecords = new Records<Cluster, ClusterRecord>(CLUSTER, RECORD);

/** The first CA stands for good. Another machine may initialise only if the last went without making one. */
export function originOf(
  origin: ClusterRecord,
  members: readonly { machine: Machine; record: MachineRecord }[],
): ClusterRecord {
  if (origin.caHash) return origin;
  const caHash = members.find(({ record }) => record.caHash)?.record.caHash;
  if (caHash) return { ...origin, caHash };
  return members.some(({ machine }) => machine.metadata.name === origin.initialiser) ? origin : {};
}
