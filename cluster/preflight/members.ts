// The checks that every operation on a running cluster shares.
import { addressOf, isReady, type KubeNode } from "../api/nodes.ts";
import { textAt } from "../config/overrides.ts";
import { holdsVip } from "../config/vip.ts";
import type { HostState, InterfaceAddress } from "../host/state.ts";
import type { NodeRef } from "../plan.ts";
import type { Findings } from "../problems.ts";
import { quorumOf } from "../rules/etcd.ts";
import { duplicateProblems, nodeClashes } from "../rules/identity.ts";
import { caProblems, isBare, OTHER_CLUSTER } from "../rules/membership.ts";
import { chooseAddress } from "../rules/network.ts";
import { wrongName } from "../rules/running.ts";
import type { NamedSettings } from "../rules/settings.ts";
import type { ClusterSettings } from "../settings.ts";
import { candidateOf, isHolder, type Running, type Survey, type SurveyedHost } from "./survey.ts";

/** A targeted host about which enough is known to plan for it. */
export interface Target extends SurveyedHost {
  readonly settings: NamedSettings;
  readonly state: HostState;
  readonly own: InterfaceAddress;
}

export interface Member extends Target {
  readonly node: KubeNode;
}

export const namesOf = (hosts: readonly { readonly name: string }[]): string[] =>
  hosts.map(({ name }) => name);

export const nodeOf = (running: Running | undefined, { settings }: SurveyedHost): KubeNode | undefined =>
  running?.nodes.find(({ metadata }) => metadata.name === settings?.node_name);

/** A node is asked about itself only when no other control plane will answer. */
export const refOf = (host: SurveyedHost, via: readonly string[], address?: string): NodeRef => ({
  name: host.settings?.node_name ?? host.name,
  address,
  control_plane: host.controlPlane,
  via: via.toSorted((a, b) => Number(a === host.name) - Number(b === host.name)),
});

/** What every operation's plan has for a member. A Node that was not Ready before need not be afterwards. */
export const memberPlan = (member: Member, { via }: Running) => ({
  pending: true,
  node: refOf(member, via, member.own.address),
  ready: isReady(member.node),
});

/** A host that cannot be inspected stops the run, unless it is a control plane outside the limit and others answer. */
export function checkInspected({ hosts, running }: Survey, findings: Findings): void {
  for (const { name, targeted, failure } of hosts) {
    if (!failure) continue;
    const hint = [failure.hint, running && `To go ahead without it, add -l '!${name}'.`]
      .filter(Boolean)
      .join(" ");
    if (running && !targeted) findings.warnings.push(failure);
    else findings.refuse([name], failure.message, hint);
  }
}

/** Two runs can then never both hold the lock. */
export function checkMajority({ hosts }: Survey, findings: Findings): void {
  const controlPlanes = hosts.filter(({ controlPlane }) => controlPlane);
  const unknown = controlPlanes.filter(({ state }) => !state);
  if (controlPlanes.length - unknown.length >= quorumOf(controlPlanes.length)) return;
  const hint = "If a host has been deleted, take it out of the inventory.";
  findings.refuse(
    namesOf(unknown),
    "a change to the control plane needs most of its hosts to be reachable",
    hint,
  );
}

export function checkOneCluster({ hosts, settings }: Survey, findings: Findings): void {
  findings.add(caProblems(hosts.map(candidateOf), settings ?? {}));
}

/** Refuses a cluster that is not the one named. With no API to ask and no CA to go by, admin.conf has the name. */
export function checkName({ hosts, running, settings, given }: Survey, findings: Findings): void {
  if (!settings || [...given.values()].every(({ cluster_name }) => !cluster_name)) return;
  const witness = settings.cluster_ca_hash === undefined ? hosts.find(isHolder) : undefined;
  const actual = running
    ? textAt(running.configurations.cluster, "clusterName")
    : witness?.state?.clusterName;
  if (actual !== undefined && actual !== settings.cluster_name)
    findings.add([wrongName(settings.cluster_name, actual)]);
}

