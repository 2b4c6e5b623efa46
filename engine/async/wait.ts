import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError, UnreachableError } from "../errors.ts";
import type { TaskContext } from "../modules/module.ts";
import { Job, type JobRecord, type JobState, type Work } from "./job.ts";
import { LOST, OVERTIME_SECONDS, tooLate } from "./result.ts";

const FIRST_WAIT_MS = 10;

/** Runs `work` as a job to its end, through any loss of the connection, and removes the job. */
export async function runJob(task: TaskContext, record: JobRecord, work: Work, pollSeconds: number) {
  const { signal } = task;
  const job = new Job(task);
  const path = await job.create(record, work);
  const began = performance.now();
  const warn = () =>
    task.warn(`The async job in ${path} on ${task.hostName} goes on until it ends or reaches its limit`);
  signal.addEventListener("abort", warn);
  try {
    for (let wasReachable = true; ;) {
      const seen = await job.follow(record.limit, work.env).catch(onlyUnreachable);
      const isReachable = !(seen instanceof UnreachableError);
      if (isReachable && !(seen?.isSupervised && !seen.ending))
        return { id: job.id, ...(await collect(job, seen)) };
      const elapsed = performance.now() - began;
      if (elapsed > (record.limit + OVERTIME_SECONDS) * 1000)
        throw isReachable ? new KeelsonError(tooLate(record.limit)) : seen;
      if (wasReachable && !isReachable) task.progress("The connection was lost; the job goes on");
      wasReachable = isReachable;
      // Waiting a tenth of the time so far makes a job seem at most that much slower.
      const wait = Math.max(isReachable ? FIRST_WAIT_MS : 500, elapsed / 10);
      await sleep(Math.min(wait, pollSeconds * 1000), undefined, { signal });
    }
  } finally {
    signal.removeEventListener("abort", warn);
  }
}

function onlyUnreachable(error: unknown): UnreachableError {
  if (error instanceof UnreachableError) return error;
  throw error;
}

async function collect(job: Job, state: JobState | undefined) {
  // The result is worth more than a tidy folder.
  await job.remove().catch(onlyUnreachable);
  if (!state?.ending) throw new KeelsonError(LOST);
  return { ...state, ending: state.ending };
}
