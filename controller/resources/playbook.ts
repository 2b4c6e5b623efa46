import type { KubeObject } from "../runtime/objects.ts";
import { PROJECT, VARS_FROM } from "./inputs.ts";
import {
  conditionColumns,
  count,
  duration,
  flag,
  IMMUTABLE,
  mapOf,
  object,
  oneOf,
  reference,
  resource,
  statusFields,
  text,
  texts,
  time,
  variables,
  type TypeOf,
} from "./schema.ts";

export const EXECUTOR = {
  ...oneOf(
    "`Confined` runs it in the controller, with no access to anything there. `Job` runs it unconfined in a pod of this namespace.",
    ["Confined", "Job"],
  ),
  default: "Confined",
} as const;

const NODE = object(
  "A host's place in the cluster.",
  {
    groups: texts("`control_plane`, `workers` or both."),
    vars: variables("Variables that outrank the host's own."),
  },
  ["groups"],
);

const SPEC = object(
  "What to run, and where. It cannot be changed.",
  {
    inventoryRef: reference("The Inventory."),
    playbook: {
      ...text("A path in the project, or a built-in playbook's name."),
      minLength: 1,
      maxLength: 1024,
    },
    project: PROJECT,
    vars: variables("Extra variables, which outrank all others."),
    varsFrom: VARS_FROM,
    limit: { ...text("A host pattern, as for `--limit`."), minLength: 1, maxLength: 65_536 },
    tags: texts("Run only the tasks with these tags."),
    skipTags: texts("Leave out the tasks with these tags."),
    check: flag("Change nothing, and report what would change."),
    diff: flag("Show changes to files in the log."),
    verbosity: { ...count("How much the log shows of each result, as with `-v`."), maximum: 6 },
    timeout: { ...duration("How long it may run, such as `90s` or `1h30m`."), default: "6h" },
    ttl: {
      ...duration("How long after its end it is deleted. By default, never."),
      pattern: "^([0-9]{1,6}[smhd]){1,4}$",
    },
    executor: EXECUTOR,
    nodes: mapOf(
      "Narrows the Inventory to these hosts, and replaces the members of `control_plane` and `workers`.",
      NODE,
    ),
    kubeconfigSecretRef: reference(
      "A Secret to create or refresh, whose key `value` gets the kubeconfig that the run has to write.",
    ),
  },
  ["inventoryRef", "playbook"],
);

export const STATISTICS = object("Counts over all hosts, as in the recap.", {
  hosts: count("The hosts that a task has run on."),
  ok: count("Tasks that succeeded, whether or not they changed something."),
  changed: count("Tasks that changed something."),
  failed: count("Tasks that failed."),
  unreachable: count("Tasks that could not reach their host."),
  skipped: count("Tasks that were skipped."),
  rescued: count("Failures that a block rescued."),
  ignored: count("Failures that were ignored."),
});

export const RESULT = object(
  "How it ended.",
  {
    reason: oneOf("Why it ended. `Invalid` is a fault that was found before any task ran.", [
      "Completed",
      "TaskFailed",
      "Unreachable",
      "Invalid",
      "TimedOut",
      "Cancelled",
      "Interrupted",
    ]),
    message: text("What went wrong, and the next step where there is one."),
    host: text("The first host that failed."),
    task: text("The task that failed there."),
    position: text("Its file and line."),
    untouched: flag("It is certain that nothing was changed on any host."),
    unreachable: texts("The hosts that it could not log in to."),
    commit: text("The commit of a git project."),
    caHash: text("Identifies the CA in the kubeconfig that it wrote."),
    nodes: mapOf(
      "By host, the Node that a built-in playbook worked on.",
      object("A Node.", { name: text("Its name."), address: text("Its address.") }, ["name"]),
    ),
  },
  ["reason"],
);

const STATUS = object("How far the run is.", {
  ...statusFields(
    "`Succeeded` is unknown until the end. While it is, its message says what the run waits for.",
  ),
  phase: oneOf("Succeeded and Failed are final.", ["Pending", "Running", "Succeeded", "Failed"]),
  startTime: time("When it began."),
  completionTime: time("When it ended."),
  currentTask: text("The task that began last, while it runs."),
  statistics: STATISTICS,
  result: RESULT,
  logRef: reference("The ConfigMap whose key `log` has the output."),
});

export type PlaybookSpec = TypeOf<typeof SPEC>;
export type PlaybookStatus = TypeOf<typeof STATUS>;
export type Statistics = TypeOf<typeof STATISTICS>;
export type Result = TypeOf<typeof RESULT>;

export interface Playbook extends KubeObject {
  readonly spec: PlaybookSpec;
  readonly status?: PlaybookStatus;
}

export const PLAYBOOK = resource<Playbook>({
  kind: "Playbook",
  plural: "playbooks",
  shortNames: ["pb"],
  description: "One run of a playbook on the hosts of an Inventory.",
  spec: { ...SPEC, ...IMMUTABLE },
  status: STATUS,
  columns: [
    { name: "Playbook", type: "string", jsonPath: ".spec.playbook" },
    { name: "Phase", type: "string", jsonPath: ".status.phase" },
    { name: "Changed", type: "integer", jsonPath: ".status.statistics.changed" },
    { name: "Task", type: "string", jsonPath: ".status.currentTask" },
    ...conditionColumns("Succeeded").slice(1),
  ],
});
