// All that the controller and a Job's pod may ask of the API server.
import { GROUP } from "../resources/schema.ts";
import { LEASE_NAME, RUNNER_ACCOUNT } from "./pod.ts";

/** The core group is "". Verbs are separated by spaces. With `name`, they apply to that object alone. */
export type Permission = readonly [group: string, resource: string, verbs: string, name?: string];

// prettier-ignore
export const CLUSTER_WIDE: readonly Permission[] = [
  [GROUP,   "inventories",            "get list watch patch"],
  [GROUP,   "playbooks",              "get list watch create patch delete"],
  [GROUP,   "keelsonclusters",        "get list watch patch"],
  [GROUP,   "keelsonmachines",        "get list watch create patch delete"],
  [GROUP,   "keelsonpools",           "get list watch patch delete"],
  [GROUP,   "hostclaims",             "get list watch create patch delete"],
  [GROUP,   "inventories/status",     "get patch update"],
  [GROUP,   "playbooks/status",       "get patch update"],
  [GROUP,   "keelsonclusters/status", "get patch update"],
  [GROUP,   "keelsonmachines/status", "get patch update"],
  [GROUP,   "keelsonpools/status",    "get patch update"],
  // No list or watch: it reads only those that a resource names.
  ["",      "secrets",                "get create patch delete"],
  ["",      "configmaps",             "get create patch delete"],
  ["",      "serviceaccounts",        "get", RUNNER_ACCOUNT],
  // Before it hands over, it checks that its own Node is cordoned.
  ["",      "nodes",                  "get"],
  ["",      "events",                 "create"],
  ["batch", "jobs",                   "get list watch create delete"],
];

export const FOR_LEASE: readonly Permission[] = [
  // RBAC cannot narrow `create` to a name.
  ["coordination.k8s.io", "leases", "create"],
  ["coordination.k8s.io", "leases", "get patch", LEASE_NAME],
];

/** It deletes its own pod to hand over. */
export const IN_OWN_NAMESPACE: readonly Permission[] = [["", "pods", "get delete"]];

/** A Job's pod reads its request from a Secret, and patches its report into it. */
export const OF_RUNNER: readonly Permission[] = [["", "secrets", "get patch"]];
