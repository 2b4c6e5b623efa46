import type { Context } from "../context.ts";
import { reconcilerFor } from "../reconciler.ts";
import { PLAYBOOK } from "../resources/playbook.ts";
import { wakeOwner } from "../runtime/queue.ts";
import { Runs, type RunOptions } from "./runs.ts";

export function playbookReconciler(context: Context, options: RunOptions) {
  const { playbooks, inventories, jobs } = context;
  const runs: Runs = new Runs(context, options, (playbook) => reconciler.wake(playbook));
  const reconciler = reconcilerFor(context, PLAYBOOK, playbooks, "Succeeded", (key) => runs.reconcile(key));
  wakeOwner(reconciler, jobs, PLAYBOOK);
  inventories.onChange((now, before) => {
    if (!now || now.metadata.generation === before?.metadata.generation) return;
    for (const { metadata, status } of context.playbooksOn(now.metadata)) {
      if (status?.phase === "Pending") reconciler.wake(metadata);
    }
  });
  return { reconciler, runs };
}
