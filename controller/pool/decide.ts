// Given these machines, what next? One pure function, for control planes and workers alike.
import type { Hold } from "../hold.ts";
import { ranked } from "../ranked.ts";
import {
  ailingMembers,
  changeUnderWay,
  emptiestZone,
  inOrderOfGoing,
  removalHold,
  spareHosts,
} from "./choices.ts";
import {
  availableIn,
  isAvailable,
  isOverdue,
  isUpdated,
  named,
  needsChange,
  needsReplacing,
  staying,
  type PoolState,
  type Seat,
} from "./state.ts";

export type Move =
  | { readonly do: "create"; readonly zone: string }
  /** `healings` counts those in a row, if this is one. */
  | { readonly do: "remove"; readonly seat: Seat; readonly why: string; readonly healings?: number }
  | { readonly do: "give turn"; readonly seat: Seat }
  /** With `thenReplace`, the change in place has only prepared the cluster for the machine's successor. */
  | { readonly do: "end turn"; readonly seat: Seat; readonly thenReplace: boolean }
  | { readonly do: "presume"; readonly seat: Seat; readonly isDead: boolean };

/** Each concern has a move to make, something to wait for, or nothing to do. */
type Concern = (state: PoolState) => Move | Hold | undefined;

export type Decision = { readonly move?: Move } & Partial<Record<"healing" | "size" | "rollout", Hold>>;

const HEALING_PAUSE_MS = { first: 600_000, longest: 86_400_000 };

const remove = (seat: Seat, why: string, state: PoolState): Move | Hold =>
  removalHold(seat, state) ?? { do: "remove", seat, why };

const tidy: Concern = (state) => {
  const { seats, isHibernated, isControlPlane, replaces, doubt } = state;
  const done = seats.find(
    (seat) => seat.hasTurn && !seat.isRunning && (!needsChange(seat, state) || seat.hold),
  );
  if (done)
    return { do: "end turn", seat: done, thenReplace: replaces && isControlPlane && done.hasUsedTurn };
  const isLeaving = (seat: Seat) => seat.isDeleting || isHibernated;
  const dead = seats.find((seat) => isLeaving(seat) && !seat.isPresumedDead && isOverdue(seat, state));
  if (dead && !doubt) return { do: "presume", seat: dead, isDead: true };
  const alive = seats.find((seat) => !isLeaving(seat) && seat.isPresumedDead && seat.isHealthy);
  if (alive) return { do: "presume", seat: alive, isDead: false };
  const stranded = isHibernated ? undefined : staying(state).find(({ isStranded }) => isStranded);
  if (stranded && state.freeHosts.some(({ isDown }) => !isDown))
    return remove(stranded, "its host does not answer", state);
  return undefined;
};

/** A replacement is under way from a machine's removal until its successor has joined, if it can have one now. */
function replacementsUnderWay(state: PoolState): number {
  const kept = staying(state);
  const joining = kept.filter(({ hasJoined }) => !hasJoined);
  const coming = state.isControlPlane ? 0 : joining.length + Math.max(0, spareHosts(state));
  const leaving = state.seats.filter((seat) => seat.isDeleting && seat.hasJoined).length;
  return Math.max(leaving, Math.min(coming, state.desired - (kept.length - joining.length)));
}

const heal: Concern = (state) => {
  const { lastHealing, maxHealing, doubt, joinHold, now } = state;
  const inARow = (seat: Seat) => (lastHealing && seat.createdAt >= lastHealing.time ? lastHealing.inARow : 0);
  const overdue = staying(state).filter((seat) => isOverdue(seat, state));
  const [seat] = ranked(overdue, (one) => one.holdsVolume !== false, inARow);
  if (!seat || maxHealing === 0) return undefined;
  const spared = (reason: string, why: string) => ({
    reason,
    message: `Not replacing ${named(overdue)}: ${why}`,
  });
  if (doubt) return spared("InDoubt", doubt);
  if (seat.holdsVolume === undefined) return spared("LocalVolume", "its volumes are not known");
  if (seat.holdsVolume) return spared("LocalVolume", "it holds a local PersistentVolume");
  if (joinHold?.reason === "VersionMismatch")
    return spared(joinHold.reason, "no successor could join at its version");
  if (replacementsUnderWay(state) >= maxHealing)
    return spared("HealingAtLimit", "other replacements are under way");
  // A successor that fails too hints at a fault in the template, which would use up host after host.
  const pauseMs =
    inARow(seat) && Math.min(HEALING_PAUSE_MS.first * 2 ** (inARow(seat) - 1), HEALING_PAUSE_MS.longest);
  const dueAt = (lastHealing?.time ?? 0) + pauseMs;
  if (pauseMs > 0 && now < dueAt)
    return spared("BackingOff", `it is a replacement itself, so not before ${new Date(dueAt).toISOString()}`);
  return (
    removalHold(seat, state) ?? {
      do: "remove",
      seat,
      why: "its Node has been unhealthy for too long",
      healings: inARow(seat) + 1,
    }
  );
};

export const haltedBy = (failed: readonly Seat[]): Hold | undefined =>
  failed.length > 0 ? { reason: "Halted", message: `Halted by the failure of ${named(failed)}` } : undefined;

