/** Gives each step of connecting its own time. */
export class StepTimer {
  readonly #timer: NodeJS.Timeout;
  #waits = 0;

  constructor(seconds: number, expire: (reason: string) => void) {
    this.#timer = setTimeout(() => {
      if (this.#waits > 0) this.restart();
      else expire(`no answer in ${seconds} s`);
    }, seconds * 1000);
  }

  /** Does nothing after `stop`. */
  restart(): void {
    this.#timer.refresh();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  /** The time that `work` takes, such as the user's typing, does not count. */
  async patiently<Result>(work: Promise<Result>): Promise<Result> {
    this.#waits += 1;
    try {
      return await work;
    } finally {
      this.#waits -= 1;
      this.restart();
    }
  }
}
