// Growing and shrinking, by a surge too.
import { ailingMembers, changeUnderWay, emptiestZone, inOrderOfGoing, spareHosts } from "./choices.ts";
import { remove, type Concern } from "./moves.ts";
import { replacementHold } from "./rollout.ts";
import { named, needsReplacing, staying } from "./state.ts";

export const resize: Concern = (state) => {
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
