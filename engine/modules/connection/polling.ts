import { setTimeout } from "node:timers/promises";
import { KeelsonError, UnreachableError } from "../../errors.ts";
import type { Script } from "../../transport/script.ts";
import { SudoFailure } from "../../transport/shell/sudo.ts";
import { unlessAborted } from "../../transport/waiting.ts";
import type { TaskContext } from "../module.ts";

export const SECONDS = { type: "number", minimum: 0, maximum: 1_000_000 } as const;

export const CONNECT_TIMEOUT = {
  type: "number",
  exclusiveMinimum: 0,
  maximum: 3600,
  default: 5,
  aliases: ["connect_timeout_sec"],
  description: "Seconds to give a try. Each try that runs out of time adds as much again, up to six times.",
} as const;

const MOST_PATIENCE = 6;

export const pause = ({ signal }: TaskContext, seconds: number) =>
  setTimeout(seconds * 1000, undefined, { signal });

/** Gives the seconds since it was made. */
export function stopwatch(): () => number {
  const start = performance.now();
  return () => (performance.now() - start) / 1000;
}

/** Runs quick scripts on a host that may not answer. Its patience grows, so that a slow login succeeds too. */
export function prober({ host }: TaskContext, connectSeconds: number) {
  let multiple = 1;
  return async (script: Script) => {
    const patienceSeconds = connectSeconds * multiple;
    const elapsed = stopwatch();
    try {
      return await host.run(script, { patienceSeconds });
    } finally {
      if (elapsed() > 0.9 * patienceSeconds) multiple = Math.min(multiple + 1, MOST_PATIENCE);
    }
  };
}

/** The host answered, but not as awaited. */
export class NotYet extends KeelsonError {}

/** sudo fails until a new host's first boot has set it up. */
const mayPass = (error: unknown): error is KeelsonError =>
  [NotYet, UnreachableError, SudoFailure].some((kind) => error instanceof kind);

interface Polling {
  readonly timeoutSeconds: number;
  readonly sleepSeconds: number;
  /** Shown once the first try has failed. */
  readonly progress: string;
}

/** Repeats `attempt` while it fails for a reason that may pass. If the time runs out, gives the last reason. */
export async function poll(
  task: TaskContext,
  { timeoutSeconds, sleepSeconds, progress }: Polling,
  attempt: (signal: AbortSignal) => Promise<unknown>,
): Promise<string | undefined> {
  const expiry = new AbortController();
  const timer = globalThis.setTimeout(() => expiry.abort(), timeoutSeconds * 1000);
  const signal = AbortSignal.any([task.signal, expiry.signal]);
  let reason: string | undefined;
  try {
    for (;;) {
      try {
        // A try on a silent host can outlast the deadline, and is not waited for.
        await unlessAborted(attempt(signal), signal);
        return undefined;
      } catch (error) {
        if (!mayPass(error)) throw error;
        if (reason === undefined) task.progress(progress);
        reason = error.message;
      }
      await setTimeout(sleepSeconds * 1000, undefined, { signal });
    }
  } catch (error) {
    task.signal.throwIfAborted();
    if (!expiry.signal.aborted) throw error;
    return reason ?? "There was no answer";
  } finally {
    clearTimeout(timer);
  }
}
