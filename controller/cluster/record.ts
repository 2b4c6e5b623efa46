import { Records } from "../records.ts";
import { CLUSTER, type Cluster } from "../resources/cluster.ts";
import { object, text, type TypeOf } from "../resources/schema.ts";

const RECORD = object("How a cluster came to be.", {
  initialiser: text("The one machine that may create it."),
  caHash: text("Its CA. Once this is known, machines can only join."),
});

export type ClusterRecord = TypeOf<typeof RECORD>;

export const clusterRecords = new Records<Cluster, ClusterRecord>(CLUSTER, RECORD);
