// How a run's end is put to users.
import { KeelsonError, messageOf, type Position } from "../../engine/errors.ts";
import { placeOf } from "../../engine/output/text.ts";
import { problemsOf } from "../../engine/playbook/problems.ts";
import type { Report } from "../../engine/run/events.ts";
import { toText } from "../../engine/values.ts";
import type { Result } from "../resources/playbook.ts";

const MAX_MESSAGE = 2000;
const MAX_HINT = 500;
const MAX_STDERR = 700;

/** A result before it is masked and bounded. */
export interface Ending extends Pick<Result, "reason" | "message" | "host" | "task"> {
  readonly position?: Position;
  readonly stderr?: string;
  readonly hint?: string;
}

export const INTERRUPTED: Ending = { reason: "Interrupted", message: "The run was stopped" };

/** Cutting may split a pair of surrogates, which UTF-8 cannot hold. */
const wellFormed = (text: string) => text.replace(/\p{Cs}/gu, "");
export const headOf = (text: string, most: number): string =>
  text.length > most ? `${wellFormed(text.slice(0, most - 3))}...` : text;
const tailOf = (text: string, most: number) =>
  text.length > most ? `...${wellFormed(text.slice(3 - most))}` : text;

export function endingOfError(error: unknown): Ending {
  if (!(error instanceof KeelsonError))
    return { reason: "Interrupted", message: `The run broke off: ${messageOf(error)}` };
  const [{ message, position, hint } = error, ...others] = problemsOf(error);
  const more = others.some((other) => other.message !== message) ? " (the log has more problems)" : "";
  return { reason: "Invalid", message: message + more, position, hint };
}

export function endingOfTask({ status, host, task, result, position, hint }: Report, title: string): Ending {
  const [message, stderr] = [
    toText(result["msg"] ?? "") || "The task failed",
    toText(result["stderr"] ?? ""),
  ];
  return {
    reason: status === "unreachable" ? "Unreachable" : "TaskFailed",
    message,
    stderr: message.includes(stderr.trim()) ? undefined : stderr,
    hint,
    host,
    task: title,
    position: position ?? task.position,
  };
}

/** `show` masks. It comes first, since a secret that is cut in two would no longer be found. */
export function resultOf(ending: Ending, show: (text: string) => string): Result {
  const { reason, host, task, position } = ending;
  const shown = (text = "") => show(text).trim();
  const rest = [tailOf(shown(ending.stderr), MAX_STDERR), headOf(shown(ending.hint), MAX_HINT)].filter(
    Boolean,
  );
  const room = MAX_MESSAGE - rest.reduce((length, part) => length + part.length + 1, 0);
  return {
    reason,
    ...(ending.message && { message: [headOf(shown(ending.message), room), ...rest].join("\n") }),
    ...(host && { host }),
    ...(task && { task }),
    ...(position && { position: shown(placeOf(position)) }),
  };
}
