import { KeelsonError, messageOf, UnreachableError } from "../errors.ts";
import { TaskFailure } from "../modules/module.ts";
import type { ValueMap } from "../values.ts";
import type { Report, Status } from "./events.ts";

/** What a task, or one item of its loop, came to on one host. */
export interface Outcome extends Pick<Report, "result" | "delegate" | "diffs" | "position" | "hint"> {
  /** The names to notify if the task changed something. */
  readonly notify?: readonly string[];
  readonly ignoresErrors?: boolean;
  readonly ignoresUnreachable?: boolean;
  /** The result is kept out of events. */
  readonly secret?: boolean;
  readonly looped?: boolean;
}

export function statusOf({ unreachable, failed, failed_when_result, skipped, changed }: ValueMap): Status {
  if (unreachable) return "unreachable";
  if (failed && failed_when_result !== false) return "failed";
  if (skipped) return "skipped";
  return changed ? "changed" : "ok";
}

export function failureOf(error: unknown): Outcome {
  if (!(error instanceof KeelsonError)) {
    const exception = error instanceof Error ? error.stack : undefined;
    return { result: { changed: false, failed: true, msg: messageOf(error), exception } };
  }
  const fields = error instanceof TaskFailure ? error.result : {};
  const verdict = error instanceof UnreachableError ? { unreachable: true } : { failed: true };
  const { message: msg, position, hint } = error;
  return { result: { changed: false, ...fields, ...verdict, msg }, position, hint };
}

/** The part of an outcome that may leave the engine. */
export function reportOf({
  result,
  delegate,
  diffs,
  position,
  hint,
  secret,
}: Outcome): Omit<Report, "task" | "host"> {
  const status = statusOf(result);
  if (!secret) return { status, result, delegate, diffs, position, hint };
  return { status, position, result: { changed: result["changed"], msg: "The result is hidden by no_log" } };
}
