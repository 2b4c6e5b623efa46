// What a host is given: programs, images and configuration files.
import semver from "semver";
import { KeelsonError } from "../../engine/errors.ts";
import type { Configurations } from "../api/cluster.ts";
import { CONTROL_PLANE_ROLE, parseTaint, taintId } from "../api/nodes.ts";
import { selectArtifacts } from "../artifacts/select.ts";
import type { Supply } from "../artifacts/supply.ts";
import { ownedFilesOf } from "../config/files.ts";
import { CRI_SOCKET, imagesOf, type Registration } from "../config/kubeadm.ts";
import { kubeletConfigOf, refusesSwap } from "../config/kubelet.ts";
import { proxyEnvironment } from "../config/proxy.ts";
import { repositoryOf } from "../image-names.ts";
import type { NodeMetadata, Software } from "../plan.ts";
import type { Findings } from "../problems.ts";
import {
  clockProblems,
  fitnessProblems,
  packagesFor,
  cgroupProblems,
  glibcProblems,
  kubeletArgsProblems,
  settingsProblems,
  unheededSettings,
} from "../rules/host.ts";
import { overlapProblems } from "../rules/network.ts";
import type { ClusterSettings } from "../settings.ts";
import { KUBERNETES_PROGRAMS, type Component, type Release } from "../versions.ts";
import type { Target } from "./members.ts";
import type { Survey, SurveyedHost } from "./survey.ts";

/** The cluster that hosts are to fit. */
export interface Blueprint extends Supply {
  readonly settings: ClusterSettings;
  readonly configurations: Configurations;
}

const CONTROL_PLANE_TAINT = { key: CONTROL_PLANE_ROLE, effect: "NoSchedule" };

/** kubelet may not give itself a role, so labels are applied through the API once it has joined. */
export const metadataOf = ({ controlPlane, worker, settings }: Target, release?: Release): NodeMetadata => ({
  labels: { ...(worker && { "node-role.kubernetes.io/worker": "" }), ...settings.node_labels },
  // The last step of a join writes this, and an interrupted one may have stopped short of it.
  annotations: release?.criSocketOnNode ? { "kubeadm.alpha.kubernetes.io/cri-socket": CRI_SOCKET } : {},
  taints: settings.node_taints.flatMap((text) => parseTaint(text) ?? []),
  // It may have registered as a dedicated control plane.
  liftedTaints: controlPlane && worker ? [CONTROL_PLANE_TAINT] : [],
});

export const ignoredChecksOf = ({ settings, state }: Target, release: Release): string[] => [
  ...settings.kubeadm_ignore_preflight_errors,
  // Preflight has already made sure that kubelet will accept cgroup v1, which kubeadm cannot be told.
  ...(release.kubeletRefusesCgroupV1 && !state.hasCgroupV2 ? ["SystemVerification"] : []),
];

export function registrationOf(host: Target, release: Release): Registration {
  const kept = metadataOf(host).taints;
  const initial = host.settings.node_initial_taints.flatMap((text) => parseTaint(text) ?? []);
  const taints = [
    ...kept,
    ...initial.filter((taint) => !kept.some((other) => taintId(other) === taintId(taint))),
  ];
  const isDedicated = !host.worker && !taints.some(({ key }) => key === CONTROL_PLANE_TAINT.key);
  return {
    name: host.settings.node_name,
    address: host.own.address,
    taints: isDedicated ? [CONTROL_PLANE_TAINT, ...taints] : taints,
    ignoredChecks: ignoredChecksOf(host, release),
  };
}

export function selectFor(host: Target, blueprint: Blueprint, components: readonly Component[]) {
  const { source, release, version, configurations } = blueprint;
  const { everywhere, controlPlane } = imagesOf(configurations.cluster, release);
  const selection = selectArtifacts(source, {
    release,
    version,
    components,
    // An unsupported architecture is a problem of its own.
    arch: host.state.arch ?? "amd64",
    images: host.controlPlane ? [...everywhere, ...controlPlane] : everywhere,
    unwantedImages: host.controlPlane ? [] : controlPlane.map(repositoryOf),
  });
  if (selection.lacks.length > 0) throw new KeelsonError(selection.lacks.join("; "));
  return selection;
}

export const RUNTIME_PROGRAMS: readonly Component[] = ["containerd", "runc", "cni-plugins"];

/** Throws if the bundle or the settings cannot supply it. */
export function softwareOf(host: Target, blueprint: Blueprint, components: readonly Component[]): Software {
  const { settings, configurations, release } = blueprint;
  const { files, images } = selectFor(host, blueprint, components);
  const { containerd } = host.state;
  const version = files.containerd?.version ?? (containerd?.isOurs ? containerd.version : undefined);
  const proxy = proxyEnvironment(host, settings, configurations.cluster);
  const runtime = version
    ? { version, pauseImage: imagesOf(configurations.cluster, release).pause, proxy }
    : undefined;
  return {
    packages: packagesFor(host, settings),
    proxy,
    disable_swap: refusesSwap(configurations.kubelet, host.settings),
    has_swap: host.state.hasSwap,
    files,
    images,
    owns_containerd: runtime !== undefined,
    configuration: ownedFilesOf(host, settings, runtime),
  };
}

/** The software of a host that is new to the cluster, and what speaks against giving it that. */
export function newSoftwareOf(host: Target, blueprint: Blueprint, findings: Findings) {
  const { release, configurations, source } = blueprint;
  const getsContainerd = !host.settings.use_host_containerd;
  const kubeletConfig = kubeletConfigOf(configurations.kubelet, host.settings);
  findings.add([...cgroupProblems(host, release, kubeletConfig), ...kubeletArgsProblems(host)]);
  if (getsContainerd && !("bundle" in source)) findings.add(glibcProblems(host, release));

  findings.warnings.push(...unheededSettings(host, getsContainerd));

  const components = [
    ...KUBERNETES_PROGRAMS,
    ...(getsContainerd ? RUNTIME_PROGRAMS : ["cni-plugins" as const]),
  ];
  const software = softwareOf(host, blueprint, components);
  const containerd = software.files.containerd?.version ?? host.state.containerd?.version;
  if (containerd && !semver.satisfies(semver.coerce(containerd) ?? "", release.recommendedContainerd)) {
    findings.warn(
      [host.name],
      `containerd recommends ${release.recommendedContainerd} for Kubernetes ${release.minor}, not ${containerd}`,
    );
  }
  const has_vip = host.controlPlane && blueprint.settings.control_plane_vip !== "";
  return { ...software, mtu: host.own.mtu, has_vip };
}

/** What unfits a new host, as far as can be told without the cluster's version. */
export function checkNewHost(host: SurveyedHost, found: Survey, findings: Findings): void {
  const { state } = host;
  if (!state) return;
  const newHost = {
    ...host,
    state,
    ignoredChecks: host.settings?.kubeadm_ignore_preflight_errors ?? [],
    usesHostContainerd: host.settings?.use_host_containerd ?? false,
  };
  const { hosts, running, settings } = found;
  const clock = hosts.find(({ name, controlPlane }) =>
    running ? name === running.via[0] : controlPlane,
  )?.state;
  findings.add(fitnessProblems(newHost));
  if (clock) findings.add(clockProblems(newHost, clock));
  if (settings)
    findings.add([...overlapProblems(host.name, state, settings), ...settingsProblems(newHost, settings)]);
}
