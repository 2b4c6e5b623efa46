// All that the decision about one machine may depend on.
import type { ClusterRecord } from "../cluster/record.ts";
import type { Hold } from "../hold.ts";
import { POOL_LABEL, TURN_ANNOTATION } from "../names.ts";
import type { Cluster } from "../resources/cluster.ts";
import type { Machine } from "../resources/machine.ts";
import type { Playbook } from "../resources/playbook.ts";
import type { Goal } from "./goal.ts";
import { hasJoined, type MachineRecord } from "./record.ts";

export interface Member {
  readonly machine: Machine;
  readonly record: MachineRecord;
  /** Known for the machine in question and for control planes, once they have a host and nothing is amiss. */
  readonly goal?: Goal;
  /** Why there is no goal, or no cluster. */
  readonly fault?: Hold;
  /** The version that its Node reports. */
  readonly kubeletVersion?: string;
}

export interface Surroundings {
  readonly cluster: Cluster;
  readonly origin: ClusterRecord;
  /** The cluster's other machines. */
  readonly peers: readonly Member[];
}

export interface View extends Member {
  /** Absent if the cluster does not exist. */
  readonly around?: Surroundings;
  /** Whatever has the name of the record's run. */
  readonly playbook?: Playbook;
  readonly now: number;
}

export const isControlPlane = ({ machine }: Pick<Member, "machine">): boolean =>
  machine.spec.role === "ControlPlane";

export const nameOf = ({ machine }: Member): string => machine.metadata.name;

export const joinedControlPlanes = (members: readonly Member[]): Member[] =>
  members.filter((member) => isControlPlane(member) && hasJoined(member.record));

export const hasVersion = ({ record, goal }: Member): boolean =>
  record.version === goal?.version && !record.upgrading;

export const hasSettings = ({ record, goal }: Member): boolean => record.settings === goal?.settings;

export const hasSharedSettings = ({ record, goal }: Member): boolean => record.shared === goal?.shared;

export const isPooled = ({ metadata }: Machine): boolean => metadata.labels?.[POOL_LABEL] !== undefined;

export const turnOf = ({ metadata }: Machine): string | undefined => metadata.annotations?.[TURN_ANNOTATION];

export const hibernates = (machine: Machine, { spec }: Cluster): boolean =>
  !!spec.hibernated && isPooled(machine) && !isControlPlane({ machine });
