import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_POLL_SECONDS, inBackground } from "../async/modules.ts";
import { KeelsonError, messageOf } from "../errors.ts";
import { asList } from "../lookups/lists.ts";
import { invokeModule } from "../modules/invoke.ts";
import { TaskFailure } from "../modules/module.ts";
import type { Condition, Task } from "../playbook/model.ts";
import { canonicalKey } from "../schema/coerce.ts";
import type { Scope } from "../scope.ts";
import { entriesOf, isMap, kindOf, own, toText, type ValueMap } from "../values.ts";
import { evaluate } from "../variables/deferred.ts";
import type { Turn } from "./loop.ts";
import { failureOf, statusOf, type Outcome } from "./outcome.ts";
import { taskContext } from "./task-context.ts";

const DEFAULT_RETRIES = 3;
const DEFAULT_DELAY_SECONDS = 5;
const VARIABLE_PATH = /^\w+(\.\w+|\[(\d+|'[^'\\]*'|"[^"\\]*")\])*$/;

function argumentsOf({ args, module, writtenExpressions }: Task, scope: Scope): ValueMap {
  const entries = args.flatMap((source) => {
    const map = evaluate(source, scope);
    if (!isMap(map))
      throw new KeelsonError(`The arguments of ${module.name} must be a map, not ${kindOf(map)}`);
    return entriesOf(map).map(([key, value]) => [canonicalKey(module.schema, key), value] as const);
  });
  const merged = Object.fromEntries(entries);
  for (const key of module.expressions ?? []) {
    for (const source of asList(own(merged, key) ?? []).map(toText)) {
      if (writtenExpressions?.has(source) || VARIABLE_PATH.test(source)) continue;
      throw new KeelsonError(`A template in '${key}' may give only a variable's name, not an expression`, {
        hint: "Write the expression out, without {{ }}.",
      });
    }
  }
  return merged;
}

/** A signal that also aborts when the task's time is up, and a function that stops the clock. */
function deadline(outer: AbortSignal, seconds: number): [AbortSignal, () => void] {
  if (seconds === 0) return [outer, () => {}];
  const controller = new AbortController();
  const expire = () =>
    controller.abort(
      new TaskFailure(`The task was stopped at its timeout of ${seconds} s`, {
        timedout: { period: seconds },
      }),
    );
  const timer = setTimeout(expire, seconds * 1000);
  return [AbortSignal.any([outer, controller.signal]), () => clearTimeout(timer)];
}

/** Only its own time limit can stop a job, so a timeout shortens that. */
function timed({ module, context: { settings } }: Task, { scope, host }: Turn) {
  const timeout = settings.get("timeout", scope) ?? 0;
  const seconds = settings.get("async", scope);
  if (!seconds) return { module, timeout };
  const poll = settings.get("poll", scope) ?? DEFAULT_POLL_SECONDS;
  const limit = poll > 0 && timeout > 0 ? Math.min(seconds, Math.ceil(timeout)) : seconds;
  const keep = (work: Promise<void>) => host.play.run.background.push(work);
  return { module: inBackground(module, { limit, poll, keep }), timeout: poll > 0 ? 0 : timeout };
}

async function invoke(task: Task, args: ValueMap, turn: Turn): Promise<Outcome> {
  const { settings } = task.context;
  const { scope, host } = turn;
  const { run } = host.play;
  const delegate = settings.get("delegate_to", scope);
  if (delegate?.trim() === "")
    throw new KeelsonError("delegate_to is empty", { hint: "To not delegate, give it `omit`." });
  const keeper = delegate && settings.get("delegate_facts", scope) ? delegate : undefined;
  const { module, timeout } = timed(task, turn);
  const [signal, stopClock] = deadline(run.signal, timeout);
  try {
    const { result, diffs, ...learnt } = await invokeModule(
      module,
      args,
      taskContext(task, turn, delegate, signal),
    );
    if (!result["failed"]) turn.learn(learnt, keeper);
    return { result, diffs, delegate };
  } catch (error) {
    run.signal.throwIfAborted();
    return { ...failureOf(signal.aborted ? signal.reason : error), delegate };
  } finally {
    stopClock();
  }
}

/** Whether all the conditions hold, with `result` under the task's registered name. */
function holdFor(
  result: ValueMap,
  conditions: readonly Condition[],
  task: Task,
  { host, item }: Turn,
): boolean {
  if (task.register) host.play.run.variables.remember(host.name, { variables: { [task.register]: result } });
  if (conditions.length === 0) return false;
  // Here the result outranks even an extra variable of that name.
  const variables = new Map(Array.from(item?.keys() ?? [], (name) => [name, item?.get(name) ?? null]));
  if (task.register) variables.set(task.register, result);
  const scope = host.scope(task, variables);
  return conditions.every((condition) => condition.holds(scope));
}

/** Applies changed_when, then failed_when. */
function judge(outcome: Outcome, task: Task, turn: Turn): Outcome {
  let { result } = outcome;
  if (result["unreachable"] || result["skipped"] || result["timedout"]) return outcome;
  try {
    if (task.changedWhen?.length)
      result = { ...result, changed: holdFor(result, task.changedWhen, task, turn) };
    if (task.failedWhen?.length) {
      const failed = holdFor(result, task.failedWhen, task, turn);
      const msg = failed && !result["failed"] ? { msg: result["msg"] || "failed_when holds" } : {};
      result = { ...result, ...msg, failed, failed_when_result: failed };
    }
    return { ...outcome, result };
  } catch (error) {
    // A module that failed leaves out fields that the conditions expect, and its own message says more.
    if (result["failed"])
      return { ...outcome, result, hint: `Its condition failed too: ${messageOf(error)}` };
    const failure = failureOf(error);
    return { ...outcome, ...failure, result: { ...result, failed: true, msg: failure.result["msg"] } };
  }
}

/** Runs a task's module for one turn, trying again as `until` and `retries` ask. */
export async function performTask(task: Task, turn: Turn): Promise<Outcome> {
  const { settings } = task.context;
  const { scope, host, info } = turn;
  const { run } = host.play;
  const args = argumentsOf(task, scope);
  const until = task.until ?? [];
  const retries = settings.get("retries", scope) ?? (until.length > 0 ? DEFAULT_RETRIES : 0);
  const retrying = retries > 0 || until.length > 0;
  for (let attempts = 1; ; attempts++) {
    const invoked = await invoke(task, args, turn);
    const outcome = judge(
      retrying ? { ...invoked, result: { ...invoked.result, attempts } } : invoked,
      task,
      turn,
    );
    const status = statusOf(outcome.result);
    if (status === "unreachable" || status === "skipped") return outcome;
    // This also registers the result, so that a loop's next item sees it.
    const satisfied = holdFor(outcome.result, until, task, turn);
    if (!retrying || satisfied || (until.length === 0 && status !== "failed")) return outcome;
    if (attempts > retries) {
      const msg = outcome.result["msg"] || `'until' did not hold in ${attempts} tries`;
      // Only `failed_when: false` excuses this. Any other condition was about one try.
      const isExcused = task.failedWhen?.some(({ source }) => source.toLowerCase() === "false");
      const verdict = { failed: true, failed_when_result: task.failedWhen && !isExcused };
      // Ansible reports one attempt fewer than it made, and roles compare against that.
      return { ...outcome, result: { ...outcome.result, ...verdict, msg, attempts: Math.max(retries, 1) } };
    }
    run.emit({
      type: "task_progress",
      task: info,
      host: host.name,
      message: `retry ${attempts} of ${retries}`,
    });
    await sleep((settings.get("delay", scope) ?? DEFAULT_DELAY_SECONDS) * 1000, undefined, {
      signal: run.signal,
    });
  }
}
