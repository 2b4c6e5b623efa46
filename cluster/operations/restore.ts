import { randomUUID } from "node:crypto";
import { KeelsonError } from "../../engine/errors.ts";
import type { Configurations } from "../api/cluster.ts";
import type { Applied } from "../api/record.ts";
import { openSupply } from "../artifacts/supply.ts";
import type { Backup } from "../backup/read.ts";
import { hostOf, initDocuments } from "../config/kubeadm.ts";
import { localPath } from "../local-files.ts";
import type { HostPlan } from "../plan.ts";
import { checkKubeconfig } from "../preflight/kubeconfig.ts";
import { namesOf, ownAddress, refOf, type Target } from "../preflight/members.ts";
import {
  checkNewHost,
  metadataOf,
  newSoftwareOf,
  registrationOf,
  selectFor,
  type Blueprint,
} from "../preflight/software.ts";
import { candidateOf, withSettings, type Survey } from "../preflight/survey.ts";
import type { Findings } from "../problems.ts";
import { duplicateProblems } from "../rules/identity.ts";
import { isBare, strangerProblems } from "../rules/membership.ts";
import { vipProblems } from "../rules/network.ts";
import { contradictions, type ExistingCluster } from "../rules/running.ts";
import { kubeletRefusal } from "../rules/skew.ts";
import { always, type Operation } from "./operation.ts";

const clusterIn = ({ manifest }: Backup): ExistingCluster => ({
  ...manifest,
  version: manifest.kubernetes,
  configurations: manifest.configurations as Configurations,
  applied: manifest.applied as Applied | undefined,
});

/** It has no working kubelet yet, as after a wipe, or after a restore that was cut short before kubeadm had run. */
const needsSoftware = ({ state }: Target) =>
  !state.kubeadm.hasKubeletConf || state.manifestVersions.length === 0;

/** A control plane that is left out would go on serving the old data. */
async function controlPlanesOf(found: Survey, backup: Backup, findings: Findings): Promise<Target[]> {
  const version = backup.manifest.kubernetes;
  const targets: Target[] = [];
  for (const host of found.hosts) {
    const { name, state, settings, controlPlane, failure } = host;
    if (controlPlane && (failure || !host.targeted)) {
      findings.refuse(
        [name],
        failure?.message ?? "is outside the limit",
        "A restore needs every control plane. If one is gone for good, take it out of the inventory.",
      );
    } else if (failure) findings.warnings.push(failure);
    if (!state || !settings) continue;

    if (state.kubeadm.caHash && state.kubeadm.caHash !== backup.caHash) {
      findings.refuse(
        [name],
        "belongs to another cluster: its CA is not the backup's",
        "If that one is not needed, reset it first.",
      );
    }
    if (!controlPlane) {
      findings.refuse(
        [name],
        state.kubeletVersion && kubeletRefusal(state.kubeletVersion, [version]),
        "Reset it, and add it again after the restore.",
      );
      continue;
    }
    const other = state.manifestVersions.find((running) => running !== version);
    findings.refuse(
      [name],
      other && `runs Kubernetes ${other}, but the backup is of ${version}`,
      "To go back to that version, reset the control planes first.",
    );
    if (isBare(state.kubeadm)) checkNewHost(host, found, findings);
    const own = await findings.attempt([name], () => ownAddress({ ...host, state, settings }, found));
    if (own) targets.push({ ...host, state, settings, own });
  }
  return targets;
}

function checkNobodyIsLeftOut(
  { running, hosts }: Survey,
  targets: readonly Target[],
  backup: Backup,
  findings: Findings,
) {
  const names = new Set(targets.map(({ settings }) => settings.node_name));
  const unlisted = running?.members.filter(({ name, healthy }) => healthy && !names.has(name)) ?? [];
  if (unlisted.length > 0)
    findings.refuse(
      namesOf(unlisted),
      "is a live etcd member that would keep the old data",
      "Add it to control_plane.",
    );
  const gone = backup.manifest.controlPlanes.filter((name) => !names.has(name));
  if (gone.length > 0)
    findings.warn(
      gone,
      "is a control plane in the backup, and its Node will come back",
      "Remove it with kubectl delete node.",
    );
  if (!hosts.some(({ controlPlane }) => controlPlane))
    findings.refuse([], "The group control_plane has no host");
}

