// Whether the cluster's other machines let one go ahead with an operation. The playbooks' own gates come on top.
import semver from "semver";
import { upgradeRefusal } from "../../cluster/rules/skew.ts";
import type { Hold } from "../hold.ts";
import { isAnnotated, REPLACE_ANNOTATION } from "../names.ts";
import { isDeleting } from "../runtime/objects.ts";
import type { Operation } from "./record.ts";
import {
  hasSettings,
  hasVersion,
  isControlPlane,
  isPooled,
  joinedControlPlanes,
  nameOf,
  turnOf,
  type Member,
  type Surroundings,
} from "./view.ts";

type Gate = (self: Member, around: Surroundings, operation: Operation) => Hold | undefined;

const waitFor = (reason: string, other: Member | undefined, what: string): Hold | undefined =>
  other && { reason, message: `Waiting for ${nameOf(other)} ${what}` };

const staying = (members: readonly Member[]) => members.filter(({ machine }) => !isDeleting(machine));

/** Whether a control plane is on an older minor, which a newer kubelet would be ahead of. */
export const olderControlPlane = ({ goal }: Member, peers: readonly Member[]): Member | undefined =>
  joinedControlPlanes(peers).find(
    ({ record }) => goal && record.version && semver.minor(record.version) < semver.minor(goal.version),
  );

export const isLastControlPlane = (self: Member, peers: readonly Member[]): boolean =>
  joinedControlPlanes([self]).length > 0 && joinedControlPlanes(peers).length === 0;

/** Only one control plane changes at a time, and no other run begins meanwhile. */
const noControlPlaneChanges: Gate = (_self, { peers }) => {
  const busy = peers.find((peer) => isControlPlane(peer) && peer.record.run);
  return waitFor("ControlPlaneBusy", busy, `to finish ${busy?.record.run?.operation}`);
};

/** A worker's run needs the API throughout. */
const noWorkerRuns: Gate = (self, { peers }) => {
  const busy = isControlPlane(self) ? peers.find(({ record }) => record.run) : undefined;
  return waitFor("WorkerBusy", busy, `to finish ${busy?.record.run?.operation}`);
};

const clusterExists: Gate = (self, { origin, peers }) => {
  const { caHash, initialiser } = origin;
  if (caHash ? isControlPlane(self) || joinedControlPlanes(peers).length > 0 : initialiser === nameOf(self))
    return undefined;
  const awaited =
    !caHash && initialiser ? `${initialiser} to initialise the cluster` : "a control-plane machine";
  return { reason: "WaitingForControlPlane", message: `Waiting for ${awaited}` };
};

/** A node joins at the control planes' version, and a worker is upgraded to no other. */
export function joinHold(wanted: string | undefined, peers: readonly Member[]): Hold | undefined {
  const other = joinedControlPlanes(peers).find(
    ({ record }) => record.version !== wanted || record.upgrading,
  );
  if (!other || other.goal?.version === wanted)
    return waitFor("WaitingForUpgrade", other, `to reach ${wanted}`);
  const theirs = other.goal?.version ?? other.record.version;
  return {
    reason: "VersionMismatch",
    message: `It is to have ${wanted}, but the control plane ${nameOf(other)} has ${theirs}`,
  };
}

const controlPlanesHaveVersion: Gate = (self, { peers }, operation) =>
  isControlPlane(self) && operation === "upgrade" ? undefined : joinHold(self.goal?.version, peers);

const stepIsLegal: Gate = (self, { peers }) => {
  const { record, goal } = self;
  if (!goal || !record.version) return undefined;
  // A worker may skip a minor, since it only follows the control planes.
  if (!isControlPlane(self) && semver.gte(goal.version, record.version)) return undefined;
  const others = isControlPlane(self)
    ? joinedControlPlanes(peers).flatMap((peer) => peer.record.version ?? [])
    : [];
  const message = upgradeRefusal([record.version, ...others], goal.version);
  return message === undefined ? undefined : { reason: "VersionRefused", message };
};

const kubeletMayFollow: Gate = (self, { peers }) => {
  const older = self.record.version === self.goal?.version ? olderControlPlane(self, peers) : undefined;
  return waitFor("WaitingForUpgrade", older, `to reach ${self.goal?.version}, before kubelet follows`);
};

