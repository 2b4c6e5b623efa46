import semver from "semver";
import type { ValueMap } from "../../engine/values.ts";
import { CONTROL_PLANE_PORTS, WORKER_PORTS } from "../config/kubeadm.ts";
import { valueAt } from "../config/overrides.ts";
import type { HostState } from "../host/state.ts";
import type { Problem } from "../problems.ts";
import type { ClusterSettings, NodeSettings } from "../settings.ts";
import type { Release } from "../versions.ts";

export interface NewHost {
  readonly name: string;
  readonly controlPlane: boolean;
  readonly state: HostState;
  readonly ignoredChecks: readonly string[];
  readonly usesHostContainerd: boolean;
}

// kubeadm's own limits, which it would only enforce after the host has been changed.
const CONTROL_PLANE_PROCESSORS = 2;
const CONTROL_PLANE_MEMORY_MIB = 1700;

/** Certificates are backdated by five minutes; past that, a fresh one is not yet valid on a slower host. */
const MAX_CLOCK_SKEW_SECONDS = 300;

export function refusesCgroupV1(release: Release, kubeletConfig: ValueMap): boolean {
  const chosen = valueAt(kubeletConfig, "failCgroupV1");
  return typeof chosen === "boolean" ? chosen : release.kubeletRefusesCgroupV1;
}

const PACKAGE_OF = { nft: "nftables", keepalived: "keepalived" };

/** The packages that Keelson installs. An offline host has to bring its own. */
export function packagesFor(
  host: Pick<NewHost, "controlPlane" | "state">,
  settings: ClusterSettings,
): string[] {
  const needs = {
    nft: settings.pod_network === "builtin",
    keepalived: host.controlPlane && !!settings.control_plane_vip,
  };
  return (["nft", "keepalived"] as const)
    .filter((command) => needs[command] && host.state.missingCommands.includes(command))
    .map((command) => PACKAGE_OF[command]);
}

/** What unfits a host to become a node of any cluster. */
export function* fitnessProblems(host: NewHost): Generator<Problem> {
  const { name, controlPlane, state, ignoredChecks } = host;
  const problem = (message: string, hint?: string) => ({ hosts: [name], message, hint });
  const checks = (check: string) =>
    !ignoredChecks.some((ignored) => [check, "all"].includes(ignored.toLowerCase()));
  const missing = state.missingCommands.filter((command) => !Object.hasOwn(PACKAGE_OF, command));

  if (!state.arch) yield problem(`is ${state.machine}, and only amd64 and arm64 are supported`);
  if (!state.hasSystemd) yield problem("does not run systemd");
  if (missing.length > 0) yield problem(`lacks ${missing.join(", ")}`);
  if (state.containerd?.isOurs === false && !host.usesHostContainerd) {
    yield problem(
      "has a containerd that Keelson did not install, and replacing it would disturb its containers",
      "Uninstall it, or set use_host_containerd: true if it is configured for Kubernetes.",
    );
  }
  if (state.kubeadm.hasEtcdData && !state.kubeadm.isControlPlane && controlPlane) {
    yield problem(
      "has data in /var/lib/etcd that is not a Kubernetes cluster's",
      "Move it away, if nothing uses it.",
    );
  }
  if (!state.containerd && host.usesHostContainerd)
    yield problem("has no containerd for use_host_containerd");
  if (controlPlane && state.processors < CONTROL_PLANE_PROCESSORS && checks("numcpu")) {
    yield problem(`has ${state.processors} processor, and a control plane needs ${CONTROL_PLANE_PROCESSORS}`);
  }
  if (controlPlane && state.memoryMiB < CONTROL_PLANE_MEMORY_MIB && checks("mem")) {
    yield problem(
      `has ${state.memoryMiB} MiB of memory, and a control plane needs ${CONTROL_PLANE_MEMORY_MIB}`,
    );
  }
  // After an unfinished attempt, the listeners are our own.
  const ports = state.kubeadm.unfinished ? [] : controlPlane ? CONTROL_PLANE_PORTS : WORKER_PORTS;
  const taken = ports.filter((port) => state.listeningPorts.includes(port) && checks(`port-${port}`));
  if (taken.length > 0) yield problem(`already listens on port ${taken.join(", ")}`);
}

