// What speaks against an upgrade, and the software that each node gets in one.
import { isControlPlane, isReady } from "../api/nodes.ts";
import semver from "semver";
import { kubeletConfigOf } from "../config/kubelet.ts";
import { override, textAt } from "../config/overrides.ts";
import { PATCHES } from "../host/paths.ts";
import type { Findings } from "../problems.ts";
import { cgroupProblems, glibcProblems } from "../rules/host.ts";
import { kubeletRefusal, mustMoveRuntime, plainVersion, upgradeRefusal } from "../rules/skew.ts";
import { KUBERNETES_PROGRAMS, type Release } from "../versions.ts";
import { handEdits } from "./drift.ts";
import { namesOf, type Member } from "./members.ts";
import type { Probe } from "./probe.ts";
import { RUNTIME_PROGRAMS, selectFor, softwareOf, type Blueprint } from "./software.ts";
import type { Running } from "./survey.ts";

/** Checks the version skew before, during and after. Gives the versions that the API servers will have. */
export function checkSkew(
  running: Running,
  pending: readonly Member[],
  target: string,
  findings: Findings,
): string[] {
  const pods = running.pods.filter(({ component }) => component !== "etcd");
  const now = [
    running.version,
    ...pods.flatMap(({ version }) => version ?? []),
    ...pending.flatMap(({ state }) => state.manifestVersions),
  ];
  const refusal = upgradeRefusal(now, target);
  findings.refuse([], refusal);
  const moving = new Set(pending.map(({ settings }) => settings.node_name));
  const behind = pods.filter(
    ({ component, node, version }) =>
      component === "kube-apiserver" && !moving.has(node) && version !== target,
  );
  if (refusal) return [];

  const workers = pending.filter(({ controlPlane }) => !controlPlane);
  if (behind.length > 0 && workers.length > 0) {
    findings.refuse(
      namesOf(workers),
      `control planes go first, and ${behind.map(({ node }) => node).join(", ")} would stay behind`,
      "Add them to the limit.",
    );
  }
  for (const { metadata, status } of running.nodes) {
    const kubelet = plainVersion(status?.nodeInfo?.kubeletVersion) ?? target;
    if (moving.has(metadata.name) && semver.gt(kubelet, target))
      findings.refuse([metadata.name], `its kubelet ${kubelet} would be downgraded`);
    else
      findings.refuse(
        [metadata.name],
        kubeletRefusal(kubelet, [target]),
        `Upgrade it to ${running.version} first.`,
      );
  }
  return [target, ...behind.flatMap(({ version }) => version ?? [])];
}

/** The new containerd, where the installed one is too old for the target and the supply has a newer one. */
function runtimeMoveOf(member: Member, blueprint: Blueprint, findings: Findings): string | undefined {
  const { version, isOurs } = member.state.containerd ?? {};
  const { recommendedContainerd: recommended, minor } = blueprint.release;
  if (!version)
    findings.refuse([member.name], "does not run containerd, the only runtime that Keelson knows");
  if (!version || !mustMoveRuntime(version, recommended)) return undefined;
  const offered = isOurs
    ? plainVersion(selectFor(member, blueprint, RUNTIME_PROGRAMS).files.containerd?.version)
    : undefined;
  if (offered && semver.gt(offered, version)) return offered;
  findings.warn(
    [member.name],
    `containerd recommends ${recommended} for Kubernetes ${minor}, not ${version}`,
  );
  return undefined;
}

/** Once its upgrade has begun, a host's kubeadm and its files no longer agree, and there is no telling. */
export async function checkEdits(
  member: Member,
  running: Running,
  target: string,
  probe: Probe,
  findings: Findings,
) {
  const [own = target] = member.state.manifestVersions;
  // An earlier run has moved the stored configuration, and this control plane is compared at the version that it has.
  const follows = member.controlPlane && running.version === target;
  if (member.state.begun.includes("upgrade") || (follows && own === target)) return;
  const { configurations } = running;
  const cluster = override(configurations.cluster, follows ? { kubernetesVersion: `v${own}` } : {});
  const edits = await handEdits(
    member,
    { ...running, configurations: { ...configurations, cluster } },
    probe,
  );
  if (edits.length === 0) return;
  const hint = follows
    ? `reconfigure has to wait for the upgrade, so put what should stay in a patch in ${PATCHES}.`
    : "Put what should stay in the inventory, and run reconfigure first.";
  findings.refuse([member.name], `kubeadm would discard ${edits.join("; ")}`, hint);
}

export function softwareFor(member: Member, blueprint: Blueprint, findings: Findings) {
  const { release, configurations, source } = blueprint;
  findings.add(cgroupProblems(member, release, kubeletConfigOf(configurations.kubelet, member.settings)));
  const movesRuntime = runtimeMoveOf(member, blueprint, findings) !== undefined;
  if (movesRuntime && !("bundle" in source)) findings.add(glibcProblems(member, release));
  const software = softwareOf(member, blueprint, [
    ...KUBERNETES_PROGRAMS,
    ...(movesRuntime ? RUNTIME_PROGRAMS : []),
  ]);
  // The rest is reconfigure's business, but containerd's configuration names the new sandbox image.
  return {
    ...software,
    configuration: software.configuration.filter(({ service }) => service === "containerd"),
  };
}

/** kubeadm's earlier minor may never ship the advised patch, so this cannot be a refusal. */
export function checkEtcdStep(
  { pods, configurations }: Running,
  { advisedEtcd }: Release,
  findings: Findings,
) {
  if (!advisedEtcd || textAt(configurations.cluster, "etcd", "local", "imageTag")) return;
  const old = pods.find(
    ({ component, version }) => component === "etcd" && version && semver.lt(version, advisedEtcd),
  );
  const hint =
    "To get there, set etcd.local.imageTag in kubeadm_cluster_config, and run reconfigure. After the upgrade, unset it and run that again.";
  if (old)
    findings.warn(
      [],
      `etcd ${old.version} will move to its next minor, and advises reaching ${advisedEtcd} first`,
      hint,
    );
}

/** With the last control plane, kubeadm moves kube-proxy and CoreDNS on every node, and an offline one cannot pull them. */
export function checkAddonImages(
  running: Running,
  members: readonly Member[],
  target: string,
  findings: Findings,
): void {
  const isInLimit = (name: string | undefined) => members.some(({ node }) => node.metadata.name === name);
  const isLast = running.pods.every(
    ({ component, node, version }) => component !== "kube-apiserver" || version === target || isInLimit(node),
  );
  const lacking = running.nodes.filter(
    (node) => !isControlPlane(node) && isReady(node) && !isInLimit(node.metadata.name),
  );
  if (!isLast || lacking.length === 0) return;
  findings.refuse(
    [],
    `${lacking.map(({ metadata }) => metadata.name).join(", ")} would lack the new images of kube-proxy and CoreDNS`,
    "Add the workers to the limit. With -e upgrade_workers=false, they only get the images.",
  );
}
