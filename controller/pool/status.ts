// What a pool's status says, as a pure function of its state and its decision.
import { quorumOf } from "../../cluster/rules/etcd.ts";
import type { Hold } from "../hold.ts";
import { POOL_LABEL } from "../names.ts";
import type { Pool } from "../resources/pool.ts";
import { milliseconds } from "../resources/schema.ts";
import { conditionOf, type Observation } from "../runtime/conditions.ts";
import type { Decision } from "./decide.ts";
import { poolLabel } from "./machines.ts";
import { haltedBy } from "./rollout.ts";
import { availableIn, isUpdated, named, staying, type PoolState, type Seat } from "./state.ts";

export interface Findings {
  /** When a machine of the cluster last came, began to go, or finished a run. */
  readonly lastStepAt: number;
  /** Why it cannot be told whether some machine is up to date. */
  readonly fault?: Hold;
  /** As "etcd on node1". Undefined if that is not known. */
  readonly ailingComponents: readonly string[] | undefined;
}

/** These end only with a change that the user makes. */
const BLOCKING = ["Halted", "RolloutHalted", "VersionRefused", "VersionMismatch", "Quorum", "NoFreeHost"];

const holds = (type: string, hold: Hold | undefined): Observation =>
  hold
    ? { type, status: false, reason: hold.reason, message: hold.message }
    : { type, status: true, reason: type };

function resized(state: PoolState, present: readonly Seat[], { size }: Decision): Hold | undefined {
  const desired = state.isHibernated ? 0 : state.desired;
  const pending = present.filter((seat) => seat.isDeleting || !seat.hasJoined || state.isHibernated);
  if (present.length === desired && pending.length === 0) return undefined;
  if (pending.some((seat) => !seat.hasHost && !seat.isDeleting) && state.freeHosts.length === 0) {
    return {
      reason: "NoFreeHost",
      message: `No host is free for ${named(pending.filter(({ hasHost }) => !hasHost))}`,
    };
  }
  const stuck = pending.find(({ hold }) => hold)?.hold ?? (state.isHibernated ? state.joinHold : undefined);
  const failed = pending.filter(({ hasFailed }) => hasFailed);
  if (failed.length > 0) return haltedBy(failed);
  if (stuck) return stuck;
  const isShrinking = present.length > desired;
  return (
    size ?? {
      reason: isShrinking ? "Shrinking" : "Growing",
      message: pending.length > 0 ? `Waiting for ${named(pending)}` : "",
    }
  );
}

function progressing(
  pool: Pool,
  { now }: PoolState,
  hold: Hold | undefined,
  { lastStepAt }: Findings,
): Observation {
  const type = "Progressing";
  if (!hold) return { type, status: true, reason: "Complete" };
  if (BLOCKING.includes(hold.reason)) return holds(type, hold);
  const { progressDeadline } = pool.spec.rollout;
  const unmet = ["UpToDate", "Resized"]
    .map((name) => conditionOf(pool, name))
    .filter((before) => before?.status === "False");
  const beganAt = Math.min(now, ...unmet.map((before) => Date.parse(before?.lastTransitionTime ?? "")));
  if (now - Math.max(beganAt, lastStepAt) < milliseconds(progressDeadline))
    return { type, status: true, reason: hold.reason, message: hold.message };
  return holds(type, {
    reason: "Stalled",
    message: `Nothing has changed for ${progressDeadline}. ${hold.message}`,
  });
}

function componentsHealthy({ ailingComponents }: Findings): Observation {
  const type = "ComponentsHealthy";
  if (!ailingComponents) return { type, status: undefined, reason: "ClusterUnreachable" };
  return holds(
    type,
    ailingComponents.length > 0 ? { reason: "NotReady", message: ailingComponents.join(", ") } : undefined,
  );
}

export function statusOf(pool: Pool, state: PoolState, decision: Decision, findings: Findings) {
  const desired = state.isHibernated ? 0 : state.desired;
  const present = state.seats.filter((seat) => !state.isHibernated || seat.hasJoined || seat.isRunning);
  const joined = staying(state).filter(({ hasJoined }) => hasJoined);
  const available = availableIn(state).length;
  const needed = state.isControlPlane ? quorumOf(joined.length) : desired - state.maxUnavailable;
  const ailing = state.seats.filter(
    (seat) => seat.hasFailed || (joined.includes(seat) && seat.isHealthy === false),
  );
  const outdated = joined.filter((seat) => !isUpdated(seat));
  const awaited = (decision.rollout?.reason === "Replacing" && decision.size) || decision.rollout;
  const rollout =
    outdated.length > 0 && !state.isHibernated ? (awaited ?? { reason: "Waiting", message: "" }) : undefined;
  const size = resized(state, present, decision);
  const fields: Pool["status"] = {
    desiredReplicas: desired,
    replicas: present.length,
    readyReplicas: joined.filter(({ isHealthy }) => isHealthy).length,
    updatedReplicas: joined.length - outdated.length,
    unavailableReplicas: Math.max(0, desired - available),
    failedMachines: state.seats.flatMap(({ name, hasFailed }) => (hasFailed ? name : [])).sort(),
    selector: `${POOL_LABEL}=${poolLabel(pool)}`,
  };
  const conditions = [
    holds(
      "Available",
      available >= needed
        ? undefined
        : { reason: "TooFew", message: `${available} available, and ${needed} needed` },
    ),
    holds("Resized", size),
    holds(
      "UpToDate",
      findings.fault ?? (rollout && { reason: "RollingOut", message: `Outdated: ${named(outdated)}` }),
    ),
    progressing(pool, state, findings.fault ?? rollout ?? size, findings),
    holds(
      "MachinesHealthy",
      decision.healing ?? (ailing.length > 0 ? { reason: "Unhealthy", message: named(ailing) } : undefined),
    ),
    ...(state.isControlPlane ? [componentsHealthy(findings)] : []),
  ];
  return { fields, conditions };
}
