import { Counter, Gauge } from "prom-client";
import type { Metrics } from "../runtime/metrics.ts";

/** Reports how many Playbooks are running, and gives the counter of those that have ended. */
export function measureRuns(
  { registry }: Metrics,
  countRunning: () => number,
): Counter<"executor" | "reason"> {
  const registers = [registry];
  const running: Gauge = new Gauge({
    name: "keelson_playbooks_running",
    help: "Playbooks that are running.",
    registers,
    collect: () => running.set(countRunning()),
  });
  return new Counter({
    name: "keelson_playbooks_finished_total",
    help: "Playbooks that have ended.",
    labelNames: ["executor", "reason"],
    registers,
  });
}
