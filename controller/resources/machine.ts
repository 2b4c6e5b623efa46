import type { KubeObject } from "../runtime/objects.ts";
import { PROJECT, VARS_FROM } from "./inputs.ts";
import {
  conditionColumns,
  count,
  duration,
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
    matchVars: variables("A host with these variables, its groups' included, such as `zone: a`."),
  },
);

const TAINT = object(
  "A taint.",
  {
    key: {
      ...text("Its key."),
      maxLength: 317,
      pattern: "^([a-z0-9.-]+/)?[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?$",
    },
    value: { ...text("Its value."), pattern: "^([A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?)?$" },
    effect: oneOf("Its effect.", ["NoSchedule", "PreferNoSchedule", "NoExecute"]),
  },
  ["key", "effect"],
);

const NODE = object(
  "Kept true of the Node, with no run. What leaves this leaves the Node, and what others set stays.",
  {
    labels: { ...mapOf("Its labels.", { type: "string", maxLength: 63 }), maxProperties: 100 },
    annotations: { ...mapOf("Its annotations.", { type: "string", maxLength: 4096 }), maxProperties: 100 },
    taints: {
      ...listOf("Its taints, which are in force from its registration.", TAINT),
      maxItems: 32,
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["key", "effect"],
    },
  },
);

export const ROLE = {
  ...oneOf("What kind of node.", ["ControlPlane", "Worker"]),
  default: "Worker",
  ...IMMUTABLE,
} as const;

/** What a pool's template says of its machines. */
export const TEMPLATED = {
  hostSelector: HOST_SELECTOR,
  version: kubernetesVersion("Holds it at this version. By default, it follows the cluster's."),
  node: NODE,
  vars: variables(
    "Settings for this node, such as `node_kubelet_config` and `node_hooks`. They outrank the cluster's.",
  ),
  varsFrom: VARS_FROM,
  project: { ...PROJECT, description: "In place of the cluster's project." },
} as const;

const SPEC = object(
  "Which node it is to be.",
  {
    clusterRef: { ...reference("The KeelsonCluster."), ...IMMUTABLE },
    role: ROLE,
    ...TEMPLATED,
    preferredZone: text("It claims a host with this `zone`, if one is free."),
    creationTimeout: duration("How long `add_node` may run. By default, the cluster's `timeout`."),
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
    "Hibernating",
    "Hibernated",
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
