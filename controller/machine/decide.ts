// A machine's next step, as a pure function of what is known.
import { isDeepStrictEqual } from "node:util";
import type { Hold } from "../hold.ts";
import {
  DEAD_ANNOTATION,
  digestOf,
  FINALIZER,
  FORCE_ANNOTATION,
  isAnnotated,
  nameFrom,
  RETRY_ANNOTATION,
} from "../names.ts";
import { recordOf } from "../playbook/record.ts";
import { milliseconds } from "../resources/schema.ts";
import { conditionOf } from "../runtime/conditions.ts";
import { hasFinalizer } from "../runtime/finalizers.ts";
import { isDeleting, owns, type KubeObject } from "../runtime/objects.ts";
import type { Goal } from "./goal.ts";
import { neededOperation } from "./needs.ts";
import { afterRun, disturbedBy, withoutRun, type MachineRecord, type Operation, type Run } from "./record.ts";
import { holdOn, olderControlPlane } from "./turns.ts";
import {
  hasSharedSettings,
  hibernates,
  isControlPlane,
  joinedControlPlanes,
  nameOf,
  type Surroundings,
  type View,
} from "./view.ts";

export type Step =
  | { readonly do: "claim" }
  | { readonly do: "become initialiser" }
  | { readonly do: "save"; readonly record: MachineRecord }
  /** Saves the run, and creates its Playbook. */
  | { readonly do: "start"; readonly run: Run }
  /** Deletes the run's Playbook, provided that it has not begun meanwhile, and saves the record. */
  | { readonly do: "withdraw"; readonly record: MachineRecord }
  | { readonly do: "cancel" }
  | { readonly do: "release" }
  | { readonly do: "wait"; readonly hold?: Hold };

const MAX_RETRY_DELAY_MS = 3_600_000;
/** While one of these is on a machine, the garbage collector takes away whatever the machine owns. */
const COLLECTOR_FINALIZERS = ["foregroundDeletion", "orphan"];

const wait = (reason: string, message: string, recheckMs?: number): Step => ({
  do: "wait",
  hold: { reason, message, recheckMs },
});

const isForced = (object: KubeObject | undefined) => !!object && isAnnotated(object, FORCE_ANNOTATION);

const isAbandoned = ({ machine, around }: View) =>
  isDeleting(machine) && (isForced(machine) || isForced(around?.cluster));

/** Failures count against an intent, so any change that might help grants a fresh set of retries. */
function intentOf({ machine, goal, around }: View, operation: Operation): string {
  const grants = [machine, around?.cluster].map((object) => object?.metadata.annotations?.[RETRY_ANNOTATION]);
  return digestOf(
    operation,
    goal,
    grants,
    isAnnotated(machine, DEAD_ANNOTATION),
    around?.cluster.spec.hibernated,
  );
}

function runFor(view: View, { peers }: Surroundings, goal: Goal, operation: Operation): Run {
  // A node that joins takes the shared settings from the cluster, which may not have the new ones yet.
  const joinsEarly = operation === "add_node" && !joinedControlPlanes(peers).every(hasSharedSettings);
  return {
    name: nameFrom(nameOf(view), `-${(view.record.runs ?? 0) + 1}-${operation.replace("_", "-")}`),
    operation,
    intent: intentOf(view, operation),
    version: goal.version,
    settings: joinsEarly ? "" : goal.settings,
    shared: joinsEarly ? "" : goal.shared,
    endpoint: goal.endpoint,
    defersKubelet: (operation === "upgrade" && olderControlPlane(view, peers) !== undefined) || undefined,
  };
}

function backOff(view: View, { cluster }: Surroundings, operation: Operation): Step | undefined {
  const { failure } = view.record;
  if (failure?.intent !== intentOf(view, operation)) return undefined;
  const { limit, delay } = cluster.spec.retry;
  if (failure.count > limit) {
    return wait(
      "RetriesExhausted",
      `${failure.message}\nTo try again, give the annotation ${RETRY_ANNOTATION} a new value.`,
    );
  }
  const dueAt =
    Date.parse(failure.time) + Math.min(milliseconds(delay) * 2 ** (failure.count - 1), MAX_RETRY_DELAY_MS);
  if (view.now >= dueAt) return undefined;
  return wait(
    "RetryPending",
    `${failure.message}\nRetry ${failure.count} of ${limit} is due at ${new Date(dueAt).toISOString()}.`,
    dueAt - view.now,
  );
}