/** What the cluster shares is tried on the control planes first, and not in the middle of their upgrade. */
const controlPlanesGoFirst: Gate = (self, { peers }) => {
  const isFinal = (peer: Member) =>
    hasSettings(peer) && !turnOf(peer.machine) && !isAnnotated(peer.machine, REPLACE_ANNOTATION);
  const isBehind = (peer: Member) => !hasVersion(peer) || (!isControlPlane(self) && !isFinal(peer));
  return waitFor(
    "WaitingForControlPlane",
    joinedControlPlanes(staying(peers)).find(isBehind),
    "to be up to date",
  );
};

/** A machine that has failed keeps its place, so a bad change spreads no further. */
const windowHasRoom: Gate = (self, { cluster, peers }) => {
  const disturbs = (operation?: Operation) => operation === "upgrade" || operation === "reconfigure";
  const hasPlace = ({ record }: Member) =>
    disturbs(record.run?.operation) || disturbs(record.failure?.operation);
  const isWindowed = (member: Member) => isControlPlane(member) || !isPooled(member.machine);
  if (hasPlace(self) || !isWindowed(self)) return undefined;
  const holders = staying(peers).filter(
    (peer) => isControlPlane(peer) === isControlPlane(self) && isWindowed(peer) && hasPlace(peer),
  );
  if (holders.length < (isControlPlane(self) ? 1 : cluster.spec.workerWindow)) return undefined;
  const failed = holders.find(({ record }) => disturbs(record.failure?.operation));
  // With no name in it, the message stays the same while the window moves on.
  return (
    waitFor("RolloutHalted", failed, `to get past its failed ${failed?.record.failure?.operation}`) ?? {
      reason: "WaitingForTurn",
      message: "Waiting for other machines to finish their turn",
    }
  );
};

const poolAllows: Gate = ({ machine }) =>
  isPooled(machine) && !isDeleting(machine) && !turnOf(machine)
    ? { reason: "WaitingForPool", message: "Waiting for its pool to update or replace it" }
    : undefined;

const controlPlaneRemains: Gate = (self, { peers }) =>
  isLastControlPlane(self, peers)
    ? {
        reason: "LastControlPlane",
        message: "It is the last control plane. Add another, or delete the KeelsonCluster",
      }
    : undefined;

/** A machine that is held at an older version could not join again after hibernating. */
const canWake: Gate = (self, { peers }) => {
  const hold =
    isDeleting(self.machine) || self.record.leaving ? undefined : joinHold(self.goal?.version, peers);
  return hold?.reason === "VersionMismatch" ? hold : undefined;
};

const workersHaveGone: Gate = (self, { cluster, peers }) =>
  isDeleting(cluster) && isControlPlane(self) && peers.some((peer) => !isControlPlane(peer))
    ? { reason: "WaitingForWorkers", message: "Waiting for the workers to be reset" }
    : undefined;

const GATES: Readonly<Record<Operation, readonly Gate[]>> = {
  add_node: [clusterExists, controlPlanesHaveVersion, noControlPlaneChanges],
  upgrade: [
    stepIsLegal,
    controlPlanesHaveVersion,
    kubeletMayFollow,
    poolAllows,
    noControlPlaneChanges,
    windowHasRoom,
    noWorkerRuns,
  ],
  reconfigure: [controlPlanesGoFirst, poolAllows, noControlPlaneChanges, windowHasRoom, noWorkerRuns],
  renew_certs: [noControlPlaneChanges, noWorkerRuns],
  delete_node: [canWake, noControlPlaneChanges, controlPlaneRemains, noWorkerRuns],
  reset: [workersHaveGone, noControlPlaneChanges],
};

/** These holds end with another machine's run, or at the pool's word. They come last among an operation's gates. */
export const isBrief = ({ reason }: Hold): boolean =>
  ["WaitingForPool", "ControlPlaneBusy", "WorkerBusy", "WaitingForTurn"].includes(reason);

/** What the operation has to wait for, if anything. */
export function holdOn(operation: Operation, self: Member, around: Surroundings): Hold | undefined {
  for (const gate of GATES[operation]) {
    const hold = gate(self, around, operation);
    if (hold) return hold;
  }
  return undefined;
}
