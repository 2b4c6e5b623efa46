import semver from "semver";
import { cordonedBy } from "../api/drain.ts";
import { openSupply } from "../artifacts/supply.ts";
import { serialize } from "../config/kubeadm.ts";
import { kubeletConfigOf } from "../config/kubelet.ts";
import { override, textAt } from "../config/overrides.ts";
import { upgradeMarker } from "../host/kubeadm.ts";
import { BACKUPS } from "../host/paths.ts";
import type { HostPlan } from "../plan.ts";
import { checkKubeconfig } from "../preflight/kubeconfig.ts";
import { handEdits, kubeletVersionOf } from "../preflight/drift.ts";
import {
  checkDrains,
  inTurn,
  memberPlan,
  namesOf,
  requireMembers,
  rollingSteps,
  type Member,
} from "../preflight/members.ts";
import type { Probe } from "../preflight/probe.ts";
import {
  ignoredChecksOf,
  RUNTIME_PROGRAMS,
  selectFor,
  softwareOf,
  type Blueprint,
} from "../preflight/software.ts";
import { onEach, type Running } from "../preflight/survey.ts";
import type { Findings } from "../problems.ts";
import { perfectHealthRefusal } from "../rules/etcd.ts";
import { cgroupProblems, glibcProblems } from "../rules/host.ts";
import { contradictions } from "../rules/running.ts";
import { kubeletRefusal, mustMoveRuntime, plainVersion, upgradeRefusal } from "../rules/skew.ts";
import { KUBERNETES_PROGRAMS, type Release } from "../versions.ts";
import { backupOf } from "./backup.ts";
import { always, type Operation } from "./operation.ts";

const needsKubeadm = ({ controlPlane, state }: Member, target: string) =>
  controlPlane &&
  (state.manifestVersions.some((version) => version !== target) ||
    state.begun.some((step) => step.startsWith("upgrade-")));

const isPending = (member: Member, target: string) =>
  needsKubeadm(member, target) ||
  kubeletVersionOf(member) !== target ||
  member.state.begun.includes("upgrade") ||
  cordonedBy(member.node) === "upgrade";

/** Checks the version skew before, during and after. Gives the versions that the API servers will have. */
function checkSkew(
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
async function checkEdits(
  member: Member,
  running: Running,
  target: string,
  probe: Probe,
  findings: Findings,
) {
  if (member.state.begun.includes("upgrade") || (member.controlPlane && running.version === target)) return;
  const edits = await handEdits(member, running, probe);
  if (edits.length === 0) return;
  const hint = "Put what should stay in the inventory, and run reconfigure first.";
  findings.refuse([member.name], `kubeadm would discard ${edits.join("; ")}`, hint);
}

function softwareFor(member: Member, blueprint: Blueprint, findings: Findings) {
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
function checkEtcdStep({ pods, configurations }: Running, { advisedEtcd }: Release, findings: Findings) {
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

export const upgrade: Operation = {
  name: "upgrade",
  needsApi: true,
  locks: always,
  async plan(found, findings, probe) {
    const cluster = await requireMembers(found, findings);
    if (!cluster) return undefined;
    const { running, settings, members } = cluster;
    const target = settings.kube_version ?? running.version;
    findings.add(contradictions(settings, running, ["kube_version"]));
    await checkKubeconfig(found, running.caHash, findings);
    const pending = members.filter((member) => isPending(member, target));
    const apiServers = checkSkew(running, pending, target, findings);
    if (apiServers.length === 0) return undefined;
    if (pending.length === 0)
      return { hosts: {}, headline: `These nodes already run Kubernetes ${target}`, steps: [] };

    const controlPlanes = pending.filter((member) => needsKubeadm(member, target));
    if (controlPlanes.length > 0)
      findings.refuse(
        [],
        perfectHealthRefusal(running.members)?.replace(/^i/, "I"),
        "Mend that node, or run delete_node on it.",
      );
    const waiting = kubeletRefusal(target, apiServers) === undefined ? [] : pending;
    if (waiting.length > 0)
      findings.warn(
        namesOf(waiting),
        "its kubelet has to wait for the other control planes",
        "Run upgrade on it again after them.",
      );
    const drained = pending.filter((member) => !waiting.includes(member));
    await checkDrains(drained, cluster, probe, findings);
    const supply = await findings.attempt([], () => openSupply(settings, target, found.folder));
    if (!supply) return undefined;

    if (controlPlanes.length > 0) checkEtcdStep(running, supply.release, findings);
    const upgraded = override(running.configurations.cluster, { kubernetesVersion: `v${target}` });
    const blueprint = {
      ...supply,
      settings,
      configurations: { ...running.configurations, cluster: upgraded },
    };
    const applies = (member: Member) =>
      member.state.begun.includes(upgradeMarker("apply")) ||
      (member === controlPlanes[0] && running.version !== target);
    // kubeadm's check runs the new sandbox image on any node, and an offline node outside the limit lacks it.
    const skipsJob = "bundle" in supply.source && members.length < running.nodes.length;
    const hosts: Record<string, HostPlan> = {};
    await onEach(pending, async (member) => {
      await findings.attempt([member.name], () => checkEdits(member, running, target, probe, findings));
      hosts[member.name] = {
        ...memberPlan(member, running),
        install: await findings.attempt([member.name], () => softwareFor(member, blueprint, findings)),
        kubeadm_step: applies(member)
          ? "apply"
          : !member.controlPlane || controlPlanes.includes(member)
            ? "node"
            : null,
        ignored_checks: [...ignoredChecksOf(member, supply.release), ...(skipsJob ? ["CreateJob"] : [])],
        drains: drained.includes(member),
      };
    });

    const isFresh =
      controlPlanes.length > 0 &&
      running.version !== target &&
      !controlPlanes.some(({ state }) => state.begun.some((step) => step.startsWith("upgrade-")));
    const backupPath = `${BACKUPS}/before-${target}.tar.gz`;
    const runtimeMoves = pending.flatMap(({ name }) => {
      const version = hosts[name]?.install?.files.containerd?.version;
      return version ? `${name}: containerd moves to ${version} while it is drained` : [];
    });
    return {
      cluster: {
        version: target,
        pull_config: "bundle" in supply.source ? null : serialize([upgraded]),
        backup: isFresh ? { ...backupOf(running), dest: backupPath, on_host: true } : null,
      },
      hosts,
      headline: `Upgrade from Kubernetes ${running.version} to ${target}`,
      steps: [
        `${namesOf(pending).join(", ")}: fetch the programs and images`,
        ...(isFresh ? [`${controlPlanes[0]?.name}: back up to ${backupPath}`] : []),
        ...(controlPlanes.length > 0 ? [`${inTurn(controlPlanes)}: upgrade the control plane`] : []),
        ...rollingSteps("drain, upgrade kubelet, uncordon", drained, settings),
        ...runtimeMoves,
      ],
    };
  },
};
