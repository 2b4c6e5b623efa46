import { addressOf, isControlPlane, isReady } from "../api/nodes.ts";
import { hostOf } from "../config/kubeadm.ts";
import { holdsVip } from "../config/vip.ts";
import type { HostPlan } from "../plan.ts";
import { checkCleanable, cleaningOf, needsCleaning } from "../preflight/cleaning.ts";
import { checkDrains } from "../preflight/drains.ts";
import { checkMajority, checkName, namesOf, nodeOf, refOf, requireRunning } from "../preflight/members.ts";
import type { Probe } from "../preflight/probe.ts";
import { onEach, type Running, type SurveyedHost } from "../preflight/survey.ts";
import type { Findings } from "../problems.ts";
import { memberOf, quorumRefusal, removalRefusal, without } from "../rules/etcd.ts";
import { nodeClashes } from "../rules/identity.ts";
import { OTHER_CLUSTER } from "../rules/membership.ts";
import { always, type Operation } from "./operation.ts";

/** A member that never started has no name, and its host may have neither a Node nor a manifest to give its address. */
function likelyAddress({ state, settings, connectedAs }: SurveyedHost, { members }: Running): string {
  const held = state?.addresses.find((own) => members.some(({ address }) => address === own.address));
  return state?.localApi?.address ?? held?.address ?? settings?.node_address ?? connectedAs;
}

/** All that the cluster and the host still have of one node. */
async function tracesOf(host: SurveyedHost, running: Running, probe: Probe) {
  const node = nodeOf(running, host);
  const ref = refOf(host, []);
  const address = (node && addressOf(node)) ?? likelyAddress(host, running);
  const member = memberOf(running.members, { name: ref.name, address });
  // A host that has just died still looks Ready, and a drain would wait for ever for its pods to end.
  const drains =
    !!node && isReady(node) && (!!host.state || (await probe.kubeletAnswers(running.via, ref.name)));
  return { ...host, node, address, member, drains };
}

type Leaver = Awaited<ReturnType<typeof tracesOf>>;

/** The Node that goes has to be this host's, and the host this cluster's. */
function checkIdentity(leaver: Leaver, running: Running, findings: Findings) {
  const { name, state, node, member, settings, address } = leaver;
  if (state?.kubeadm.caHash && state.kubeadm.caHash !== running.caHash) {
    findings.refuse([name], OTHER_CLUSTER.message, OTHER_CLUSTER.hint);
  } else if (state) {
    const held = state.addresses.find((own) => own.address === address)?.address;
    findings.add(
      nodeClashes({ name, state, nodeName: settings?.node_name, address: held }, true, running.nodes),
    );
  }
  if (!leaver.controlPlane && (member || (node && isControlPlane(node)))) {
    findings.refuse([name], "is a control plane, but is not in control_plane");
  }
  if (address === hostOf(running.endpoint)) {
    const hint = "Set control_plane_vip or control_plane_endpoint, and run reconfigure first.";
    findings.refuse([name], `every node reaches the API at its address ${address}`, hint);
  }
}

/** Plays the removals through in the order in which they will happen. */
function checkQuorum(leavers: readonly Leaver[], running: Running, findings: Findings) {
  let { members } = running;
  findings.refuse([], quorumRefusal(members));
  for (const { name, member } of leavers) {
    if (!member) continue;
    findings.refuse(
      [name],
      removalRefusal(members, member),
      "Delete or mend the unhealthy control planes first.",
    );
    members = without(members, member);
  }
}

export const deleteNode: Operation = {
  name: "delete_node",
  needsApi: true,
  locks: always,
  async plan(found, findings, probe) {
    if (!probe.hasLimit) {
      findings.refuse(
        [],
        "delete_node needs a limit",
        "Name the hosts, as in -l node3. To remove the whole cluster, run reset.",
      );
      return undefined;
    }
    const { settings } = found;
    const running = requireRunning(found, findings);
    if (!running || !settings) return undefined;
    checkName(found, findings);

    const targeted = await onEach(
      found.hosts.filter((host) => host.targeted),
      (host) => tracesOf(host, running, probe),
    );
    const via = running.via.filter((name) => !namesOf(targeted).includes(name));
    if (via.length === 0) {
      findings.refuse(
        running.via,
        "no reachable control plane would be left",
        "To remove the whole cluster, run reset.",
      );
      return undefined;
    }
    const leavers = targeted
      .filter(
        (host) =>
          host.node || host.member || needsCleaning(host, settings) || host.failure?.unreachable === false,
      )
      .toSorted((a, b) => Number(a.controlPlane) - Number(b.controlPlane));
    checkCleanable(leavers, settings, findings);
    for (const leaver of leavers) checkIdentity(leaver, running, findings);
    checkQuorum(leavers, running, findings);
    // A learner has no vote, so its dead host is not missed.
    const lostLearners = namesOf(leavers.filter(({ member, state }) => member?.learner && !state));
    const voters = found.hosts.filter(({ name }) => !lostLearners.includes(name));
    if (leavers.some(({ member }) => member)) checkMajority({ ...found, hosts: voters }, findings);
    // A dead host's pods are lost already.
    const atStake = leavers.filter(({ node, drains, state }) => drains || (node && state?.kubeadm.caHash));
    const nodes = running.nodes.filter((node) => !leavers.some((leaver) => leaver.node === node));
    await checkDrains(atStake, { running: { ...running, nodes }, settings }, probe, findings);

    const planOf = (host: Leaver): HostPlan => ({
      pending: true,
      node: refOf(host, via, host.address),
      drains: host.drains,
      has_vip: holdsVip(host.state),
    });
    const stepOf = ({ name, drains, member, node, state }: Leaver) =>
      `${name}: ${[drains && "drain", member && "leave etcd", state ? cleaningOf(settings) : "leave the host as it is", node && "delete the Node"].filter(Boolean).join(", ")}`;
    const names = namesOf(leavers).join(", ");
    return {
      hosts: Object.fromEntries(leavers.map((host) => [host.name, planOf(host)])),
      headline: names
        ? `Remove ${names} from the cluster at ${running.endpoint}`
        : "The cluster has none of these hosts",
      steps: leavers.map(stepOf),
      question: names ? `Remove ${names} for good?` : undefined,
    };
  },
};
