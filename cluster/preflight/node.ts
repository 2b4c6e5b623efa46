import { createHash } from "node:crypto";
import semver from "semver";
import { KeelsonError } from "../../engine/errors.ts";
import { parseTaint } from "../api/nodes.ts";
import { selectArtifacts, type Source } from "../artifacts/select.ts";
import { containerdConfig } from "../config/containerd.ts";
import {
  CONTROL_PLANE_PORTS,
  CRI_SOCKET,
  imagesOf,
  initDocuments,
  joinDocuments,
  type Registration,
} from "../config/kubeadm.ts";
import { valueAt } from "../config/overrides.ts";
import type { ValueMap } from "../../engine/values.ts";
import type { Installation, NodeMetadata } from "../plan.ts";
import type { Problem } from "../problems.ts";
import { packagesFor } from "../rules/host.ts";
import type { ClusterSettings } from "../settings.ts";
import type { Release } from "../versions.ts";
import type { Target } from "./check.ts";

export interface Cluster {
  readonly settings: ClusterSettings;
  readonly release: Release;
  readonly source: Source;
  /** The running cluster's ClusterConfiguration, or the one that init will use. */
  readonly configuration: ValueMap;
  readonly endpoint: string;
}

const CONTROL_PLANE_TAINT = { key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" };

/** kubeadm's checks that trip over what its own unfinished init has started. */
const RESUMED_INIT_CHECKS = [
  ...CONTROL_PLANE_PORTS.map((port) => `Port-${port}`),
  ...["kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"].map(
    (name) => `FileAvailable--etc-kubernetes-manifests-${name}.yaml`,
  ),
  "DirAvailable--var-lib-etcd",
];

/** kubelet may not give itself a role, so labels are applied through the API once it has joined. */
export const metadataOf = ({ controlPlane, worker, settings }: Target, release: Release): NodeMetadata => ({
  labels: { ...(worker && { "node-role.kubernetes.io/worker": "" }), ...settings.node_labels },
  // The last step of a join writes this, and an interrupted one may have stopped short of it.
  annotations: release.criSocketOnNode ? { "kubeadm.alpha.kubernetes.io/cri-socket": CRI_SOCKET } : {},
  taints: settings.node_taints.flatMap((text) => parseTaint(text) ?? []),
  // It may have registered as a dedicated control plane.
  liftedTaints: controlPlane && worker ? [CONTROL_PLANE_TAINT] : [],
});

function registrationOf(host: Target, { release }: Cluster): Registration {
  const { settings, state } = host;
  const taints = metadataOf(host, release).taints;
  const isDedicated = !host.worker && !taints.some(({ key }) => key === CONTROL_PLANE_TAINT.key);
  const ignored = [
    ...settings.kubeadm_ignore_preflight_errors,
    ...(host.action === "init" && state.kubeadm.unfinished ? RESUMED_INIT_CHECKS : []),
    // Preflight has already made sure that kubelet will accept cgroup v1, which kubeadm cannot be told.
    ...(release.kubeletRefusesCgroupV1 && !state.hasCgroupV2 ? ["SystemVerification"] : []),
  ];
  return {
    name: settings.node_name,
    address: host.own.address,
    taints: isDedicated ? [CONTROL_PLANE_TAINT, ...taints] : taints,
    kubeletArgs: settings.kubelet_extra_args,
    ignoredChecks: ignored,
  };
}

function artifactsOf(host: Target, { source, release, settings, configuration }: Cluster) {
  const { pause, everywhere, controlPlane } = imagesOf(configuration, release);
  const selection = selectArtifacts(source, {
    release,
    version: settings.kube_version,
    // An unsupported architecture is a problem of its own.
    arch: host.state.arch ?? "amd64",
    images: host.controlPlane ? [...everywhere, ...controlPlane] : everywhere,
    unwantedImages: host.controlPlane ? [] : controlPlane.map((name) => name.replace(/:[^:/]*$/, "")),
  });
  const containerd = selection.files.containerd?.version;
  const config = containerd && containerdConfig(containerd, pause, host.settings.containerd_config);
  return { ...selection, containerd, config: config ?? "" };
}

/** Everything that a new host will be given. Throws if the bundle or the settings cannot supply it. */
export function installationOf(host: Target, cluster: Cluster): Installation {
  const { settings, configuration, endpoint } = cluster;
  const { state, own } = host;
  const { files, images, lacks, config } = artifactsOf(host, cluster);
  if (lacks.length > 0) throw new KeelsonError(lacks.join("; "));

  const identity = `${host.settings.node_name} at ${own.address}, with ${settings.pod_subnet} and ${settings.service_subnet} on ${settings.kube_version}`;
  const { unfinished, hasEtcdData } = state.kubeadm;
  if (unfinished && hasEtcdData && unfinished.identity !== identity) {
    throw new KeelsonError(`its unfinished init began as ${unfinished.identity}, not ${identity}`, {
      hint: "Restore those settings, or run `kubeadm reset` on the host to start afresh.",
    });
  }
  const registration = registrationOf(host, cluster);
  return {
    mtu: own.mtu,
    packages: packagesFor(state, settings),
    disable_swap: valueAt(settings.kubelet_config, "failSwapOn") !== false,
    has_swap: state.hasSwap,
    files,
    images,
    containerd_config: config,
    kubeadm_documents:
      host.action === "init"
        ? initDocuments(settings, configuration, registration)
        : joinDocuments(endpoint, registration),
    identity,
  };
}

export function* nodeWarnings(host: Target, cluster: Cluster): Generator<Problem> {
  const { containerd, config } = artifactsOf(host, cluster);
  const { minor, recommendedContainerd } = cluster.release;
  const installed = host.state.containerdConfigSha256;
  if (!containerd) return;
  if (host.action !== "none") {
    if (semver.satisfies(semver.coerce(containerd) ?? "", recommendedContainerd)) return;
    const message = `containerd recommends ${recommendedContainerd} for Kubernetes ${minor}, not ${containerd}`;
    yield { hosts: [host.name], message };
  } else if (installed && installed !== createHash("sha256").update(config).digest("hex")) {
    const message =
      "containerd's configuration differs from the inventory's, and add_node leaves a member's alone";
    yield { hosts: [host.name], message };
  }
}
