/** Waits for `work`, or rejects with the signal's reason as soon as it aborts. The work itself goes on. */
export function unlessAborted<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Waits for `work`, or rejects with `late()` after `seconds`. The work itself goes on. */
export function within<Result>(seconds: number, work: Promise<Result>, late: () => Error): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(late()), seconds * 1000);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Runs jobs one at a time, in order. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve();

  /** `signal` gives up a place in the line. Once `job` has begun, it alone decides when to end. */
  take<Result>(job: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const previous = this.#last;
    const result = unlessAborted(previous, signal).then(job);
    const next = () => previous;
    this.#last = result.then(next, next);
    return result;
  }
}
