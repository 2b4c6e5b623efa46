// What a pool can do.
import type { Hold } from "../hold.ts";
import { removalHold } from "./choices.ts";
import type { PoolState, Seat } from "./state.ts";

export type Move =
  | { readonly do: "create"; readonly zone: string }
  /** `healings` counts those in a row, if this is one. */
  | { readonly do: "remove"; readonly seat: Seat; readonly why: string; readonly healings?: number }
  | { readonly do: "give turn"; readonly seat: Seat }
  /** With `thenReplace`, the change in place has only prepared the cluster for the machine's successor. */
  | { readonly do: "end turn"; readonly seat: Seat; readonly thenReplace: boolean }
  | { readonly do: "presume"; readonly seat: Seat; readonly isDead: boolean };

/** Each concern has a move to make, something to wait for, or nothing to do. */
export type Concern = (state: PoolState) => Move | Hold | undefined;

export const remove = (seat: Seat, why: string, state: PoolState): Move | Hold =>
  removalHold(seat, state) ?? { do: "remove", seat, why };
