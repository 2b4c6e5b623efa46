import { memo } from "../memo.ts";
import type { Include, LeafStep, Task } from "../playbook/model.ts";
import { Journal } from "../variables/journal.ts";
import type { Batch } from "./batch.ts";
import { allOf } from "./concurrency.ts";
import type { TaskInfo } from "./events.ts";
import { handlersFor } from "./handlers.ts";
import type { HostRun } from "./host-run.ts";
import { runTurns, type Perform, type Turn } from "./loop.ts";
import { failureOf, reportOf, statusOf, type Outcome } from "./outcome.ts";
import { displayName } from "./play-run.ts";

/** Tells the outside that a step starts on these hosts. */
export function announce(step: LeafStep, hosts: readonly [HostRun, ...HostRun[]]): TaskInfo {
  const [first] = hosts;
  const { run } = first.play;
  const task: TaskInfo = {
    id: run.idOf(step),
    name: displayName(step.name, step.title, () => first.scope(step)),
    action: step.action,
    role: step.context.role?.name,
    isHandler: step.context.inHandler,
    showsResult: step.kind === "task" && (step.module.showsResult ?? false),
    position: step.position,
  };
  run.emit({ type: "task_started", task, hosts: hosts.map(({ name }) => name) });
  return task;
}

/** Counts and reports an outcome, and stops the host if that is what follows from it. */
export function conclude(task: TaskInfo, host: HostRun, outcome: Outcome, durationMs: number): void {
  const { run } = host.play;
  const { result } = outcome;
  const status = statusOf(result);
  const ignored =
    status === "failed" ? outcome.ignoresErrors : status === "unreachable" && outcome.ignoresUnreachable;
  const rescued = status === "failed" && !ignored && host.rescuers > 0;
  if (status === "skipped") run.count(host.name, "skipped");
  else if (ignored || status === "ok" || status === "changed") {
    run.count(host.name, "ok");
    if (ignored) run.count(host.name, "ignored");
    if (result["changed"]) run.count(host.name, "changed");
  } else {
    run.count(host.name, rescued ? "rescued" : status);
    host.stop(status, {
      ansible_failed_task: { name: task.name, action: task.action },
      ansible_failed_result: result,
    });
  }
  if (status !== "skipped") host.tasksRun += 1;
  const handling = ignored ? "ignored" : rescued ? "rescued" : undefined;
  const looped = outcome.looped ?? false;
  run.emit({
    type: "task_finished",
    task,
    host: host.name,
    ...reportOf(looped ? { ...outcome, result: { ...result, results: undefined } } : outcome),
    handling,
    looped,
    durationMs,
  });
}

function notify(host: HostRun, outcome: Outcome): Outcome {
  if (statusOf(outcome.result) !== "changed") return outcome;
  const nameOf = (handler: LeafStep) => displayName(handler.name, handler.title, () => host.scope(handler));
  try {
    for (const notification of new Set(outcome.notify)) {
      for (const handler of handlersFor(notification, host.play.handlers, nameOf)) {
        memo(host.notified, handler, () => new Map()).set(nameOf(handler), host.includeItems);
      }
    }
    return outcome;
  } catch (error) {
    const failure = failureOf(error);
    return {
      ...outcome,
      ...failure,
      result: { ...outcome.result, ...failure.result, changed: true },
      looped: false,
    };
  }
}

/** The settings that concern all the hosts, which the first host's variables decide. */
function groupSettings(batch: Batch, step: Task | Include, first: HostRun) {
  const { settings } = step.context;
  const scope = first.scope(step);
  const runsOnce = settings.get("run_once", scope) ?? false;
  return {
    once: runsOnce || (batch.inLockstep && step.kind === "task" && step.module.oncePerPlay === true),
    throttle: settings.get("throttle", scope) ?? 0,
    isFatal: runsOnce || (settings.get("any_errors_fatal", scope) ?? false),
  };
}

/** Runs a task or an include on `hosts`, and waits for them all. */
export async function runLeaf(
  batch: Batch,
  step: Task | Include,
  hosts: readonly HostRun[],
  perform: Perform,
) {
  const [first, ...others] = hosts;
  if (!first) return;
  let settings: ReturnType<typeof groupSettings>;
  try {
    settings = groupSettings(batch, step, first);
  } catch (error) {
    const task = announce(step, [first, ...others]);
    for (const host of hosts) conclude(task, host, failureOf(error), 0);
    return batch.afterFailure(first, false);
  }
  const { once, throttle, isFatal } = settings;
  const { run } = batch.play;

  const runOn = async (runners: readonly [HostRun, ...HostRun[]]) => {
    const task = announce(step, runners);
    const runHost = async (host: HostRun) => {
      const started = performance.now();
      const sharers = (once ? batch.hosts : [host]).map(({ name }) => name);
      const journal = new Journal();
      const learn: Turn["learn"] = (learnt, delegate) => {
        for (const name of delegate ? [delegate] : sharers) run.variables.remember(name, learnt, journal);
      };
      const outcome = notify(host, await runTurns(step, task, host, learn, perform));
      // Conditions and later items see what a task learns, but only a task that succeeds leaves it behind.
      if (statusOf(outcome.result) === "failed") run.variables.retract(journal);
      const variables = step.register ? { [step.register]: outcome.result } : undefined;
      for (const name of sharers) run.variables.remember(name, { variables });
      conclude(task, host, outcome, Math.round(performance.now() - started));
    };
    await allOf(runners.map((host) => batch.schedule(step, throttle, () => runHost(host))));
    const culprit = runners.find(({ state }) => state === "failed" || state === "unreachable");
    if (culprit) batch.afterFailure(culprit, isFatal);
    return culprit;
  };

  if (!once) await runOn([first, ...others]);
  else if (batch.inLockstep) await runOn([first]);
  else {
    const culprit = await batch.once(step, first, () => runOn([first]));
    if (culprit && first.state === "active") first.stop("failed", culprit.failure);
  }
}
