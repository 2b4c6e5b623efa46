// What a pool's spec amounts to.
import type { Pool } from "../resources/pool.ts";
import { milliseconds } from "../resources/schema.ts";

const shareOf = (amount: number | string, size: number) =>
  typeof amount === "number" ? amount : (parseInt(amount) * size) / 100;

/** A pool of control planes has at least one: only deleting the cluster takes the last. */
export function policyOf({
  role,
  replicas,
  minReplicas = 0,
  maxReplicas = Infinity,
  rollout,
  timeouts,
  healing,
}: Pool["spec"]) {
  const isControlPlane = role === "ControlPlane";
  const desired = Math.max(Math.min(replicas, maxReplicas), minReplicas, isControlPlane ? 1 : 0);
  const surge = Math.ceil(shareOf(rollout.maxSurge, desired));
  const unavailable = Math.floor(shareOf(rollout.maxUnavailable, desired));
  // With fewer than three, a control plane can only go once its successor has come.
  const maxUnavailable = isControlPlane ? Number(surge === 0 && desired >= 3) : unavailable;
  return {
    isControlPlane,
    desired,
    replaces: rollout.strategy === "Rolling",
    maxSurge: isControlPlane ? 1 - maxUnavailable : surge + unavailable === 0 ? 1 : surge,
    maxUnavailable,
    minReadyMs: rollout.minReadySeconds * 1000,
    healthTimeoutMs: milliseconds(timeouts.health),
    maxHealing: healing.enabled ? healing.maxAtOnce : 0,
  };
}