/** What stands in the way of any new Playbook. */
function obstacle({ machine, around, fault }: View): Step | undefined {
  if (around?.cluster.spec.paused) return wait("Paused", "The KeelsonCluster is paused");
  if (fault) return { do: "wait", hold: fault };
  if (COLLECTOR_FINALIZERS.some((name) => hasFinalizer(machine, name)))
    return wait("Collecting", "Waiting for the garbage collector");
  return undefined;
}

function followRun(view: View, run: Run): Step {
  const { machine, record, playbook } = view;
  const operation = neededOperation(view);
  const isWanted = !isAbandoned(view) && operation !== undefined && intentOf(view, operation) === run.intent;
  if (!playbook || !owns(machine, playbook)) {
    // It may have been deleted at any point, so it counts as neither done nor harmless.
    const disturbed = disturbedBy(record, run);
    if (playbook || !isWanted) return { do: "save", record: withoutRun(disturbed) };
    return isDeepStrictEqual(disturbed, record)
      ? (obstacle(view) ?? { do: "start", run })
      : { do: "save", record: disturbed };
  }
  const {
    startTime,
    handovers,
    result,
    completionTime = new Date(view.now).toISOString(),
  } = recordOf(playbook);
  if (result) return { do: "save", record: afterRun(record, run, result, completionTime) };
  if (!startTime && !isWanted)
    return { do: "withdraw", record: withoutRun(handovers ? disturbedBy(record, run) : record) };
  if (isAbandoned(view) && !isDeleting(playbook)) return { do: "cancel" };
  const awaited = conditionOf(playbook, "Succeeded")?.message;
  if (!awaited) return wait("PlaybookRunning", `${run.name} is running`);
  return wait("PlaybookWaiting", `${run.name} is waiting: ${awaited}`);
}

export function decide(view: View): Step {
  const { machine, record, around, goal } = view;
  if (record.run) return followRun(view, record.run);
  if (isDeleting(machine) && (!record.touched || isAbandoned(view))) return { do: "release" };

  const blocked = obstacle(view);
  if (blocked || !around) return blocked ?? { do: "wait" };
  const { cluster, origin } = around;
  if (!isDeleting(machine) && (isDeleting(cluster) || !hasFinalizer(cluster, FINALIZER))) {
    return wait(
      "WaitingForCluster",
      `The KeelsonCluster is ${isDeleting(cluster) ? "being deleted" : "not set up yet"}`,
    );
  }
  // A worker could take the only host that a control plane may have, and then wait for it for ever.
  if (
    !goal &&
    !isControlPlane(view) &&
    !around.peers.some((peer) => isControlPlane(peer) && peer.record.host)
  ) {
    return wait("WaitingForControlPlane", "Waiting for a control-plane machine to have a host");
  }
  if (!goal) return { do: "claim" };

  const operation = neededOperation(view);
  if (record.failure && record.failure.operation !== operation)
    return { do: "save", record: { ...record, failure: undefined } };
  if (!operation)
    return hibernates(machine, cluster)
      ? wait("Hibernated", "The KeelsonCluster is hibernated")
      : { do: "wait" };
  if (operation === "add_node" && isControlPlane(view) && !origin.caHash && !origin.initialiser)
    return { do: "become initialiser" };
  if (operation === "reset" && cluster.spec.adopt && !(origin.caHash ?? record.caHash)) {
    return wait("NotAdopted", "Its cluster was never adopted, so Keelson does not reset it");
  }
  const hold = holdOn(operation, view, around);
  return (
    backOff(view, around, operation) ??
    (hold ? { do: "wait", hold } : { do: "start", run: runFor(view, around, goal, operation) })
  );
}
