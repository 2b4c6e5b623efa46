import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError, UnreachableError } from "../engine/errors.ts";
import type { TaskContext } from "../engine/modules/module.ts";

const POLL_MS = 500;

/** Repeats `obstacle` until it names none. An API that is briefly away counts as one. */
export async function waitUntil(
  subject: string,
  obstacle: () => Promise<string | undefined>,
  task: Pick<TaskContext, "progress" | "signal">,
  seconds: number,
  hint?: string,
): Promise<void> {
  const deadline = performance.now() + seconds * 1000;
  for (let said; ; await sleep(POLL_MS, undefined, { signal: task.signal })) {
    const reason = await obstacle().catch((error: unknown) => {
      task.signal.throwIfAborted();
      if (!(error instanceof KeelsonError) || error instanceof UnreachableError) throw error;
      return error.message;
    });
    if (reason === undefined) return;
    if (performance.now() > deadline)
      throw new KeelsonError(`Gave up on ${subject} after ${seconds} s: ${reason}`, { hint });
    if (reason !== said) task.progress(`Waiting for ${subject}: ${(said = reason)}`);
  }
}
