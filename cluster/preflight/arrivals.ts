// Decides which hosts enter the cluster, and checks them against each other and against its Nodes.
import { addressOf } from "../api/nodes.ts";
import { endpointOf, hostOf } from "../config/kubeadm.ts";
import type { HostState } from "../host/state.ts";
import type { Action } from "../plan.ts";
import type { Findings } from "../problems.ts";
import { memberOf, perfectHealthRefusal, removalRefusal, without, type Member } from "../rules/etcd.ts";
import { duplicateProblems, nodeClashes } from "../rules/identity.ts";
import { decideMembership } from "../rules/membership.ts";
import { capacityProblems, subnetProblems, vipProblems } from "../rules/network.ts";
import type { ClusterSettings } from "../settings.ts";
import { checkMajority, namesOf, nodeOf, ownAddress, type Target } from "./members.ts";
import type { Probe } from "./probe.ts";
import { checkNewHost } from "./software.ts";
import { candidateOf, isHolder, type Survey, type SurveyedHost } from "./survey.ts";

export interface Arrival extends Target {
  readonly action: Action;
}

export async function decideArrivals(found: Survey, findings: Findings) {
  const { running } = found;
  const decision = decideMembership(
    found.hosts.map((host) => ({
      ...candidateOf(host),
      registered: host.state && nodeOf(running, host)?.status?.nodeInfo?.machineID === host.state.machineId,
    })),
    found.settings,
  );
  findings.add(decision.problems);
  const targets: Arrival[] = [];
  for (const host of found.hosts) {
    const { name, settings, state } = host;
    if (state?.begun.includes("restore"))
      findings.refuse([name], "is in the middle of a restore", "Run restore again.");
    const action = decision.actions.get(name);
    if (!action || !state) continue;
    if (action !== "none") checkNewHost(host, found, findings);
    if (!settings) continue;
    const node = action === "none" ? nodeOf(running, host) : undefined;
    const own = await findings.attempt([name], () => ownAddress({ ...host, settings, state }, found, node));
    if (own) targets.push({ ...host, settings, state, action, own });
  }
  return { targets, caHash: decision.caHash, knowsCa: !!decision.caHash || decision.problems.length === 0 };
}

export function checkIdentities(
  { hosts, running }: Survey,
  targets: readonly Arrival[],
  findings: Findings,
): void {
  const addressByHost = new Map(targets.map(({ name, own }) => [name, own.address]));
  const identityOf = ({ name, settings }: SurveyedHost, state: HostState) => ({
    name,
    state,
    nodeName: settings?.node_name,
    address: addressByHost.get(name),
  });
  findings.add(duplicateProblems(hosts.flatMap((host) => (host.state ? identityOf(host, host.state) : []))));
  for (const host of targets) {
    findings.add(nodeClashes(identityOf(host, host.state), host.action === "none", running?.nodes ?? []));
  }
}

export function checkPodNetwork(
  found: Survey,
  settings: ClusterSettings,
  targets: readonly Arrival[],
  findings: Findings,
) {
  const arriving = targets.filter(({ action }) => action !== "none");
  const usesNodeRanges = ["builtin", "flannel", "cilium"].includes(settings.pod_network);
  if (!usesNodeRanges || arriving.length === 0) return;
  const addressByNode = new Map<string, string>();
  for (const node of found.running?.nodes ?? []) {
    const address = addressOf(node);
    if (address) addressByNode.set(node.metadata.name, address);
  }
  for (const { settings, own } of targets) addressByNode.set(settings.node_name, own.address);
  if (settings.pod_network === "builtin") findings.add(subnetProblems(arriving, addressByNode));
  findings.add(capacityProblems(settings, addressByNode.size));
}

/** Taking an address that another machine uses would cut that machine off. */
export async function checkVip(
  found: Survey,
  vip: string,
  targets: readonly Target[],
  probe: Probe,
  findings: Findings,
) {
  findings.add(vipProblems(vip, targets));
  const asker = targets.find(({ controlPlane }) => controlPlane);
  const isKnown =
    vip === found.running?.applied?.control_plane_vip ||
    found.hosts.some(({ state }) => state?.addresses.some(({ address }) => address === vip));
  if (!vip || !asker || isKnown || !(await probe.isAddressTaken(asker.name, vip, asker.own.device))) return;
  findings.refuse([], `Another machine answers at control_plane_vip ${vip}`, "Choose a free address.");
}

/** Several control planes behind one of their own addresses would only seem to be highly available. */
export function checkSharedEndpoint(
  found: Survey,
  settings: ClusterSettings,
  endpoint: string,
  findings: Findings,
) {
  const owner = found.hosts.find(({ state }) =>
    state?.addresses.some(({ address }) => address === hostOf(endpoint)),
  );
  const isStored = !found.running || found.running.configurations.cluster.controlPlaneEndpoint !== undefined;
  if (isStored && (endpointOf(settings) || !owner)) return;
  findings.refuse(
    [],
    "More than one control plane needs an endpoint that they share",
    `Set control_plane_vip or control_plane_endpoint${found.running ? ", and run reconfigure first" : ""}.`,
  );
}

/** The etcd members that joining control planes left behind: from before a wipe, or from a join that was cut short. */
export function staleMembers(found: Survey, joining: readonly Arrival[], findings: Findings): Member[] {
  let members = found.running?.members ?? [];
  const stale: Member[] = [];
  for (const { name, settings, own, state } of joining) {
    const member = memberOf(members, { name: settings.node_name, address: own.address });
    if (!member) continue;
    const isAnothers = member.healthy && !(state.kubeadm.unfinished && member.address === own.address);
    findings.refuse(
      [name],
      isAnothers
        ? `etcd has a live member ${member.name} at ${member.address}`
        : removalRefusal(members, member),
    );
    members = without(members, member);
    stale.push(member);
  }
  if (joining.length > 0 && found.hosts.some(isHolder)) checkMajority(found, findings);
  const refusal = joining.length > 0 ? perfectHealthRefusal(members) : undefined;
  findings.refuse(
    namesOf(joining),
    refusal && `cannot join yet: ${refusal}`,
    "Mend that node, or run delete_node on it.",
  );
  return stale;
}
