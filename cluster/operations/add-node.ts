import { KeelsonError } from "../../engine/errors.ts";
import { isReady, nodePatch } from "../api/nodes.ts";
import { recordOf } from "../api/record.ts";
import { openSupply } from "../artifacts/supply.ts";
import {
  CONTROL_PLANE_PORTS,
  endpointOf,
  initDocuments,
  joinDocuments,
  newConfigurations,
  withPort,
} from "../config/kubeadm.ts";
import { STATIC_PODS } from "../host/static-pods.ts";
import { networkForAddNode } from "../networks/plan.ts";
import type { HostPlan, Installation } from "../plan.ts";
import {
  checkIdentities,
  checkPodNetwork,
  checkSharedEndpoint,
  checkVip,
  decideArrivals,
  staleMembers,
  type Arrival,
} from "../preflight/arrivals.ts";
import { apiServerEdits, desiredOf } from "../preflight/drift.ts";
import { checkKubeconfig } from "../preflight/kubeconfig.ts";
import { checkInspected, inTurn, namesOf, nodeOf, refOf, requireRunning } from "../preflight/members.ts";
import { metadataOf, newSoftwareOf, registrationOf, type Blueprint } from "../preflight/software.ts";
import { isHolder, type Survey } from "../preflight/survey.ts";
import type { Findings } from "../problems.ts";
import { mayCreate } from "../rules/membership.ts";
import { appliedOf, contradictions } from "../rules/running.ts";
import { kubeletRefusal } from "../rules/skew.ts";
import type { Operation } from "./operation.ts";

/** kubeadm's checks that trip over what its own unfinished init has started. */
const RESUMED_INIT_CHECKS = [
  ...CONTROL_PLANE_PORTS.map((port) => `Port-${port}`),
  ...STATIC_PODS.map((name) => `FileAvailable--etc-kubernetes-manifests-${name}.yaml`),
  "DirAvailable--var-lib-etcd",
];

function installationOf(
  host: Arrival,
  blueprint: Blueprint,
  endpoint: string,
  findings: Findings,
): Installation {
  const { settings, version, release, configurations } = blueprint;
  const software = newSoftwareOf(host, blueprint, findings);
  const identity = `${host.settings.node_name} at ${host.own.address}, with ${settings.pod_subnet} and ${settings.service_subnet} on ${version}`;
  const { unfinished, hasEtcdData } = host.state.kubeadm;
  const node = registrationOf(host, release);
  if (host.action === "join") {
    return { ...software, identity, kubeadm_documents: joinDocuments(endpoint, node, host.controlPlane) };
  }
  if (unfinished && hasEtcdData && unfinished.identity !== identity) {
    throw new KeelsonError(`its unfinished init began as ${unfinished.identity}, not ${identity}`, {
      hint: "Restore those settings, or run reset on the host to start afresh.",
    });
  }
  const ignoredChecks = [...(node.ignoredChecks ?? []), ...(unfinished ? RESUMED_INIT_CHECKS : [])];
  return {
    ...software,
    identity,
    kubeadm_documents: initDocuments(configurations, { ...node, ignoredChecks }),
  };
}

/** A member needs nothing if its Node is as wanted and no earlier run was cut short there. */
function isSettled(host: Arrival, { running }: Survey, blueprint: Blueprint): boolean {
  const node = nodeOf(running, host);
  const isUp = node && (isReady(node) || blueprint.settings.pod_network === "none");
  return (
    !!isUp && !nodePatch(node, metadataOf(host, blueprint.release)) && !running?.hasToken(node.metadata.name)
  );
}

function stepsOf(
  targets: readonly Arrival[],
  hosts: Record<string, HostPlan>,
  stale: readonly { name: string }[],
  networkStep?: string,
) {
  const those = (test: (host: Arrival) => boolean, step: (hosts: Arrival[]) => string) => {
    const chosen = targets.filter(test);
    return chosen.length > 0 ? [step(chosen)] : [];
  };
  const listed = (chosen: Arrival[]) => namesOf(chosen).join(", ");
  return [
    ...those(
      ({ action }) => action !== "none",
      (all) => `${listed(all)}: install the software`,
    ),
    ...those(
      ({ action }) => action === "init",
      (one) => `${listed(one)}: create the cluster`,
    ),
    ...(networkStep ? [networkStep] : []),
    ...stale.map(({ name }) => `remove the stale etcd member ${name}`),
    ...those(
      (host) => host.action === "join" && host.controlPlane,
      (all) => `${inTurn(all)}: join as control planes`,
    ),
    ...those(
      (host) => host.action === "join" && !host.controlPlane,
      (all) => `${listed(all)}: join as workers`,
    ),
    ...those(
      (host) => host.action === "none" && !hosts[host.name]?.settled,
      (all) => `${listed(all)}: label, taint and wait for the Node`,
    ),
  ];
}

