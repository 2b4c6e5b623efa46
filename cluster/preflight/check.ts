import { addressOf } from "../api/nodes.ts";
import { ownerOf } from "../config/kubeconfig.ts";
import type { HostState, InterfaceAddress } from "../host/state.ts";
import type { Action } from "../plan.ts";
import { problemOf, type Problem } from "../problems.ts";
import { clockProblems, compatibilityProblems, fitnessProblems } from "../rules/host.ts";
import { duplicateProblems, nodeClashes } from "../rules/identity.ts";
import { decideMembership } from "../rules/membership.ts";
import { capacityProblems, chooseAddress, overlapProblems, subnetProblems } from "../rules/network.ts";
import { contradictions } from "../rules/running.ts";
import type { NamedSettings } from "../rules/settings.ts";
import type { Survey, SurveyedHost } from "./survey.ts";

/** A targeted host about which enough is known to plan for it. */
export interface Target extends SurveyedHost {
  readonly settings: NamedSettings;
  readonly state: HostState;
  readonly action: Action;
  readonly own: InterfaceAddress;
}

export const nodeOf = ({ running }: Survey, { settings }: SurveyedHost) =>
  running?.nodes.find(({ metadata }) => metadata.name === settings?.node_name);

function* newHostProblems(found: Survey, host: SurveyedHost, state: HostState): Generator<Problem> {
  const { settings, release, running, hosts } = found;
  const newHost = { ...host, state, ignoredChecks: host.settings?.kubeadm_ignore_preflight_errors ?? [] };
  const controlPlane = hosts.find(({ name, controlPlane }) =>
    running ? name === running.coordinator : controlPlane,
  );
  yield* fitnessProblems(newHost);
  if (controlPlane?.state) yield* clockProblems(newHost, controlPlane.state);
  if (settings) yield* overlapProblems(host.name, state, settings);
  if (settings && release) yield* compatibilityProblems(newHost, settings, release);
}

function* sharedProblems(found: Survey, targets: readonly Target[]): Generator<Problem> {
  const { hosts, settings, running } = found;
  const nodes = running?.nodes ?? [];
  const addressByHost = new Map(targets.map(({ name, own }) => [name, own.address]));
  const identityOf = ({ name, settings }: SurveyedHost, state: HostState) => ({
    name,
    state,
    nodeName: settings?.node_name,
    address: addressByHost.get(name),
  });
  yield* duplicateProblems(hosts.flatMap((host) => (host.state ? identityOf(host, host.state) : [])));
  for (const host of targets) yield* nodeClashes(identityOf(host, host.state), host.action === "none", nodes);
  if (!settings) return;

  if (running) yield* contradictions(settings, running);
  if (settings.pod_network !== "builtin") return;
  const addressByNode = new Map<string, string>();
  for (const node of nodes) {
    const address = addressOf(node);
    if (address) addressByNode.set(node.metadata.name, address);
  }
  for (const { settings, own } of targets) addressByNode.set(settings.node_name, own.address);
  const arriving = targets.filter(({ action }) => action !== "none");
  yield* subnetProblems(arriving, addressByNode);
  if (arriving.length > 0) yield* capacityProblems(settings, addressByNode.size);
}

/** Applies every rule that the survey has the facts for, so that one problem hides as few others as it can. */
export function check(found: Survey): { targets: Target[]; problems: Problem[] } {
  const decision = decideMembership(
    found.hosts.map((host) => ({
      ...host,
      kubeadm: host.state?.kubeadm,
      registered: host.state && nodeOf(found, host)?.status?.nodeInfo?.machineID === host.state.machineId,
    })),
  );
  const problems = [...found.problems, ...decision.problems];
  const targets: Target[] = [];
  for (const host of found.hosts) {
    const { name, settings, state } = host;
    const action = decision.actions.get(name);
    if (!action || !state) continue;
    if (action !== "none") problems.push(...newHostProblems(found, host, state));
    if (!settings) continue;

    const node = action === "none" ? nodeOf(found, host) : undefined;
    try {
      const own = chooseAddress(state, settings, [node && addressOf(node), host.connectedAs]);
      targets.push({ ...host, settings, state, action, own });
    } catch (error) {
      problems.push(problemOf(error, [name]));
    }
  }
  problems.push(...sharedProblems(found, targets));

  const { kubeconfig } = found;
  const knowsCa = decision.caHash !== undefined || decision.problems.length === 0;
  if (kubeconfig && knowsCa && ownerOf(kubeconfig.text, decision.caHash) === "foreign") {
    const message = `${kubeconfig.path} exists and is not this cluster's kubeconfig`;
    problems.push({ hosts: [], message, hint: "Move it away, or choose another kubeconfig_path." });
  }
  return { targets, problems };
}
