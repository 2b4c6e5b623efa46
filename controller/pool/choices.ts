// Which machine goes, where the next one comes from, and what etcd allows.
import { removalRefusal, type Member } from "../../cluster/rules/etcd.ts";
import type { Hold } from "../hold.ts";
import { ranked } from "../ranked.ts";
import { isAvailable, isUpdated, named, staying, type PoolState, type Seat } from "./state.ts";

function zoneCounter(seats: readonly Seat[]): (zone: string) => number {
  const counts = new Map<string, number>();
  for (const { zone } of seats) counts.set(zone, (counts.get(zone) ?? 0) + 1);
  return (zone) => counts.get(zone) ?? 0;
}

/** Marked machines, those that never joined, unavailable ones, outdated ones, and the oldest of the fullest zone. */
export function inOrderOfGoing(seats: readonly Seat[], state: PoolState): Seat[] {
  const inZone = zoneCounter(staying(state));
  return ranked(
    seats,
    (seat) => !seat.goesFirst,
    (seat) => seat.hasJoined,
    (seat) => seat.hasHost,
    (seat) => seat.isHealthy === true,
    (seat) => isAvailable(seat, state),
    isUpdated,
    (seat) => -inZone(seat.zone),
    (seat) => seat.createdAt,
  );
}

/** The free hosts that are not spoken for by machines which have yet to claim one. */
export const spareHosts = (state: PoolState): number =>
  state.freeHosts.length - staying(state).filter(({ hasHost }) => !hasHost).length;

/** Outdated machines count last, since they are on their way out. */
export function emptiestZone(state: PoolState): string {
  const seats = staying(state);
  const [updated, all] = [zoneCounter(seats.filter(isUpdated)), zoneCounter(seats)];
  const hosts = ranked(
    state.freeHosts,
    ({ isDown }) => isDown,
    ({ zone }) => updated(zone),
    ({ zone }) => all(zone),
  );
  return hosts[0]?.zone ?? "";
}

/**
 * Control planes change one at a time. The last one's deletion waits for its successor, so it is no change yet.
 * A join that is not running may be waiting for the very change that asks.
 */
export function changeUnderWay(
  state: PoolState,
  { except, ignoringIdleJoins = false }: { except?: Seat; ignoringIdleJoins?: boolean } = {},
): Hold | undefined {
  if (!state.isControlPlane) return undefined;
  const members = state.seats.filter(({ hasJoined }) => hasJoined).length + state.otherControlPlanes.length;
  const isChanging = ({ hasJoined, isRunning, isDeleting, hasTurn }: Seat) =>
    hasJoined ? (isDeleting ? members > 1 : hasTurn) : isRunning || !ignoringIdleJoins;
  const changing = state.seats.filter((seat) => seat !== except && isChanging(seat));
  return changing.length > 0
    ? { reason: "OneAtATime", message: `Waiting for ${named(changing)}` }
    : undefined;
}

/** For adding a control plane, or disturbing one that is well. */
export function ailingMembers(state: PoolState): Hold | undefined {
  const ailing = staying(state).filter((seat) => seat.hasJoined && !isAvailable(seat, state));
  if (!state.isControlPlane || (ailing.length === 0 && state.otherControlPlanes.every(Boolean)))
    return undefined;
  return {
    reason: "WaitingForHealth",
    message: `Waiting for ${named(ailing) || "the other control planes"} to be healthy`,
  };
}

/** What keeps a machine from being removed now. delete_node asks etcd itself as well. */
export function removalHold(seat: Seat, state: PoolState): Hold | undefined {
  if (!state.isControlPlane || !seat.hasJoined) return undefined;
  const memberOf = (name: string, healthy: boolean): Member => ({
    id: name,
    name,
    healthy,
    address: "",
    learner: false,
    leader: false,
  });
  const members = [
    ...state.seats
      .filter(({ hasJoined }) => hasJoined)
      .map(({ name, isHealthy }) => memberOf(name, isHealthy === true)),
    ...state.otherControlPlanes.map((healthy, index) =>
      memberOf(`control plane ${index + 1} outside the pool`, healthy),
    ),
  ];
  const message = removalRefusal(members, memberOf(seat.name, false));
  const quorum = message === undefined ? undefined : { reason: "Quorum", message };
  if (seat.isHealthy) return changeUnderWay(state) ?? quorum ?? ailingMembers(state);
  return changeUnderWay(state, { except: seat, ignoringIdleJoins: true }) ?? quorum;
}
