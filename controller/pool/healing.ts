// Replacing machines whose Node stays down.
import { ranked } from "../ranked.ts";
import { removalHold, spareHosts } from "./choices.ts";
import type { Concern } from "./moves.ts";
import { isOverdue, named, staying, type PoolState, type Seat } from "./state.ts";

const HEALING_PAUSE_MS = { first: 600_000, longest: 86_400_000 };

/** A replacement is under way from a machine's removal until its successor has joined, if it can have one now. */
function replacementsUnderWay(state: PoolState): number {
  const kept = staying(state);
  const joining = kept.filter(({ hasJoined }) => !hasJoined);
  const coming = state.isControlPlane ? 0 : joining.length + Math.max(0, spareHosts(state));
  const leaving = state.seats.filter((seat) => seat.isDeleting && seat.hasJoined).length;
  return Math.max(leaving, Math.min(coming, state.desired - (kept.length - joining.length)));
}

export const heal: Concern = (state) => {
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
