// All that a pool's decision depends on, and the questions that it asks of that.
import type { Hold } from "../hold.ts";

/** One machine. Times are in milliseconds. */
export interface Seat {
  readonly name: string;
  readonly createdAt: number;
  /** Its host's, or the one that it prefers until it has a host. */
  readonly zone: string;
  readonly hasHost: boolean;
  readonly hasJoined: boolean;
  readonly isDeleting: boolean;
  /** Its Node is Ready and, for a control plane, so are its components. Undefined if that is not known. */
  readonly isHealthy: boolean | undefined;
  /** While it is healthy, since when it has been so and unchanged. */
  readonly steadySince?: number;
  /** While its Node is not Ready, since when. */
  readonly downSince?: number;
  /** Whether a PersistentVolume is tied to its Node. Only known once it is overdue. */
  readonly holdsVolume?: boolean;
  /** It lacks the version or the settings. */
  readonly isOutdated: boolean;
  /** What it lacks is the whole cluster's, and reaches that only through a control plane that changes in place. */
  readonly lacksShared: boolean;
  /** Why it may not have them yet, or may not join, as that control planes go first. */
  readonly hold?: Hold;
  readonly isRunning: boolean;
  readonly hasFailed: boolean;
  /** It has never reached its host. */
  readonly isStranded: boolean;
  readonly goesFirst: boolean;
  readonly isToBeReplaced: boolean;
  readonly hasTurn: boolean;
  /** A run has succeeded in its turn. */
  readonly hasUsedTurn: boolean;
  readonly isPresumedDead: boolean;
}

export interface PoolState {
  readonly isControlPlane: boolean;
  readonly desired: number;
  /** Outdated machines are replaced, not changed in place. */
  readonly replaces: boolean;
  readonly maxSurge: number;
  readonly maxUnavailable: number;
  readonly minReadyMs: number;
  readonly healthTimeoutMs: number;
  /** Zero unless it heals. */
  readonly maxHealing: number;
  readonly isHibernated: boolean;
  readonly seats: readonly Seat[];
  /** The hosts that its machines could claim. */
  readonly freeHosts: readonly { readonly zone: string; readonly isDown: boolean }[];
  /** For each joined control plane outside the pool, whether it is healthy. */
  readonly otherControlPlanes: readonly boolean[];
  /** Why Nodes that look down may not be. */
  readonly doubt?: string;
  /** Why a new machine could not join now. */
  readonly joinHold?: Hold;
  readonly lastHealing?: { readonly time: number; readonly inARow: number };
  readonly now: number;
}

const MAX_NAMED = 5;
const { compare: byName } = new Intl.Collator("en", { numeric: true });

export const staying = ({ seats }: PoolState): Seat[] => seats.filter(({ isDeleting }) => !isDeleting);

export const isAvailable = (seat: Seat, { now, minReadyMs }: PoolState): boolean =>
  !seat.isDeleting &&
  !seat.hasTurn &&
  seat.isHealthy === true &&
  now - (seat.steadySince ?? now) >= minReadyMs;

export const availableIn = (state: PoolState): Seat[] =>
  state.seats.filter((seat) => isAvailable(seat, state));

/** A Node is expected to be down while its own run restarts it. */
export const isOverdue = (
  seat: Seat,
  { now, healthTimeoutMs }: Pick<PoolState, "now" | "healthTimeoutMs">,
): boolean =>
  seat.downSince !== undefined &&
  now - seat.downSince >= healthTimeoutMs &&
  (seat.isDeleting || !seat.isRunning);

export const needsChange = (seat: Seat, { replaces }: PoolState): boolean =>
  seat.isOutdated && (!replaces || seat.lacksShared);

export const needsReplacing = (seat: Seat, state: PoolState): boolean =>
  seat.isToBeReplaced || (seat.isOutdated && !needsChange(seat, state));

export const isUpdated = (seat: Seat): boolean => !seat.isOutdated && !seat.isToBeReplaced;

export function named(seats: readonly Seat[]): string {
  const names = seats.map(({ name }) => name).sort(byName);
  return `${names.slice(0, MAX_NAMED).join(", ")}${names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : ""}`;
}