/** What keeps replacements from going on. Changes in place come first. */
function replacementHold(state: PoolState): Hold | undefined {
  const seats = staying(state);
  const changing = seats.filter((seat) => needsChange(seat, state));
  if (changing.length > 0) return { reason: "Updating", message: `Updating ${named(changing)}` };
  // The failure of a machine that the rollout does away with is no reason to halt it.
  const failed = state.seats.filter(
    (seat) => seat.hasFailed && (seat.isDeleting || !needsReplacing(seat, state)),
  );
  return (
    haltedBy(failed) ?? seats.find((seat) => needsReplacing(seat, state) && seat.hold)?.hold ?? state.joinHold
  );
}

const resize: Concern = (state) => {
  const { desired, maxSurge, seats } = state;
  const kept = staying(state);
  const outgoing = kept.filter((seat) => needsReplacing(seat, state)).length;
  const surge = Math.min(maxSurge, outgoing);
  const [victim] = inOrderOfGoing(kept, state);
  if (victim && kept.length > desired + surge) return remove(victim, "the pool has too many", state);
  if (kept.length >= desired + (replacementHold(state) ? 0 : surge)) return undefined;

  // A deletion that has failed, or of a machine that never joined, holds up no other.
  const leaving = seats.filter((seat) => seat.isDeleting && seat.hasJoined && !seat.hasFailed);
  if (kept.length + leaving.length >= desired + maxSurge)
    return { reason: "WaitingForDeletion", message: `Waiting for ${named(leaving)} to go` };
  if (spareHosts(state) <= 0)
    return { reason: "NoFreeHost", message: "No host that suits its template is free" };
  return changeUnderWay(state) ?? ailingMembers(state) ?? { do: "create", zone: emptiestZone(state) };
};

/** The failures that stop changes in place. A join that waits for those changes cannot be held against them. */
const failuresIn = (state: PoolState) =>
  staying(state).filter((seat) => seat.hasFailed && (seat.hasJoined ? needsChange(seat, state) : !seat.hold));

function nextInPlace(state: PoolState): Seat | undefined {
  const { seats, desired, maxUnavailable } = state;
  const failed = failuresIn(state);
  // After a failure, only the machine that failed may try.
  const able = (failed.some(({ hasJoined }) => hasJoined) ? failed : staying(state)).filter(
    (seat) => needsChange(seat, state) && !seat.hasTurn && !seat.hold,
  );
  // Missing machines count as unavailable, unless they can only come once the change is made.
  const joined = seats.filter(({ hasJoined }) => hasJoined).length;
  const size = seats.some((seat) => !seat.hasJoined && seat.hold) ? joined : Math.max(desired, joined);
  const hasRoom = size - availableIn(state).length < Math.max(1, maxUnavailable) && !ailingMembers(state);
  const mayGo = (seat: Seat) => isAvailable(seat, state) && (failed.length === 0 || seat.hasFailed);
  const well = hasRoom ? able.find(mayGo) : undefined;
  // One that is down costs nothing, and the change may be its cure. But it may be dead, so it waits while others can go.
  const down = seats.some(({ hasTurn }) => hasTurn)
    ? undefined
    : able.find(({ isHealthy }) => isHealthy === false);
  return well ?? down;
}

const changeInPlace: Concern = (state) => {
  const behind = staying(state).filter((seat) => needsChange(seat, state));
  if (behind.length === 0) return undefined;
  const underWay = changeUnderWay(state, { ignoringIdleJoins: true });
  const seat = underWay ? undefined : nextInPlace(state);
  if (seat) return { do: "give turn", seat };
  const held = behind.every(({ hold }) => hold) ? behind[0]?.hold : undefined;
  const awaited =
    named(state.seats.filter((one) => !isAvailable(one, state))) || "more machines to be available";
  return (
    haltedBy(failuresIn(state)) ??
    held ??
    underWay ?? { reason: "Updating", message: `Waiting for ${awaited}` }
  );
};

const replace: Concern = (state) => {
  const kept = staying(state);
  const [seat] = inOrderOfGoing(
    kept.filter((one) => needsReplacing(one, state)),
    state,
  );
  if (!seat) return undefined;
  const hold = replacementHold(state);
  if (hold) return hold;
  // An old machine that is down may recover, so it makes way only for a new one that is available.
  const newcomers = kept.filter((one) => isUpdated(one) && !isAvailable(one, state));
  const left = isAvailable(seat, state) ? availableIn(state).length - 1 : kept.length - newcomers.length - 1;
  if (left >= state.desired - state.maxUnavailable && seat.isHealthy !== undefined)
    return remove(seat, "it is being replaced", state);
  const awaited = kept.filter((one) => !isAvailable(one, state));
  return {
    reason: "Replacing",
    message: `Waiting for ${named(awaited) || "another machine"} to be available`,
  };
};

const rollOut: Concern = (state) => changeInPlace(state) ?? replace(state);

/** The first move that any concern calls for, or else what each of them waits for. */
export function decide(state: PoolState): Decision {
  const concerns: Record<string, Concern> = state.isHibernated
    ? { tidy }
    : { tidy, healing: heal, size: resize, rollout: rollOut };
  const holds: Record<string, Hold | undefined> = {};
  for (const [name, concern] of Object.entries(concerns)) {
    const outcome = concern(state);
    if (outcome && "do" in outcome) return { move: outcome };
    holds[name] = outcome;
  }
  return holds;
}
