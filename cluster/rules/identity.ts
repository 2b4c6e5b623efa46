import { addressOf, type KubeNode } from "../api/nodes.ts";
import type { HostState } from "../host/state.ts";
import type { Problem } from "../problems.ts";

export interface Identity {
  readonly name: string;
  readonly state: Pick<HostState, "machineId" | "bootId">;
  /** These two are known only for the hosts that the run may change. */
  readonly nodeName?: string;
  readonly address?: string;
}

const NEW_MACHINE_ID = "On a clone, remove /etc/machine-id and run systemd-machine-id-setup.";

function sharing(hosts: readonly Identity[], keyOf: (host: Identity) => string | undefined) {
  const groups = new Map<string, Identity[]>();
  for (const host of hosts) {
    const key = keyOf(host);
    if (key) groups.set(key, [...(groups.get(key) ?? []), host]);
  }
  return [...groups]
    .filter(([, group]) => group.length > 1)
    .map(([key, group]) => ({ key, hosts: group.map(({ name }) => name) }));
}

/** Hosts that the cluster could not tell apart. */
export function* duplicateProblems(hosts: readonly Identity[]): Generator<Problem> {
  // Clones share a machine-id and containers a boot id, but only one machine has both.
  const machineOf = ({ name, state }: Identity) =>
    state.machineId ? `${state.machineId} ${state.bootId}` : name;
  for (const group of sharing(hosts, machineOf)) {
    yield { hosts: group.hosts, message: "these are one machine, listed more than once" };
  }
  const machines = [...new Map(hosts.map((host) => [machineOf(host), host])).values()];
  for (const { key, hosts } of sharing(machines, ({ state }) => state.machineId)) {
    yield { hosts, message: `these share the machine-id ${key}`, hint: NEW_MACHINE_ID };
  }
  for (const { key, hosts } of sharing(machines, ({ address }) => address)) {
    yield {
      hosts,
      message: `these share the address ${key}`,
      hint: "Choose with node_address or node_subnet.",
    };
  }
  for (const group of sharing(hosts, ({ nodeName }) => nodeName)) {
    yield { hosts: group.hosts, message: `these would all be the Node ${group.key}`, hint: "Set node_name." };
  }
}

/** Clashes with the cluster's Nodes, which stand in for the hosts that the run does not look at. */
export function* nodeClashes(
  host: Identity,
  isMember: boolean,
  nodes: readonly KubeNode[],
): Generator<Problem> {
  const problem = (message: string, hint?: string) => ({ hosts: [host.name], message, hint });
  const isListed = nodes.some(({ metadata }) => metadata.name === host.nodeName);
  for (const node of nodes) {
    const { name } = node.metadata;
    const sameMachine = !!host.state.machineId && node.status?.nodeInfo?.machineID === host.state.machineId;
    const sameAddress = host.address !== undefined && addressOf(node) === host.address;
    const ifGone = `If that Node is gone for good, run \`kubectl delete node ${name}\`.`;
    if (name === host.nodeName) {
      // A wiped host may take its own Node back.
      const isOwn = sameAddress || (isMember && sameMachine);
      if (!isOwn) yield problem(`the cluster already has a Node ${name}, at ${addressOf(node)}`, ifGone);
    } else if (isMember) {
      if (sameMachine && !isListed) yield problem(`is already the Node ${name}`, `Set node_name: ${name}.`);
    } else if (sameAddress) yield problem(`its address ${host.address} is the Node ${name}'s`, ifGone);
    else if (sameMachine) yield problem(`has the same machine-id as the Node ${name}`, NEW_MACHINE_ID);
  }
}
