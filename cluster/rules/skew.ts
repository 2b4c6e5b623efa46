// Kubernetes's version skew policy. Each rule gives the reason for refusing, or nothing.
import semver from "semver";

const KUBELET_LAG_MINORS = 3;

/** 1.34.3 for v1.34.3+vendor.1. */
export const plainVersion = (text: string | undefined): string | undefined => semver.coerce(text)?.version;

export const imageVersion = (image: string): string | undefined =>
  plainVersion(/:([^:/@]+)$/.exec(image.replace(/@.*/, ""))?.[1]);

const minorsAhead = (version: string, of: string) => semver.minor(version) - semver.minor(of);

/** For moving a control plane whose components run `running` to `target`: one minor at a time, and never down. */
export function upgradeRefusal(running: readonly string[], target: string): string | undefined {
  const sorted = running.toSorted(semver.compare);
  const [oldest, newest] = [sorted[0] ?? target, sorted.at(-1) ?? target];
  const minor = (ahead: number) => `${semver.major(oldest)}.${semver.minor(oldest) + ahead}`;
  const isUnderWay = minorsAhead(newest, oldest) > 0;
  const next = isUnderWay
    ? `The next step is to finish the upgrade to ${newest}`
    : `The next step is a later patch of ${minor(0)}, or ${minor(1)}`;
  if (semver.lt(target, newest)) return `${target} would be a downgrade from ${newest}. ${next}`;
  const isTooFar = semver.major(target) !== semver.major(oldest) || minorsAhead(target, oldest) > 1;
  return isTooFar ? `${target} is more than one minor above ${oldest}. ${next}` : undefined;
}

/** A kubelet may trail every API server by three minors, and lead none. */
export function kubeletRefusal(kubelet: string, apiServers: readonly string[]): string | undefined {
  const older = apiServers.find((server) => minorsAhead(kubelet, server) > 0);
  if (older) return `kubelet ${kubelet} would be newer than an API server on ${older}`;
  const newer = apiServers.find((server) => minorsAhead(server, kubelet) > KUBELET_LAG_MINORS);
  return newer && `kubelet ${kubelet} would be more than ${KUBELET_LAG_MINORS} minors behind ${newer}`;
}

/** Whether a runtime is too old for the ranges that a Kubernetes minor recommends. A newer one never moves down. */
export function mustMoveRuntime(installed: string, recommended: string): boolean {
  return !semver.satisfies(installed, recommended) && !semver.gtr(installed, recommended);
}
