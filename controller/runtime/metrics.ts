import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";

export class Metrics {
  readonly registry = new Registry();
  readonly #common = { registers: [this.registry], labelNames: ["reconciler"] as const };

  readonly reconciles = new Counter({
    ...this.#common,
    name: "keelson_reconciles_total",
    help: "Reconciles that have ended.",
  });

  readonly errors = new Counter({
    ...this.#common,
    name: "keelson_reconcile_errors_total",
    help: "Reconciles that have failed, other than by a passing conflict.",
  });

  readonly duration = new Histogram({
    ...this.#common,
    name: "keelson_reconcile_duration_seconds",
    help: "How long reconciles take.",
  });

  readonly queueDepth = new Gauge({
    ...this.#common,
    name: "keelson_queue_depth",
    help: "Objects that wait for their turn to be reconciled.",
  });

  constructor() {
    collectDefaultMetrics({ register: this.registry });
  }
}
