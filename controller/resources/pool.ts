import type { KubeObject } from "../runtime/objects.ts";
import { ROLE, TEMPLATED } from "./machine.ts";
import {
  conditionColumns,
  count,
  duration,
  flag,
  IMMUTABLE,
  object,
  oneOf,
  reference,
  resource,
  rules,
  statusFields,
  text,
  texts,
  type TypeOf,
} from "./schema.ts";

const size = (description: string) => ({ ...count(description), maximum: 5000 }) as const;

/** A CRD may have this `anyOf` only in exactly this form. */
const amount = (description: string) =>
  ({
    description,
    anyOf: [{ type: "integer" }, { type: "string" }],
    "x-kubernetes-int-or-string": true,
    minimum: 0,
    pattern: "^(100|[0-9]{1,2})%$",
  }) as const;

const TEMPLATE = object("What its machines are. A change reaches those that exist too.", TEMPLATED);

const ROLLOUT = object("How a new version or new settings reach its machines.", {
  strategy: {
    ...oneOf(
      "`InPlace` upgrades or reconfigures each machine, and `Rolling` replaces it. `Auto` works in place on an Inventory's hosts.",
      ["Auto", "InPlace", "Rolling"],
    ),
    default: "Auto",
  },
  maxSurge: {
    ...amount("How many machines it may have beyond its size: a number, or a percentage that is rounded up."),
    default: 1,
  },
  maxUnavailable: {
    ...amount(
      "How many may be unavailable: a number, or a percentage that is rounded down. In place, it is at least 1.",
    ),
    default: 0,
  },
  minReadySeconds: {
    ...count("How long a machine has to be Ready before it counts as available."),
    default: 0,
  },
  progressDeadline: {
    ...duration("After this long with no step, status calls a rollout stalled."),
    default: "30m",
  },
});

const TIMEOUTS = object("How long it waits for one machine.", {
  drain: duration("For a drain. By default, `drain_timeout` holds."),
  creation: duration("For `add_node`. By default, the cluster's `timeout`."),
  health: { ...duration("For a Node that is not Ready, before it is presumed dead."), default: "5m" },
});

const HEALING = object("Replacing machines whose Node stays unhealthy.", {
  enabled: { ...flag("Whether it does."), default: false },
  maxAtOnce: { ...count("How many it replaces at once."), minimum: 1, default: 1 },
});

const SPEC = object(
  "How many machines of what kind.",
  {
    clusterRef: { ...reference("The KeelsonCluster."), ...IMMUTABLE },
    role: ROLE,
    replicas: { ...size("How many. The controller never writes it."), default: 1 },
    minReplicas: size("It has at least this many, whatever `replicas` says."),
    maxReplicas: size("It has at most this many."),
    template: TEMPLATE,
    rollout: { ...ROLLOUT, default: {} },
    timeouts: { ...TIMEOUTS, default: {} },
    healing: { ...HEALING, default: {} },
  },
  ["clusterRef"],
);

const STATUS = object("How its machines are doing.", {
  ...statusFields(
    "`Available`: enough machines are; for control planes, a quorum. `Resized`: it has its size. `UpToDate`: no rollout is left. `Progressing` is false while a rollout or a resize is refused, halted or stalled. `MachinesHealthy` names the ailing ones, and says why any is not healed. `ComponentsHealthy`, for control planes: their static pods are Ready. `Deleting`: why a deletion waits.",
  ),
  desiredReplicas: count("`replicas` within its bounds, or 0 in hibernation."),
  replicas: count("The machines that it has, apart from hibernated ones."),
  readyReplicas: count("Those that are Ready."),
  updatedReplicas: count("Those that have the version and the settings."),
  unavailableReplicas: count("How many available machines it lacks."),
  failedMachines: texts("Those whose last Playbook failed."),
  selector: text("Selects its machines."),
});

export interface Pool extends KubeObject {
  readonly spec: TypeOf<typeof SPEC>;
  readonly status?: TypeOf<typeof STATUS>;
}

const counted = (name: string) =>
  ({ name, type: "integer", jsonPath: `.status.${name.toLowerCase()}Replicas` }) as const;

export const POOL = resource<Pool>({
  kind: "KeelsonPool",
  plural: "keelsonpools",
  shortNames: ["kp"],
  description: "A number of machines with one role, which scale, roll and heal together.",
  spec: {
    ...SPEC,
    ...rules({
      rule: "!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas",
      message: "needs a minReplicas that is not above maxReplicas",
    }),
  },
  status: STATUS,
  scales: true,
  columns: [
    { name: "Cluster", type: "string", jsonPath: ".spec.clusterRef.name" },
    { name: "Role", type: "string", jsonPath: ".spec.role" },
    ...["Desired", "Ready", "Updated", "Unavailable"].map(counted),
    ...conditionColumns("Progressing"),
  ],
});