/** The running cluster, or nothing and a problem. */
export function requireRunning(found: Survey, findings: Findings): Running | undefined {
  const { running, apiFailures, hosts } = found;
  checkOneCluster(found, findings);
  if (running) return running;
  const hasExpired = hosts.some(({ state }) =>
    state?.certificates.some(({ expires }) => new Date(expires) < new Date()),
  );
  findings.add(apiFailures);
  if (hasExpired) findings.refuse([], "Certificates have expired", "Run renew_certs.");
  else if (apiFailures.length === 0)
    findings.refuse([], "No reachable host in control_plane holds a cluster");
  return undefined;
}

export function ownAddress(
  host: SurveyedHost & Pick<Target, "settings" | "state">,
  found: Survey,
  node?: KubeNode,
) {
  const preferred = [node && addressOf(node), host.state.localApi?.address, host.connectedAs];
  return chooseAddress(
    host.state,
    host.settings,
    preferred,
    holdsVip(host.state) ? found.settings?.control_plane_vip : undefined,
  );
}

function asMember(host: SurveyedHost, found: Survey, running: Running, findings: Findings) {
  const { name, state, settings } = host;
  if (!state || !settings) return undefined;
  const { kubeadm } = state;
  const node = nodeOf(running, host);
  if (isBare(kubeadm) || kubeadm.unfinished) {
    findings.warn([name], "is not a member of the cluster, and is left out", "Run add_node on it.");
  } else if (kubeadm.caHash !== running.caHash)
    findings.refuse([name], OTHER_CLUSTER.message, OTHER_CLUSTER.hint);
  else if (kubeadm.isControlPlane !== host.controlPlane) {
    findings.refuse(
      [name],
      `is ${host.controlPlane ? "" : "not "}in control_plane, which does not match what it runs`,
    );
  } else {
    const own = ownAddress({ ...host, state, settings }, found, node);
    const clashes = [
      ...nodeClashes(
        { name, state, nodeName: settings.node_name, address: own.address },
        true,
        running.nodes,
      ),
    ];
    findings.add(clashes);
    if (node) return { ...host, state, settings, own, node };
    if (clashes.length === 0)
      findings.refuse([name], `has no Node ${settings.node_name}`, "Restart its kubelet, or reset it.");
  }
  return undefined;
}

/** The running cluster, its settings and its targeted members, control planes first; or nothing and a problem. */
export async function requireMembers(found: Survey, findings: Findings) {
  checkInspected(found, findings);
  const running = requireRunning(found, findings);
  const { settings, hosts } = found;
  if (!running || !settings) return undefined;
  findings.add(duplicateProblems(hosts.flatMap(({ name, state }) => (state ? { name, state } : []))));
  const members: Member[] = [];
  for (const host of hosts.filter(({ targeted }) => targeted)) {
    const member = await findings.attempt([host.name], () => asMember(host, found, running, findings));
    if (member) members.push(member);
  }
  if (members.some(({ controlPlane }) => controlPlane)) checkMajority(found, findings);
  return { running, settings, members };
}

/** "node2, node3 (one at a time)". */
export function inTurn(hosts: readonly { readonly name: string }[], window = "1"): string {
  const pace = window === "1" ? "one" : window;
  return `${namesOf(hosts).join(", ")}${hosts.length > 1 ? ` (${pace} at a time)` : ""}`;
}

/** A step for the control planes and one for the workers, where there are any. */
export function rollingSteps(
  what: string,
  hosts: readonly SurveyedHost[],
  { worker_window }: ClusterSettings,
): string[] {
  const [controlPlanes, workers] = [true, false].map((role) =>
    hosts.filter((host) => host.controlPlane === role),
  );
  return [
    ...(controlPlanes?.length ? [`${inTurn(controlPlanes)}: ${what}`] : []),
    ...(workers?.length ? [`${inTurn(workers, worker_window)}: ${what}`] : []),
  ];
}
