import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/** Waits that long, or until `signal` aborts. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  setMaxListeners(Infinity, signal);
  await sleep(ms, undefined, { signal }).catch(() => {});
}

/** Doubles with each failure in a row. Jitter spreads out those that failed together. */
export const backOff = (failures: number, firstMs: number, longestMs: number): number =>
  Math.min(firstMs * 2 ** (failures - 1), longestMs) * (1 - Math.random() / 4);
