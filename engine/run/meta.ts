import { KeelsonError } from "../errors.ts";
import type { Meta } from "../playbook/model.ts";
import type { Batch } from "./batch.ts";
import { active, type HostRun } from "./host-run.ts";
import { announce, conclude } from "./leaf.ts";
import { failureOf } from "./outcome.ts";
import { disconnect } from "./task-host.ts";

/** These concern the whole batch, so the first host's variables decide their condition. */
const BATCH_WIDE: readonly Meta["command"][] = [
  "clear_host_errors",
  "end_batch",
  "end_play",
  "refresh_inventory",
];

async function apply(batch: Batch, meta: Meta, host: HostRun): Promise<void> {
  const { run } = batch.play;
  switch (meta.command) {
    case "clear_facts":
      return run.variables.forgetFacts(host.name);
    case "clear_host_errors":
      for (const name of batch.play.hostNames) run.lost.delete(name);
      return;
    case "end_play":
    case "end_batch":
      batch.play.ended ||= meta.command === "end_play";
      for (const other of active(batch.hosts)) other.state = "ended";
      return;
    case "end_host":
      host.state = "ended";
      batch.play.departed.add(host.name);
      return;
    case "end_role":
      if (!meta.context.role) throw new KeelsonError("end_role must be inside a role");
      host.state = "leaving_role";
      return;
    case "refresh_inventory":
      return run.refreshInventory();
    case "reset_connection":
      return disconnect(host.name, meta, host);
    case "flush_handlers":
    case "noop":
  }
}

/** Carries out a meta step, which the recap does not count. Returns the hosts whose handlers are now due. */
export async function applyMeta(batch: Batch, meta: Meta, hosts: readonly HostRun[]): Promise<HostRun[]> {
  const affected: HostRun[] = [];
  for (const host of BATCH_WIDE.includes(meta.command) ? hosts.slice(0, 1) : hosts) {
    try {
      const scope = host.scope(meta);
      if (!meta.context.when.every((condition) => condition.holds(scope))) continue;
      await apply(batch, meta, host);
      affected.push(host);
    } catch (error) {
      conclude(announce(meta, [host]), host, failureOf(error), 0);
      batch.afterFailure(host, BATCH_WIDE.includes(meta.command));
    }
  }
  return meta.command === "flush_handlers" ? affected : [];
}
