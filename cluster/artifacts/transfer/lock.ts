import { setTimeout as sleep } from "node:timers/promises";
import lockfile from "proper-lockfile";
import { KeelsonError } from "../../../engine/errors.ts";

/** A holder renews its lock at half this age, so a killed run's lock lapses by itself. */
const STALE_MS = 10_000;
const POLL_MS = 100;

/** Does `work` while no other run holds `PATH.lock`. Its signal also fires if the lock is lost. */
export async function whileLocked<Result>(
  path: string,
  { signal, onWait }: { readonly signal?: AbortSignal; readonly onWait?: () => unknown },
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const lost = new AbortController();
  const onCompromised = () => lost.abort(new KeelsonError(`Another run took over ${path}.lock`));
  for (;;) {
    const release = await lockfile
      .lock(path, { realpath: false, stale: STALE_MS, onCompromised })
      .catch((error: NodeJS.ErrnoException) => {
        if (error.code !== "ELOCKED") throw error;
      });
    if (release) {
      try {
        return await work(signal ? AbortSignal.any([signal, lost.signal]) : lost.signal);
      } finally {
        if (!lost.signal.aborted) await release();
      }
    }
    await onWait?.();
    await sleep(POLL_MS, null, { signal });
  }
}
