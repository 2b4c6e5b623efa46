import semver from "semver";
import { CONTROL_PLANE_PORTS, WORKER_PORTS } from "../config/kubeadm.ts";
import { valueAt } from "../config/overrides.ts";
import type { HostState } from "../host/state.ts";
import type { Problem } from "../problems.ts";
import type { ClusterSettings } from "../settings.ts";
import type { Release } from "../versions.ts";

export interface NewHost {
  readonly name: string;
  readonly controlPlane: boolean;
  readonly state: HostState;
  readonly ignoredChecks: readonly string[];
}

// kubeadm's own limits, which it would only enforce after the host has been changed.
const CONTROL_PLANE_PROCESSORS = 2;
const CONTROL_PLANE_MEMORY_MIB = 1700;

/** Certificates are backdated by five minutes; past that, a fresh one is not yet valid on a slower host. */
const MAX_CLOCK_SKEW_SECONDS = 300;

export function refusesCgroupV1(release: Release, settings: ClusterSettings): boolean {
  const chosen = valueAt(settings.kubelet_config, "failCgroupV1");
  return typeof chosen === "boolean" ? chosen : release.kubeletRefusesCgroupV1;
}

/** The packages that add_node installs. An offline host has to bring its own. */
export const packagesFor = ({ missingCommands }: HostState, settings: ClusterSettings): string[] =>
  settings.pod_network === "builtin" && missingCommands.includes("nft") ? ["nftables"] : [];

/** What unfits a host to become a node of any cluster. */
export function* fitnessProblems({ name, controlPlane, state, ignoredChecks }: NewHost): Generator<Problem> {
  const problem = (message: string, hint?: string) => ({ hosts: [name], message, hint });
  const checks = (check: string) =>
    !ignoredChecks.some((ignored) => [check, "all"].includes(ignored.toLowerCase()));
  const missing = state.missingCommands.filter((command) => command !== "nft");

  if (!state.arch) yield problem(`is ${state.machine}, and only amd64 and arm64 are supported`);
  if (!state.hasSystemd) yield problem("does not run systemd");
  if (missing.length > 0) yield problem(`lacks ${missing.join(", ")}`);
  if (state.runsForeignContainerd) {
    yield problem(
      "runs a containerd that Keelson did not install, and replacing it would disturb its containers",
      "Stop and uninstall it first.",
    );
  }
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

/** What unfits a host for this cluster's version and settings. */
export function* compatibilityProblems(
  { name, state }: NewHost,
  settings: ClusterSettings,
  release: Release,
): Generator<Problem> {
  const problem = (message: string, hint?: string) => ({ hosts: [name], message, hint });
  if (!state.hasCgroupV2 && refusesCgroupV1(release, settings)) {
    yield problem(
      `uses cgroup v1, on which kubelet ${release.minor} refuses to start`,
      "Boot it with cgroup v2, or set failCgroupV1: false in kubelet_config.",
    );
  }
  // A bundle may hold another build, such as the static one.
  const hasGlibc = semver.satisfies(semver.coerce(state.glibc) ?? "", `>=${release.containerdGlibc}`);
  if (settings.kube_bundle === undefined && !hasGlibc) {
    yield problem(
      `has ${state.glibc ? `glibc ${state.glibc}` : "no glibc"}, and upstream's containerd needs ${release.containerdGlibc}`,
      "Use a newer system, or a kube_bundle with containerd's static build.",
    );
  }
  if (settings.kube_bundle !== undefined && packagesFor(state, settings).length > 0) {
    yield problem(
      "lacks nft, which the built-in network needs and a bundle does not hold",
      "Install nftables.",
    );
  }
  if (settings.pod_network === "builtin" && state.foreignCniConfigs.length > 0) {
    yield problem(
      `has another pod network's ${state.foreignCniConfigs.join(", ")} in /etc/cni/net.d`,
      "Remove it, or set pod_network: none.",
    );
  }
}

export function* clockProblems({ name, state }: NewHost, controlPlane: HostState): Generator<Problem> {
  const skew = Math.abs(state.clockOffsetSeconds - controlPlane.clockOffsetSeconds);
  if (skew <= MAX_CLOCK_SKEW_SECONDS) return;
  const message = `its clock is ${Math.round(skew / 60)} minutes from the control plane's, so certificates would fail`;
  yield { hosts: [name], message, hint: "Synchronise the clocks." };
}