export const restore: Operation = {
  name: "restore",
  needsApi: false,
  locks: always,
  async plan(surveyed, findings, probe) {
    const path = surveyed.settings?.restore_from;
    if (surveyed.settings && !path)
      findings.refuse([], "restore needs a backup", "Add -e restore_from=FILE.");
    const backup = path && (await findings.attempt([], () => probe.readBackup(localPath(path, "."))));
    if (!backup) return undefined;
    const cluster = clusterIn(backup);
    const found = withSettings(surveyed, cluster);
    const { settings } = found;
    findings.add(found.settingsProblems);
    if (!settings) return undefined;

    findings.add(
      [...contradictions(settings, cluster)].map((problem) => ({
        ...problem,
        hint: "Give the inventory the backup's value, or leave it out.",
      })),
    );
    findings.add(strangerProblems(found.hosts.map(candidateOf), settings));
    if (settings.cluster_ca_hash !== undefined && settings.cluster_ca_hash !== backup.caHash)
      findings.refuse(
        [],
        `The backup is of another cluster: its CA is ${backup.caHash}, not cluster_ca_hash`,
      );
    const targets = await controlPlanesOf(found, backup, findings);
    checkNobodyIsLeftOut(found, targets, backup, findings);
    findings.add(
      duplicateProblems(
        targets.map((host) => ({ ...host, nodeName: host.settings.node_name, address: host.own.address })),
      ),
    );
    findings.add(vipProblems(settings.control_plane_vip, targets));
    await checkKubeconfig(found, backup.caHash, findings);
    const supply = await findings.attempt([], () => openSupply(settings, cluster.version, found.folder));
    if (!supply) return undefined;

    const blueprint: Blueprint = { ...supply, settings, configurations: cluster.configurations };
    const peers = Object.fromEntries(
      targets.map(({ settings, own }) => [settings.node_name, `https://${own.address}:2380`]),
    );
    const [via, token] = [namesOf(targets), `keelson-${randomUUID()}`];
    const hosts: Record<string, HostPlan> = {};
    const files = [backup.file];
    for (const host of targets) {
      await findings.attempt([host.name], () => {
        const { etcd } = selectFor(host, blueprint, ["etcd"]).files;
        if (!etcd) throw new KeelsonError("There is no release of etcd to restore with");
        files.push(etcd);
        const documents = initDocuments(cluster.configurations, registrationOf(host, supply.release));
        hosts[host.name] = {
          pending: true,
          node: refOf(host, via, host.own.address),
          ready: false,
          install: needsSoftware(host) ? newSoftwareOf(host, blueprint, findings) : undefined,
          metadata: metadataOf(host, supply.release),
          restoration: { archive: backup.file, etcd, name: host.settings.node_name, peers, token, documents },
        };
      });
    }
    const workers = found.hosts.filter(
      ({ controlPlane, state }) => !controlPlane && state?.kubeadm.hasKubeletConf,
    );
    for (const { name } of workers) hosts[name] = { pending: true };
    const fresh = namesOf(targets.filter(needsSoftware));
    return {
      cluster: {
        via,
        pod_subnet: settings.pod_subnet,
        builtin_network: settings.pod_network === "builtin",
      },
      hosts,
      files,
      headline: `Restore Kubernetes ${cluster.version} at ${hostOf(cluster.endpoint)} to its state of ${backup.manifest.created}`,
      steps: [
        ...(fresh.length > 0 ? [`${fresh.join(", ")}: install the software`] : []),
        `${via.join(", ")}: stop the control plane, set etcd's data aside, and start from the backup`,
        ...(workers.length > 0 ? [`${namesOf(workers).join(", ")}: restart kubelet`] : []),
      ],
      question: "Undo every change to the cluster since then?",
    };
  },
};
