import { isDeepStrictEqual } from "node:util";
import type { ValueMap } from "../../engine/values.ts";
import { CONFIG_MAPS } from "../api/cluster.ts";
import { hostOf } from "../config/kubeadm.ts";
import { refusesSwap } from "../config/kubelet.ts";
import { proxyEnvironment } from "../config/proxy.ts";
import { networkForReconfigure } from "../networks/plan.ts";
import type { HostPlan } from "../plan.ts";
import { checkVip } from "../preflight/arrivals.ts";
import {
  desiredOf,
  documentsOf,
  driftOf,
  etcdChangeRefusal,
  handEdits,
  kubeletVersionOf,
  labelDriftOf,
  type Desired,
} from "../preflight/drift.ts";
import { checkKubeconfig } from "../preflight/kubeconfig.ts";
import { memberPlan, namesOf, requireMembers, type Member } from "../preflight/members.ts";
import type { Probe } from "../preflight/probe.ts";
import { metadataOf } from "../preflight/software.ts";
import { onEach, type Running, type Survey } from "../preflight/survey.ts";
import type { Findings } from "../problems.ts";
import { disruptionRefusal } from "../rules/health.ts";
import { kubeletArgsProblems, packagesFor, unheededSettings } from "../rules/host.ts";
import { contradictions } from "../rules/running.ts";
import { always, type Operation } from "./operation.ts";

const CHANGEABLE = [
  "kube_version",
  "control_plane_endpoint",
  "control_plane_vip",
  "control_plane_vip_router_id",
];

function checkClusterChanges(found: Survey, running: Running, desired: Desired, findings: Findings) {
  const { settings, applied, changes } = desired;
  findings.add(contradictions(settings, running, CHANGEABLE));
  if (changes.cluster.includes("networking.dnsDomain"))
    findings.refuse([], "networking.dnsDomain cannot change on a running cluster");
  if (running.pods.some(({ component, version }) => component !== "etcd" && version !== running.version)) {
    findings.refuse([], "An upgrade of the control plane is under way", "Finish it first.");
  }
  const vipOf = (of: typeof running.applied) => [
    of?.control_plane_vip ?? "",
    of?.control_plane_vip_router_id,
  ];
  const vipChanges = !isDeepStrictEqual(vipOf(running.applied), vipOf(applied));
  if (vipChanges && running.applied?.control_plane_vip === hostOf(running.endpoint)) {
    findings.refuse(
      [],
      `The nodes reach the API at the virtual IP ${running.endpoint}, so it cannot change`,
      "First move them with control_plane_endpoint.",
    );
  }
  const leftOut = found.hosts.filter(
    ({ controlPlane, targeted, state }) => controlPlane && !targeted && state?.kubeadm.isControlPlane,
  );
  if ((vipChanges || desired.endpoint !== running.endpoint) && leftOut.length > 0) {
    findings.refuse(namesOf(leftOut), "a new endpoint needs every control plane", "Add it to the limit.");
  }
}

async function planMember(
  member: Member,
  running: Running,
  desired: Desired,
  probe: Probe,
  findings: Findings,
) {
  const { name, state } = member;
  if (state.begun.includes("upgrade")) {
    findings.refuse([name], "is in the middle of an upgrade", "Finish it first.");
    return undefined;
  }
  const { owned, files, lackingNames, changes, unknownFields } = await driftOf(member, desired, probe);
  // A lagging node's kubeadm may not know all that the cluster's does.
  if (unknownFields.length > 0 && kubeletVersionOf(member) === running.version) {
    findings.refuse([], `Kubernetes ${running.version} has no setting ${unknownFields.join(", ")}`);
  }
  findings.add(kubeletArgsProblems(member));
  for (const file of files) findings.refuse([name], etcdChangeRefusal(file));
  findings.warnings.push(...unheededSettings(member, state.containerd?.isOurs ?? false));
  const labelDrift = labelDriftOf(member);
  const plan = memberPlan(member, running);
  const restartsControlPlane = files.some(({ service }) => service !== "kubelet");
  if (restartsControlPlane) findings.refuse([name], disruptionRefusal(running, plan.node));
  const hostPlan: HostPlan = {
    ...plan,
    pending: changes.length > 0 || state.begun.includes("reconfigure"),
    install: {
      packages: packagesFor(member, desired.settings),
      proxy: proxyEnvironment(member, desired.settings, desired.configurations.cluster),
      disable_swap: refusesSwap(desired.configurations.kubelet, member.settings),
      has_swap: state.hasSwap,
      files: {},
      images: [],
      owns_containerd: state.containerd?.isOurs ?? false,
      configuration: owned,
    },
    // An adopted host's kernel is set up in its owner's own way.
    owns_kernel: state.containerd?.isOurs ?? false,
    rendered: files.map(({ path, service, wanted }) => ({ path, service, content: wanted })),
    certificate_documents: lackingNames.length > 0 ? documentsOf(member, desired.configurations) : null,
    metadata: metadataOf(member),
    settled: labelDrift.length === 0,
  };
  const discarded = files.length > 0 ? await handEdits(member, running, probe, files) : [];
  return {
    name,
    hostPlan,
    discarded,
    changes: [...changes, ...labelDrift],
  };
}