type NamedHost = Pick<NewHost, "name" | "state">;

export function* cgroupProblems(
  { name, state }: NamedHost,
  release: Release,
  kubeletConfig: ValueMap,
): Generator<Problem> {
  if (state.hasCgroupV2 || !refusesCgroupV1(release, kubeletConfig)) return;
  yield {
    hosts: [name],
    message: `uses cgroup v1, on which kubelet ${release.minor} refuses to start`,
    hint: "Boot it with cgroup v2, or set failCgroupV1: false in kubelet_config (and run reconfigure, if the cluster exists).",
  };
}

/** For upstream's containerd. A bundle may hold another build, such as the static one. */
export function* glibcProblems({ name, state }: NamedHost, release: Release): Generator<Problem> {
  if (semver.satisfies(semver.coerce(state.glibc) ?? "", `>=${release.containerdGlibc}`)) return;
  yield {
    hosts: [name],
    message: `has ${state.glibc ? `glibc ${state.glibc}` : "no glibc"}, and upstream's containerd needs ${release.containerdGlibc}`,
    hint: "Use a newer system, or a kube_bundle with containerd's static build.",
  };
}

/** What unfits a new host for these settings. */
export function* settingsProblems(host: NewHost, settings: ClusterSettings): Generator<Problem> {
  const { name, state } = host;
  const packages = packagesFor(host, settings).join(" and ");
  if (settings.kube_bundle !== undefined && packages) {
    yield {
      hosts: [name],
      message: `lacks ${packages}, which a bundle does not hold`,
      hint: "Install it there.",
    };
  }
  // A join that was cut short may have left the network's own file.
  const foreign = state.foreignCniConfigs.filter((file) => !file.includes(settings.pod_network));
  if (!["none", "manifests"].includes(settings.pod_network) && foreign.length > 0) {
    const message = `has another pod network's ${foreign.join(", ")} in /etc/cni/net.d`;
    yield { hosts: [name], message, hint: "Remove it, or set pod_network: none." };
  }
}

/** Settings that reach only a containerd which Keelson installed. */
export function* unheededSettings(
  { name, settings }: { readonly name: string; readonly settings: NodeSettings },
  ownsContainerd: boolean,
): Generator<Problem> {
  const given = (["registries", "http_proxy", "https_proxy", "containerd_config"] as const).filter(
    (setting) => Object.keys(settings[setting] ?? {}).length > 0,
  );
  if (ownsContainerd || given.length === 0) return;
  const message = `its containerd is not Keelson's, and will not get ${given.join(", ")}`;
  yield { hosts: [name], message, hint: "Configure it yourself." };
}

export function* clockProblems({ name, state }: NewHost, controlPlane: HostState): Generator<Problem> {
  const skew = Math.abs(state.clockOffsetSeconds - controlPlane.clockOffsetSeconds);
  if (skew <= MAX_CLOCK_SKEW_SECONDS) return;
  const message = `its clock is ${Math.round(skew / 60)} minutes from the control plane's, so certificates would fail`;
  yield { hosts: [name], message, hint: "Synchronise the clocks." };
}

/** Both go into one variable, so ours would replace the host's. */
export function* kubeletArgsProblems({
  name,
  state,
  settings,
}: NamedHost & { settings: NodeSettings }): Generator<Problem> {
  if (!state.kubeletArgsFile || Object.keys(settings.kubelet_extra_args).length === 0) return;
  const hint = "Keep kubelet's flags in one of the two places.";
  yield {
    hosts: [name],
    message: `kubelet_extra_args would replace the flags in ${state.kubeletArgsFile}`,
    hint,
  };
}