function checkAgainstRunning(
  { running, settings, folder }: Survey,
  targets: readonly Arrival[],
  findings: Findings,
) {
  if (!running || !settings) return;
  findings.add(contradictions(settings, running));
  const drifted = Object.values(desiredOf(running, settings, folder).changes).flat();
  if (drifted.length > 0)
    findings.warn([], `The cluster's ${drifted.join(", ")} differs from the inventory's`, "Run reconfigure.");
  const apiServers = running.pods.flatMap(
    ({ component, version }) => (component === "kube-apiserver" && version) || [],
  );
  const arriving = namesOf(targets.filter(({ action }) => action !== "none"));
  if (arriving.length > 0)
    findings.refuse(arriving, kubeletRefusal(running.version, apiServers), "Finish the upgrade first.");
}

export const addNode: Operation = {
  name: "add_node",
  needsApi: true,
  locks: (host) => !isHolder(host),
  async plan(found, findings, probe) {
    const { settings, running } = found;
    checkInspected(found, findings);
    if (found.apiFailures.length > 0) requireRunning(found, findings);
    const { targets, caHash, knowsCa } = await decideArrivals(found, findings);
    checkIdentities(found, targets, findings);
    checkAgainstRunning(found, targets, findings);
    const joiningControlPlanes = targets.filter(
      ({ controlPlane, action }) => controlPlane && action === "join",
    );
    const stale = staleMembers(found, joiningControlPlanes, findings);
    if (!settings) return undefined;

    const initialiser = targets.find(({ action }) => action === "init");
    const endpoint = withPort(running?.endpoint ?? endpointOf(settings) ?? initialiser?.own.address ?? "");
    checkPodNetwork(found, settings, targets, findings);
    await checkVip(found, settings.control_plane_vip, targets, probe, findings);
    if (joiningControlPlanes.length > 0) checkSharedEndpoint(found, settings, endpoint, findings);
    if (joiningControlPlanes.length > 0) {
      const edits = await findings.attempt([], () => apiServerEdits(found, probe));
      findings.refuse(
        namesOf(joiningControlPlanes),
        edits && `would lack ${edits}`,
        "Put that in the inventory, and run reconfigure first.",
      );
    }
    if (knowsCa) await checkKubeconfig(found, caHash, findings);
    const version = settings.kube_version;
    if (!version) {
      if (found.apiFailures.length === 0 && mayCreate(settings))
        findings.refuse([], "A new cluster needs kube_version");
      return undefined;
    }
    const supply = await findings.attempt([], () => openSupply(settings, version, found.folder));
    if (!supply) return undefined;

    const configurations = running?.configurations ?? newConfigurations(settings, version, endpoint);
    const blueprint = { ...supply, settings, configurations };
    const via = running?.via ?? namesOf(initialiser ? [initialiser] : []);
    const hosts: Record<string, HostPlan> = {};
    for (const host of targets) {
      const { name, action, own, state } = host;
      const install =
        action === "none"
          ? undefined
          : await findings.attempt([name], () => installationOf(host, blueprint, endpoint, findings));
      hosts[name] = {
        pending: action !== "none" || state.begun.includes("add_node"),
        action,
        install,
        node: refOf(host, via, own.address),
        // Without a pod network, no Node can become Ready.
        ready: settings.pod_network !== "none",
        metadata: metadataOf(host, supply.release),
        settled: action === "none" && isSettled(host, found, blueprint),
        abandons_join: host.controlPlane && action === "join" && state.kubeadm.unfinished !== undefined,
      };
    }
    const arriving = targets.filter(({ action }) => action !== "none");
    const network = await networkForAddNode(found, { settings, supply, via, arriving }, findings);
    const applied = { ...appliedOf(settings), manifests_sha256: network?.manifests_sha256 };
    const isNew = !running || running.isBeingCreated;
    return {
      cluster: {
        via,
        exists: running !== undefined,
        pod_subnet: settings.pod_subnet,
        builtin_network: settings.pod_network === "builtin",
        corefile: settings.coredns_corefile ?? null,
        network: network?.network ?? null,
        record: isNew ? recordOf(applied) : null,
        stale_members: stale.map(({ name, address }) => ({ name, address, control_plane: true, via })),
      },
      hosts,
      files: network?.fetched,
      headline: `Kubernetes ${version} at ${endpoint}; ${targets.filter(({ action }) => action === "none").length} already in the cluster`,
      steps: stepsOf(targets, hosts, stale, network?.description),
    };
  },
};