export const reconfigure: Operation = {
  name: "reconfigure",
  needsApi: true,
  locks: always,
  async plan(found, findings, probe) {
    const cluster = await requireMembers(found, findings);
    if (!cluster) return undefined;
    const { running, settings, members } = cluster;
    const desired = desiredOf(running, settings, found.folder);
    checkClusterChanges(found, running, desired, findings);
    await checkVip(found, settings.control_plane_vip, members, probe, findings);
    await checkKubeconfig(found, running.caHash, findings);
    const planned = await onEach(members, (member) =>
      findings.attempt([member.name], () => planMember(member, running, desired, probe, findings)),
    );
    const plans = planned.flatMap((plan) => plan ?? []);
    const stepsOf = (controlPlane: boolean) =>
      plans
        .filter(
          ({ name, changes }) =>
            changes.length > 0 &&
            members.some((host) => host.name === name && host.controlPlane === controlPlane),
        )
        .map(({ name, changes }) => `${name}: ${changes.join(", ")}`);
    const changed = (["cluster", "kubelet", "kubeProxy"] as const).filter(
      (which) => desired.changes[which].length > 0,
    );
    const discarded = plans.flatMap(({ name, discarded }) => discarded.map((edit) => `${edit} on ${name}`));
    const network = await findings.attempt([], () => networkForReconfigure(running, settings, found.folder));
    const manifests_sha256 = (network ?? running.applied)?.manifests_sha256;
    const steps = [
      ...stepsOf(true),
      ...(network ? [network.description] : []),
      ...changed.map(
        (which) => `the ConfigMap ${CONFIG_MAPS[which].name}: ${desired.changes[which].join(", ")}`,
      ),
      ...(changed.includes("kubeProxy") || desired.endpoint !== running.endpoint
        ? ["restart kube-proxy, node by node"]
        : []),
      ...stepsOf(false),
    ];
    // What the whole cluster shares is tried on a control plane first, and stored under the lock.
    if (!members.some(({ controlPlane }) => controlPlane) && (changed.length > 0 || network)) {
      findings.refuse(
        [],
        `The inventory changes the whole cluster's ${[...Object.values(desired.changes).flat(), ...(network ? ["manifests"] : [])].join(", ")}`,
        "Add a control plane to the limit.",
      );
    }
    return {
      cluster: {
        endpoint: desired.endpoint,
        configurations: Object.fromEntries(
          changed.map((which) => [which, desired.configurations[which]]),
        ) as ValueMap,
        applied: { ...desired.applied, manifests_sha256 },
        network: network?.network ?? null,
        builtin_network: settings.pod_network === "builtin",
        corefile: settings.coredns_corefile ?? null,
      },
      hosts: Object.fromEntries(plans.map(({ name, hostPlan }) => [name, hostPlan])),
      headline:
        steps.length > 0
          ? `Reconfigure the cluster at ${desired.endpoint}`
          : "Kubernetes and containerd have the inventory's settings",
      steps,
      question:
        discarded.length > 0
          ? `Discard what was set outside the inventory: ${discarded.join("; ")}?`
          : undefined,
    };
  },
};
