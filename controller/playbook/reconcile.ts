import type { Context } from "../context.ts";
import { PLAYBOOK } from "../resources/playbook.ts";
import { Reconciler, wakeOnChange, wakeOwner } from "../runtime/queue.ts";
import { Runs, type RunOptions } from "./runs.ts";

export function playbookReconciler(context: Context, options: RunOptions) {
  const { log, metrics, playbooks, inventories, jobs } = context;
  const runs: Runs = new Runs(context, options, (playbook) => reconciler.wake(playbook));
  const reconciler = new Reconciler({
    name: PLAYBOOK.kind,
    concurrency: 16,
    log,
    metrics,
    reconcile: (key) => runs.reconcile(key),
  });
  wakeOnChange(reconciler, playbooks);
  wakeOwner(reconciler, jobs, PLAYBOOK);
  inventories.onChange((now, before) => {
    if (!now || now.metadata.generation === before?.metadata.generation) return;
    for (const { metadata, status } of context.playbooksOn(now.metadata)) {
      if (status?.phase === "Pending") reconciler.wake(metadata);
    }
  });
  return { reconciler, runs };
}
