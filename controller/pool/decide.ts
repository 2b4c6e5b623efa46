// Given these machines, what next? One pure function, for control planes and workers alike.
import type { Hold } from "../hold.ts";
import { heal } from "./healing.ts";
import { remove, type Concern, type Move } from "./moves.ts";
import { rollOut } from "./rollout.ts";
import { resize } from "./size.ts";
import { isOverdue, needsChange, staying, type PoolState, type Seat } from "./state.ts";

export type Decision = { readonly move?: Move } & Partial<Record<"healing" | "size" | "rollout", Hold>>;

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
