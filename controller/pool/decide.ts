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
  | { readonly do: "remove"; readonly seat: Seat; readonly why: string }
  /** With `thenReplace`, the change in place only prepares the cluster for the machine's successor. */
  | { readonly do: "give turn"; readonly seat: Seat; readonly thenReplace: boolean }
  | { readonly do: "end turn"; readonly seat: Seat }
  | { readonly do: "presume dead"; readonly seat: Seat };

/** Each concern has a move to make, something to wait for, or nothing to do. */
type Concern = (state: PoolState) => Move | Hold | undefined;

export type Decision = { readonly move?: Move } & Partial<Record<"healing" | "size" | "rollout", Hold>>;

const remove = (seat: Seat, why: string, state: PoolState): Move | Hold =>
  removalHold(seat, state) ?? { do: "remove", seat, why };

const tidy: Concern = (state) => {
  const isDone = (seat: Seat) =>
    seat.hasTurn && !seat.isRunning && (!needsChange(seat, state) || seat.hold !== undefined);
  const done = state.seats.find(isDone);
  if (done) return { do: "end turn", seat: done };
  const dead = state.seats.find((seat) => seat.isDeleting && !seat.isPresumedDead && isOverdue(seat, state));
  if (dead && !state.doubt) return { do: "presume dead", seat: dead };
  const stranded = staying(state).find(({ isStranded }) => isStranded);
  if (stranded && state.freeHosts.some(({ isDown }) => !isDown))
    return remove(stranded, "its host does not answer", state);
  return undefined;
};

const heal: Concern = (state) => {
  const overdue = ranked(
    staying(state).filter((seat) => isOverdue(seat, state)),
    (seat) => seat.holdsVolume !== false,
  );
  const [seat] = overdue;
  if (!seat || state.maxHealing === 0) return undefined;
  const spared = (reason: string, why: string) => ({
    reason,
    message: `${named(overdue)} is not replaced, because ${why}`,
  });
  if (state.doubt) return spared("InDoubt", state.doubt);
  if (seat.holdsVolume !== false)
    return spared(
      "LocalVolume",
      seat.holdsVolume ? "it holds a local PersistentVolume" : "its volumes are not known",
    );
  // A replacement is under way from a machine's removal until its successor has joined.
  const missing = state.desired - staying(state).filter(({ hasJoined }) => hasJoined).length;
  if (missing >= state.maxHealing) return spared("HealingAtLimit", `the pool lacks ${missing} already`);
  return remove(seat, "its Node has been unhealthy for too long", state);
};

const haltedBy = (failed: readonly Seat[]): Hold | undefined =>
  failed.length > 0 ? { reason: "Halted", message: `${named(failed)} has failed` } : undefined;

/** What keeps replacements from going on. Changes in place come first. */
function replacementHold(state: PoolState): Hold | undefined {
  const seats = staying(state);
  const changing = seats.filter((seat) => needsChange(seat, state));
  if (changing.length > 0) return { reason: "Updating", message: `Updating ${named(changing)}` };
  // The failure of a machine that the rollout does away with is no reason to halt it.
  const failed = state.seats.filter(
    (seat) => seat.hasFailed && (seat.isDeleting || !needsReplacing(seat, state)),
  );
  return haltedBy(failed) ?? seats.find((seat) => needsReplacing(seat, state) && seat.hold)?.hold;
}

const resize: Concern = (state) => {
  const { desired, maxSurge, seats } = state;
  const kept = staying(state);
  const outgoing = kept.filter((seat) => needsReplacing(seat, state)).length;
  const surge = Math.min(maxSurge, outgoing);
  const [victim] = inOrderOfGoing(kept, state);
  if (victim && kept.length > desired + surge) return remove(victim, "the pool has too many", state);
  if (state.isHibernated || kept.length >= desired + (replacementHold(state) ? 0 : surge)) return undefined;

  // A deletion that has failed, or of a machine that never joined, holds up no other.
  const leaving = seats.filter((seat) => seat.isDeleting && seat.hasJoined && !seat.hasFailed);
  if (kept.length + leaving.length >= desired + maxSurge)
    return { reason: "WaitingForDeletion", message: `Waiting for ${named(leaving)} to go` };
  if (spareHosts(state) <= 0)
    return { reason: "NoFreeHost", message: "No host that suits its template is free" };
  return changeUnderWay(state) ?? ailingMembers(state) ?? { do: "create", zone: emptiestZone(state) };
};

const changeInPlace: Concern = (state) => {
  const behind = staying(state).filter((seat) => needsChange(seat, state));
  if (behind.length === 0) return undefined;
  // After a failure, only the machine that failed may try.
  const failed = behind.filter(({ hasFailed }) => hasFailed);
  const able = (failed.length > 0 ? failed : behind).filter((seat) => !seat.hasTurn && !seat.hold);
  const disturbed = state.seats.filter((seat) => seat.hasJoined && !isAvailable(seat, state));
  const hasRoom = disturbed.length < Math.max(1, state.maxUnavailable) && !ailingMembers(state);
  const isQuiet = !state.seats.some(({ hasTurn }) => hasTurn);
  // One that is down costs nothing, and the change may be its cure. But it may be dead, so it waits while others can go.
  const well = hasRoom ? able.find((seat) => isAvailable(seat, state)) : undefined;
  const seat = well ?? (isQuiet ? able.find(({ isHealthy }) => isHealthy === false) : undefined);
  // A join waits for the control planes' version, so it must not hold up their upgrade.
  const underWay = changeUnderWay({
    ...state,
    seats: state.seats.filter((one) => one.hasJoined || one.isRunning),
  });
  if (seat && !underWay) return { do: "give turn", seat, thenReplace: state.replaces };
  const held = isQuiet && able.length === 0 ? behind.find(({ hold }) => hold)?.hold : undefined;
  const waiting = {
    reason: "Updating",
    message: `Waiting for ${named(disturbed) || "the other control planes"}`,
  };
  return haltedBy(failed) ?? held ?? underWay ?? waiting;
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
    ? { tidy, size: resize }
    : { tidy, healing: heal, size: resize, rollout: rollOut };
  const holds: Record<string, Hold | undefined> = {};
  for (const [name, concern] of Object.entries(concerns)) {
    const outcome = concern(state);
    if (outcome && "do" in outcome) return { move: outcome };
    holds[name] = outcome;
  }
  return holds;
}
