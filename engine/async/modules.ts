// What `async` makes of a module.
import { KeelsonError, messageOf } from "../errors.ts";
import { commandTraits } from "../modules/commands/execute.ts";
import { commandModules } from "../modules/commands/index.ts";
import { invokeModule, type Invocation } from "../modules/invoke.ts";
import type { Module, Plan, TaskContext } from "../modules/module.ts";
import { failureOf } from "../run/outcome.ts";
import type { Host } from "../transport/host.ts";
import type { ValueMap } from "../values.ts";
import { Job } from "./job.ts";
import { jobFields, resultOf, tooLate } from "./result.ts";
import { runJob } from "./wait.ts";

export const DEFAULT_POLL_SECONDS = 15;

export interface AsyncSettings {
  /** Seconds. */
  readonly limit: number;
  /** The most seconds between looks at the job. With 0, the task does not wait for it. */
  readonly poll: number;
  /** Makes the run wait for `work` before it ends. */
  keep(this: void, work: Promise<void>): void;
}

/** Their work is on the operator's machine or on the connection, so a host has no job to do for them. */
const NEVER_ASYNC = new Set([
  "add_host",
  "assert",
  "debug",
  "fail",
  "group_by",
  "include_vars",
  "pause",
  "set_fact",
  "async_status",
  "fetch",
  "reboot",
  "wait_for_connection",
]);

export function checkAsync({ name }: Module): void {
  if (!NEVER_ASYNC.has(name)) return;
  const hint = "To limit how long it takes, use 'timeout'.";
  throw new KeelsonError(`${name} cannot run with 'async', because its work is not done on the host`, {
    hint,
  });
}

const started = (job: Job, path: string): Plan => ({
  result: { changed: true, ...jobFields(job.id, path, false) },
});

/** A user's command is one script, so its job needs nothing more of us. */
async function planCommand(
  module: Module,
  args: ValueMap,
  task: TaskContext,
  { limit, poll }: AsyncSettings,
): Promise<Plan> {
  const { result, change } = await module.plan(args, task);
  const work = change?.execution;
  const record = { limit, result, command: work && commandTraits(work) };
  if (poll > 0) {
    if (!work) return { result: { ...result, started: true, finished: true } };
    const state = await runJob(task, record, work, poll);
    return { result: { ...resultOf(state), ...jobFields(state.id, state.path, true) } };
  }
  const job = new Job(task);
  const path = await job.create(record, work);
  if (work) await job.launch(limit);
  return started(job, path);
}

/** Any other module decides here as it goes, and each of its scripts is a job with the time that is left. */
async function drive(
  module: Module,
  args: ValueMap,
  task: TaskContext,
  limit: number,
  poll: number,
): Promise<Invocation> {
  const deadline = performance.now() + limit * 1000;
  const clock = new AbortController();
  const expire = () => clock.abort(new KeelsonError(tooLate(limit)));
  const timer = setTimeout(expire, limit * 1000);
  const signal = AbortSignal.any([task.signal, clock.signal]);
  const host: Host = {
    async run(script, options = {}) {
      signal.throwIfAborted();
      // Output that is streamed, or a script that the module may cut short, needs the connection.
      if (options.stdout ?? options.signal)
        return task.host.run(script, {
          ...options,
          signal: AbortSignal.any([signal, options.signal ?? signal]),
        });
      const left = Math.max(1, Math.ceil((deadline - performance.now()) / 1000));
      const { ending } = await runJob(task, { limit: left }, { ...options, script }, poll);
      if (!ending.expired) return ending;
      expire();
      throw clock.signal.reason;
    },
  };
  try {
    return await invokeModule(module, args, { ...task, host, signal });
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    clearTimeout(timer);
  }
}

async function planDriven(
  module: Module,
  args: ValueMap,
  task: TaskContext,
  { limit, poll, keep }: AsyncSettings,
): Promise<Plan> {
  if (poll > 0) {
    const { result, diffs, ...learnt } = await drive(module, args, task, limit, poll);
    const change = diffs && { diffs, apply: async () => {} };
    return { ...learnt, change, result: { ...result, started: true, finished: true } };
  }
  const job = new Job(task);
  const path = await job.create({ limit, isDriven: true });
  const quiet = { ...task, wantsDiff: false, progress() {} };
  keep(
    drive(module, args, quiet, limit, DEFAULT_POLL_SECONDS)
      .catch(failureOf)
      .then(({ result }) => job.rewrite({ limit, result }))
      .catch((error: unknown) => {
        if (!task.signal.aborted)
          task.warn(
            `The result of ${module.name}'s async job on ${task.hostName} is lost: ${messageOf(error)}`,
          );
      }),
  );
  return started(job, path);
}

/** The module as a task with `async` runs it. Check mode starts no job. */
export function inBackground(module: Module, settings: AsyncSettings): Module {
  checkAsync(module);
  const plan = commandModules.includes(module) ? planCommand : planDriven;
  return {
    ...module,
    plan: (args, task) => (task.checkMode ? module.plan(args, task) : plan(module, args, task, settings)),
  };
}
