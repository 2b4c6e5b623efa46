// Bringing machines up to date, in place or by replacement.
import type { Hold } from "../hold.ts";
import { ailingMembers, changeUnderWay, inOrderOfGoing } from "./choices.ts";
import { remove, type Concern } from "./moves.ts";
import {
  availableIn,
  isAvailable,
  isUpdated,
  named,
  needsChange,
  needsReplacing,
  staying,
  type PoolState,
  type Seat,
} from "./state.ts";

export const haltedBy = (failed: readonly Seat[]): Hold | undefined =>
  failed.length > 0 ? { reason: "Halted", message: `Halted by the failure of ${named(failed)}` } : undefined;

/** What keeps replacements from going on. Changes in place come first. */
export function replacementHold(state: PoolState): Hold | undefined {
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

export const rollOut: Concern = (state) => changeInPlace(state) ?? replace(state);
