import { isControlPlane } from "../api/nodes.ts";
import { defaultKubeconfigPath } from "../local-files.ts";
import { needsCleaning, cleaningOf, checkCleanable } from "../preflight/cleaning.ts";
import { kubeconfigPathOf } from "../preflight/kubeconfig.ts";
import { checkName, checkOneCluster, namesOf, nodeOf, refOf } from "../preflight/members.ts";
import type { Probe } from "../preflight/probe.ts";
import { isHolder, onEach, type Survey, type SurveyedHost } from "../preflight/survey.ts";
import type { Findings } from "../problems.ts";
import { memberOf } from "../rules/etcd.ts";
import { OTHER_CLUSTER } from "../rules/membership.ts";
import { always, type Operation } from "./operation.ts";

/** Whether a control plane may outlive the run. Unknown is not absent. */
function staysUp({ hosts, running }: Survey): boolean {
  const doomed = new Set(hosts.flatMap(({ targeted, settings }) => (targeted && settings?.node_name) || []));
  return (
    hosts.some((host) => host.controlPlane && !host.targeted && (!host.state || isHolder(host))) ||
    (running?.nodes ?? []).some(
      (node) =>
        isControlPlane(node) &&
        !doomed.has(node.metadata.name) &&
        running?.members.some((member) => member.name === node.metadata.name && member.healthy),
    )
  );
}

async function checkNotInUse(
  host: SurveyedHost,
  found: Survey,
  caHash: string | undefined,
  probe: Probe,
  findings: Findings,
) {
  const { running, settings } = found;
  const { name, state } = host;
  const own = state?.kubeadm.caHash;
  if (!state || !own) return;
  // With cluster_ca_hash, checkOneCluster has compared every host.
  if (settings?.cluster_ca_hash === undefined && caHash !== undefined && own !== caHash)
    return findings.refuse([name], OTHER_CLUSTER.message, OTHER_CLUSTER.hint);

  if (state.kubeadm.isControlPlane && !host.controlPlane) {
    return findings.refuse([name], "is a control plane, but is not in control_plane");
  }
  if (settings?.cluster_is_ending) return;

  const ref = refOf(host, [], state.localApi?.address);
  const isListed = running?.nodes.some((node) => node.status?.nodeInfo?.machineID === state.machineId);
  const isMember = running
    ? !!(isListed || nodeOf(running, host) || memberOf(running.members, ref))
    : !state.begun.includes("reset");
  // With no control plane to compare with, the host's own credentials say whether its cluster lives on.
  const isOrphan = caHash === undefined && state.kubeadm.unfinished?.operation !== "init";
  if (staysUp(found) ? isMember : isOrphan && (await probe.clusterAnswers(name))) {
    const message =
      running || !staysUp(found)
        ? "is a member of a cluster that stays up"
        : "may be a member of a cluster whose control plane does not answer";
    findings.refuse([name], message, "Run delete_node on it, or reset every control plane too.");
  }
}

export const reset: Operation = {
  name: "reset",
  needsApi: false,
  locks: always,
  async plan(found, findings, probe) {
    const { settings, hosts } = found;
    if (!settings) return undefined;
    checkOneCluster(found, findings);
    checkName(found, findings);
    const targeted = hosts.filter((host) => host.targeted);
    checkCleanable(targeted, settings, findings);
    const caHash = hosts.find(isHolder)?.state?.kubeadm.caHash;
    await onEach(targeted, (host) => checkNotInUse(host, found, caHash, probe, findings));

    const dirty = targeted.filter((host) => needsCleaning(host, settings));
    const endsCluster = dirty.some(isHolder) && !staysUp(found);
    const spared = (found.running?.nodes ?? []).filter(
      (node) => !targeted.some((host) => nodeOf(found.running, host) === node),
    );
    if (endsCluster && spared.length > 0) {
      findings.warn(
        [],
        `${spared.map(({ metadata }) => metadata.name).join(", ")} will be left without a control plane`,
      );
    }
    const names = namesOf(dirty).join(", ");
    const steps = [false, true].flatMap((role) => {
      const group = namesOf(dirty.filter(({ controlPlane }) => controlPlane === role));
      return group.length > 0 ? `${group.join(", ")}: ${cleaningOf(settings)}` : [];
    });
    const kubeconfig =
      endsCluster && caHash
        ? (kubeconfigPathOf(found) ?? defaultKubeconfigPath(settings.cluster_name, caHash))
        : null;
    return {
      cluster: { kubeconfig_path: kubeconfig, ca_hash: caHash ?? null },
      hosts: Object.fromEntries(dirty.map(({ name }) => [name, { pending: true }])),
      headline: endsCluster
        ? "Destroy the cluster, with all that etcd holds"
        : names
          ? `Clean ${names}${settings.cluster_is_ending ? ", as the cluster is ending" : ""}`
          : "These hosts are clean",
      steps,
      question: endsCluster ? "Destroy the cluster?" : names ? `Reset ${names}?` : undefined,
    };
  },
};
