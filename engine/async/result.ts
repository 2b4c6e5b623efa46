import { commandResult } from "../modules/commands/execute.ts";
import type { ValueMap } from "../values.ts";
import type { JobState } from "./job.ts";
import { GRACE_SECONDS } from "./supervisor.ts";

/** How long past its limit a job may take to be stopped and to say so. */
export const OVERTIME_SECONDS = GRACE_SECONDS + 12;

export const LOST = "The async job ended without a result: it was killed, or its host restarted";
const ABANDONED = "The async job has no result: the run that was carrying it out ended or lost the host";

export const tooLate = (limit: number): string =>
  `async task did not complete within the requested time - ${limit}s`;

/** The result of the job's task, or undefined while it runs. */
export function resultOf({ record, ending, isSupervised, start, now }: JobState): ValueMap | undefined {
  const { limit, result, command, isDriven } = record;
  if (isDriven)
    return now - start > (limit + OVERTIME_SECONDS) * 1000 ? { failed: true, msg: ABANDONED } : undefined;
  if (!command) return result;
  if (!ending) return isSupervised ? undefined : { failed: true, msg: LOST };
  return {
    changed: true,
    ...result,
    ...commandResult(command, ending, start, Math.max(start, ending.time)),
    ...(ending.expired && { failed: true, msg: tooLate(limit) }),
  };
}

export const jobFields = (id: string, path: string, finished: boolean): ValueMap => ({
  ansible_job_id: id,
  results_file: path,
  started: true,
  finished,
});
