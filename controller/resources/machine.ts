import type { KubeObject } from "../runtime/objects.ts";
import { PROJECT, VARS_FROM } from "./inputs.ts";
import {
  conditionColumns,
  count,
  IMMUTABLE,
  kubernetesVersion,
  listOf,
  mapOf,
  object,
  oneOf,
  reference,
  resource,
  statusFields,
  text,
  texts,
  variables,
  type TypeOf,
} from "./schema.ts";

const HOST_SELECTOR = object(
  "Which hosts it may claim. All that is given must match. It counts only until the claim.",
  {
    names: texts("One of these hosts."),
    group: text("A host in this group."),
    matchVars: mapOf("A host with these variables, its groups' included, such as `zone: a`.", {
      type: "string",
    }),
  },
);

const SPEC = object(
  "Which node it is to be.",
  {
    clusterRef: { ...reference("The KeelsonCluster."), ...IMMUTABLE },
    role: { ...oneOf("What kind of node.", ["ControlPlane", "Worker"]), default: "Worker", ...IMMUTABLE },
    hostSelector: HOST_SELECTOR,
    version: kubernetesVersion("Holds it at this version. By default, it follows the cluster's."),
    vars: variables(
      "Settings for this node, such as `node_labels` and `node_hooks`. They outrank the cluster's.",
    ),
    varsFrom: VARS_FROM,
    project: { ...PROJECT, description: "In place of the cluster's project." },
    providerID: text("Set by the controller, and the same as the Node's."),
  },
  ["clusterRef"],
);

const ADDRESS = object(
  "An address.",
  { type: text("`InternalIP` or `Hostname`, as for a Node."), address: text("The address.") },
  ["type", "address"],
);

const STATUS = object("How the node is doing.", {
  ...statusFields(
    "`Ready`: it has joined, and its Node is Ready. `UpToDate`: it has its version and settings. `NodeHealthy`: the Node is Ready and under no pressure. `Deleting`: what its removal waits for.",
  ),
  phase: oneOf("Where it is in its life. `Failed` means that `add_node` has no retries left.", [
    "Pending",
    "Provisioning",
    "Ready",
    "NotReady",
    "Upgrading",
    "Reconfiguring",
    "Deleting",
    "Failed",
  ]),
  host: text("The host that it has claimed."),
  nodeName: text("Its Node."),
  version: text("The version that it runs."),
  addresses: listOf("The Node's addresses.", ADDRESS),
  playbookRef: reference("Its newest Playbook."),
  failures: count("How many times in a row its current operation has failed."),
});

export type MachineStatus = TypeOf<typeof STATUS>;

export interface Machine extends KubeObject {
  readonly spec: TypeOf<typeof SPEC>;
  readonly status?: MachineStatus;
}

export const MACHINE = resource<Machine>({
  kind: "KeelsonMachine",
  plural: "keelsonmachines",
  shortNames: ["km"],
  description: "One node of a KeelsonCluster. It claims a host, and runs Playbooks there.",
  spec: SPEC,
  status: STATUS,
  columns: [
    { name: "Cluster", type: "string", jsonPath: ".spec.clusterRef.name" },
    { name: "Role", type: "string", jsonPath: ".spec.role" },
    { name: "Host", type: "string", jsonPath: ".status.host" },
    { name: "Phase", type: "string", jsonPath: ".status.phase" },
    { name: "Version", type: "string", jsonPath: ".status.version" },
    ...conditionColumns("Ready"),
  ],
});
