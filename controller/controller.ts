// Puts the controller together: endpoints for as long as it lives, and reconcilers for as long as it leads.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { Gauge } from "prom-client";
import { KeelsonError } from "../engine/errors.ts";
import { clusterReconciler } from "./cluster/reconcile.ts";
import { Workloads } from "./cluster/workloads.ts";
import { Context } from "./context.ts";
import { LEASE_NAME, LEASE_NAMESPACE } from "./install/pod.ts";
import { inventoryReconciler } from "./inventory/reconcile.ts";
import { Goals } from "./machine/goal.ts";
import { quarantineReconciler } from "./machine/quarantine.ts";
import { machineReconciler } from "./machine/reconcile.ts";
import { playbookReconciler } from "./playbook/reconcile.ts";
import type { RunOptions } from "./playbook/runs.ts";
import { poolReconciler } from "./pool/reconcile.ts";
import { RESOURCES } from "./resources/index.ts";
import { Api, ApiError } from "./runtime/api.ts";
import { serveEndpoints } from "./runtime/endpoints.ts";
import { lead } from "./runtime/lease.ts";
import type { Log } from "./runtime/log.ts";
import { Metrics } from "./runtime/metrics.ts";

export interface ControllerOptions extends RunOptions {
  readonly leaseSeconds: number;
  readonly address?: string;
  readonly port: number;
  readonly log: Log;
  /** Ends it in good order. */
  readonly signal: AbortSignal;
}

/** `context.api` stops working the moment that the Lease is lost. */
async function reconcileAll(
  context: Context,
  options: ControllerOptions,
  leading: AbortSignal,
  onStart: () => void,
) {
  const working = AbortSignal.any([leading, options.signal]);
  await context.start(working);
  if (working.aborted) return;
  const workloads = new Workloads(context.log, working);
  const goals = new Goals(context);
  const { reconciler, runs } = playbookReconciler(context, options);
  const others = [
    inventoryReconciler(context),
    clusterReconciler(context, workloads),
    machineReconciler(context, workloads, goals),
    poolReconciler(context, workloads, goals),
    quarantineReconciler(context),
  ];
  runs.resume();
  onStart();
  // A run must not go on while we wait for a reconcile to end, and that reconcile may yet begin one.
  working.addEventListener("abort", () => void runs.stopConfined());
  await Promise.all([reconciler, ...others].map((one) => one.start(working)));
  const stopped = await runs.stopConfined();
  // What is not recorded here, the next leader records.
  if (!leading.aborted) await Promise.allSettled(stopped.map((playbook) => runs.reconcile(playbook)));
}

/** Any other trouble with the API may pass, and is logged while it lasts. */
async function requireDefinitions(api: Api): Promise<void> {
  for (const resource of RESOURCES) {
    await api.get(resource, { namespace: LEASE_NAMESPACE, name: LEASE_NAME }).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.status === 404)) return;
      throw new KeelsonError(`The cluster has no CRD for ${resource.kind}`, {
        hint: "Apply `keelson manifests --crds`.",
      });
    });
  }
}

/** Runs until `signal` aborts. Throws if it loses its Lease, since a fresh process is the safe way to stand by again. */
export async function runController(options: ControllerOptions): Promise<void> {
  const { log, signal, leaseSeconds, address, port } = options;
  const api = Api.fromEnvironment();
  await requireDefinitions(api.until(AbortSignal.timeout(10_000)));
  const metrics = new Metrics();
  const leader = new Gauge({
    name: "keelson_leader",
    help: "1 while it holds the Lease.",
    registers: [metrics.registry],
  });
  // A standby is ready too, or no rollout could ever replace the leader.
  let isReady = true;
  const endpoints = await serveEndpoints({
    address,
    port,
    metrics,
    isReady: () => isReady && !signal.aborted,
  });
  log.info({ port: endpoints.port }, "Serving health checks and metrics");

  const identity = `${hostname()}_${randomUUID()}`;
  const lease = {
    name: LEASE_NAME,
    namespace: LEASE_NAMESPACE,
    identity,
    leaseSeconds,
    log,
    signal,
  };
  const ending = await lead(api, lease, (leading) => {
    isReady = false;
    leader.set(1);
    return reconcileAll(new Context(api.until(leading), log, metrics), options, leading, () => {
      isReady = true;
      log.info("Reconciling");
    });
  }).finally(endpoints.close);
  if (ending === "lost") throw new KeelsonError("The controller has lost its Lease");
}
