// What a machine's status says, as a pure function of its view and its Node.
import { isReady, readyCondition } from "../../cluster/api/nodes.ts";
import type { NodeSighting } from "../cluster/workloads.ts";
import type { Hold } from "../hold.ts";
import { FORCE_ANNOTATION } from "../names.ts";
import type { MachineStatus } from "../resources/machine.ts";
import { conditionOf, observationOf, type Observation } from "../runtime/conditions.ts";
import { isDeleting } from "../runtime/objects.ts";
import { neededOperation } from "./needs.ts";
import { NODE_REFUSED } from "./node.ts";
import { hasJoined } from "./record.ts";
import { hibernates, type View } from "./view.ts";

/** These pass by themselves. Any other hold on a deletion needs the user. */
const PASSING = ["PlaybookRunning", "ControlPlaneBusy", "WorkerBusy", "WaitingForWorkers", "Collecting"];
const WAY_OUT = `To let the machine go with its host uncleaned and quarantined, annotate it with ${FORCE_ANNOTATION}=true.`;

const sentence = (text: string) => text.replace(/\.?$/, ".");

function nodeConditions({ machine, record }: View, sighting: NodeSighting): [Observation, Observation] {
  const both = (state: Omit<Observation, "type">): [Observation, Observation] => [
    { type: "Ready", ...state },
    { type: "NodeHealthy", ...state },
  ];
  if (sighting.state === "unknown") {
    const [ready, healthy] = ["Ready", "NodeHealthy"].map((type) => conditionOf(machine, type));
    // A controller that has only just started has no news.
    if (sighting.isConnecting && ready && healthy) return [observationOf(ready), observationOf(healthy)];
    return both({ status: undefined, reason: "ClusterUnreachable", message: sighting.message });
  }
  const { node } = sighting;
  if (!node)
    return both({
      status: false,
      reason: "NodeMissing",
      message: `The cluster has no Node ${record.node?.name}`,
    });
  if (!isReady(node))
    return both({ status: false, reason: "NodeNotReady", message: readyCondition(node)?.message });
  const trouble = node.status?.conditions?.find(
    ({ type, status }) => /Pressure$|^NetworkUnavailable$/.test(type) && status === "True",
  );
  const [ready, healthy] = both({ status: true, reason: "NodeReady" });
  return [
    ready,
    trouble ? { ...healthy, status: false, reason: trouble.type, message: trouble.message } : healthy,
  ];
}

/** A retry that is running still shows the failure that it follows. */
function withFailure({ record }: View, hold: Hold): Hold {
  const { failure, run } = record;
  if (!failure || failure.operation !== run?.operation) return hold;
  return { ...hold, message: `${sentence(hold.message)} Before that, ${failure.message}` };
}

function phaseOf(view: View, hold: Hold | undefined, ready: Observation): MachineStatus["phase"] {
  const { machine, record } = view;
  if (isDeleting(machine)) return "Deleting";
  if (view.around && hibernates(machine, view.around.cluster))
    return record.touched ? "Hibernating" : "Hibernated";
  if (!hasJoined(record)) {
    return hold?.reason === "RetriesExhausted"
      ? "Failed"
      : (record.run ?? record.failure)
        ? "Provisioning"
        : "Pending";
  }
  if (record.run?.operation === "upgrade" || (record.upgrading && !record.failure)) return "Upgrading";
  if (record.run?.operation === "reconfigure") return "Reconfiguring";
  return ready.status === false ? "NotReady" : "Ready";
}

function conditionsOf(
  view: View,
  hold: Hold | undefined,
  sighting: NodeSighting,
): [Observation, ...Observation[]] {
  const told = hold && withFailure(view, hold);
  const state = { reason: told?.reason ?? "Pending", message: told?.message };
  const joined = hasJoined(view.record);
  const own: [Observation, ...Observation[]] = joined
    ? nodeConditions(view, sighting)
    : [{ type: "Ready", status: false, ...state }];
  if (isDeleting(view.machine)) {
    const message = PASSING.includes(state.reason)
      ? state.message
      : `${sentence(state.message ?? "")} ${WAY_OUT}`;
    const [, ...others] = own;
    return [
      { type: "Ready", status: false, reason: "Deleting", message },
      ...others,
      { type: "Deleting", status: true, reason: state.reason, message },
    ];
  }
  if (!joined) return own;
  if (view.goal && !neededOperation(view) && hold?.reason !== NODE_REFUSED)
    return [...own, { type: "UpToDate", status: true, reason: "UpToDate" }];
  return [...own, { type: "UpToDate", status: view.goal ? false : undefined, ...state }];
}

export function statusOf(
  view: View,
  hold: Hold | undefined,
  sighting: NodeSighting,
  newestPlaybook?: string,
) {
  const { host, node, version, failure } = view.record;
  const conditions = conditionsOf(view, hold, sighting);
  const own = node && [
    ...(node.address ? [{ type: "InternalIP", address: node.address }] : []),
    { type: "Hostname", address: node.name },
  ];
  const reported =
    sighting.state === "seen" ? sighting.node?.status?.addresses : view.machine.status?.addresses;
  const fields: MachineStatus = {
    phase: phaseOf(view, hold, conditions[0]),
    host,
    nodeName: node?.name,
    version,
    addresses: node && reported?.length ? [...reported] : own,
    playbookRef: newestPlaybook === undefined ? undefined : { name: newestPlaybook },
    failures: failure?.count,
  };
  return { fields, conditions };
}
