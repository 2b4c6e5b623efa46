import { cordonedBy } from "../api/drain.ts";
import { openSupply } from "../artifacts/supply.ts";
import { serialize } from "../config/kubeadm.ts";
import { override } from "../config/overrides.ts";
import { upgradeMarker } from "../host/kubeadm.ts";
import { BACKUPS } from "../host/paths.ts";
import type { HostPlan } from "../plan.ts";
import { checkDrains } from "../preflight/drains.ts";
import { kubeletVersionOf } from "../preflight/drift.ts";
import { checkKubeconfig } from "../preflight/kubeconfig.ts";
import {
  inTurn,
  memberPlan,
  namesOf,
  requireMembers,
  rollingSteps,
  type Member,
} from "../preflight/members.ts";
import { ignoredChecksOf, selectFor } from "../preflight/software.ts";
import { onEach } from "../preflight/survey.ts";
import {
  checkAddonImages,
  checkSkew,
  checkEdits,
  softwareFor,
  checkEtcdStep,
} from "../preflight/upgrading.ts";
import { perfectHealthRefusal } from "../rules/etcd.ts";
import { contradictions } from "../rules/running.ts";
import { kubeletRefusal } from "../rules/skew.ts";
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
    const behind = members.filter((member) => isPending(member, target));
    const pending = behind.filter(({ controlPlane }) => controlPlane || settings.upgrade_workers);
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

    const isOffline = "bundle" in supply.source;
    if (controlPlanes.length > 0) checkEtcdStep(running, supply.release, findings);
    if (controlPlanes.length > 0 && isOffline) checkAddonImages(running, members, target, findings);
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
    const skipsJob = isOffline && members.length < running.nodes.length;
    const hosts: Record<string, HostPlan> = {};
    const bystanders = isOffline ? behind.filter((member) => !pending.includes(member)) : [];
    for (const member of bystanders) {
      const install = await findings.attempt([member.name], () => selectFor(member, blueprint, []));
      hosts[member.name] = { pending: false, install: install && { files: {}, images: install.images } };
    }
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
        pull_config: isOffline ? null : serialize([upgraded]),
        backup: isFresh ? { ...backupOf(running), dest: backupPath, on_host: true } : null,
      },
      hosts,
      headline: `Upgrade from Kubernetes ${running.version} to ${target}`,
      steps: [
        `${namesOf(pending).join(", ")}: fetch the programs and images`,
        ...(bystanders.length > 0 ? [`${namesOf(bystanders).join(", ")}: only import the images`] : []),
        ...(isFresh ? [`${controlPlanes[0]?.name}: back up to ${backupPath}`] : []),
        ...(controlPlanes.length > 0 ? [`${inTurn(controlPlanes)}: upgrade the control plane`] : []),
        ...rollingSteps("drain, upgrade kubelet, uncordon", drained, settings),
        ...runtimeMoves,
      ],
    };
  },
};
