import { CLUSTER } from "./cluster.ts";
import { HOST_CLAIM } from "./host-claim.ts";
import { INVENTORY } from "./inventory.ts";
import { MACHINE } from "./machine.ts";
import { PLAYBOOK } from "./playbook.ts";
import { POOL } from "./pool.ts";
import type { Resource } from "./schema.ts";

export const RESOURCES: readonly Resource[] = [INVENTORY, PLAYBOOK, CLUSTER, MACHINE, POOL, HOST_CLAIM];
