// What etcd's membership allows. Each rule gives the reason for refusing, or nothing.

export type Member = {
  readonly id: string;
  readonly name: string;
  readonly address: string;
  readonly clientUrl?: string;
  readonly learner: boolean;
  readonly leader: boolean;
  /** A learner never is. */
  readonly healthy: boolean;
  readonly error?: string;
};

export const quorumOf = (voters: number): number => Math.floor(voters / 2) + 1;

/** The member of a node. One that has never started is known only by its address. */
export const memberOf = (members: readonly Member[], node: { name: string; address?: string }) =>
  members.find(({ name }) => name === node.name) ?? members.find(({ address }) => address === node.address);

export const without = (members: readonly Member[], gone: Member | undefined): Member[] =>
  members.filter(({ id }) => id !== gone?.id);

const votersOf = (members: readonly Member[]) => members.filter(({ learner }) => !learner);
const healthyCount = (members: readonly Member[]) => members.filter(({ healthy }) => healthy).length;

function ailments(members: readonly Member[]): string {
  const describe = ({ name, learner, error }: Member) =>
    learner ? `${name} has not finished joining` : `${name} is unhealthy${error ? ` (${error})` : ""}`;
  return members.flatMap((member) => (member.healthy ? [] : describe(member))).join(", and ");
}

export function quorumRefusal(members: readonly Member[]): string | undefined {
  if (healthyCount(members) >= quorumOf(votersOf(members).length)) return undefined;
  return `etcd has no quorum: ${ailments(members)}`;
}

/** For adding a member or upgrading one, where kubeadm itself insists on this. */
export const perfectHealthRefusal = (members: readonly Member[]): string | undefined =>
  healthyCount(members) === members.length ? undefined : `in etcd, ${ailments(members)}`;

/** For taking a member down for a while. With fewer than three, that is an outage whatever we do. */
export function stopRefusal(members: readonly Member[], stopping: Member | undefined): string | undefined {
  const others = without(members, stopping);
  const needed = Math.min(quorumOf(votersOf(members).length), votersOf(others).length);
  if (healthyCount(others) >= needed) return undefined;
  return `etcd would have no quorum while ${stopping?.name ?? "it"} is down: ${ailments(others)}`;
}

/** Removing a member needs a quorum now, and must leave one. */
export function removalRefusal(members: readonly Member[], leaving: Member): string | undefined {
  const others = without(members, leaving);
  if (votersOf(others).length === 0) return `${leaving.name} is etcd's last member`;
  if (quorumRefusal(others)) return `etcd would have no quorum without ${leaving.name}: ${ailments(others)}`;
  return quorumRefusal(members);
}
