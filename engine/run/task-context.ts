import type { TaskContext } from "../modules/module.ts";
import type { Task } from "../playbook/model.ts";
import { findFile } from "../search-path.ts";
import type { Turn } from "./loop.ts";
import { disconnect, stepTarget, taskHost } from "./task-host.ts";

/** What a module gets for one turn of a task. */
export function taskContext(
  task: Task,
  turn: Turn,
  delegate: string | undefined,
  signal: AbortSignal,
): TaskContext {
  const { settings, searchPath } = task.context;
  const { scope, host, info } = turn;
  const { run } = host.play;
  const isSecret = settings.get("no_log", scope) ?? false;
  return {
    hostName: host.name,
    host: taskHost(delegate ?? host.name, task, turn, signal),
    hostNamed: (name) => taskHost(name, task, turn, signal),
    disconnect: () => disconnect(delegate ?? host.name, task, host, turn.item),
    isLocal: () => stepTarget(delegate ?? host.name, task, host, turn.item).connection === "local",
    ask: run.options.ask,
    variables: scope,
    inventory: run.inventory,
    checkMode: settings.get("check_mode", scope) ?? run.options.check ?? false,
    wantsDiff: !isSecret && (settings.get("diff", scope) ?? run.options.diff ?? false),
    verbosity: run.options.verbosity ?? 0,
    signal,
    findFile: (kind, name) => findFile(searchPath, kind, name),
    mask: (secret) => run.masker.add(secret),
    progress(message) {
      if (!isSecret) run.emit({ type: "task_progress", task: info, host: host.name, message });
    },
    warn(message) {
      if (!isSecret) run.warn(message);
    },
  };
}
