import type { Host, RunOptions, RunResult } from "../host.ts";
import type { Script } from "../script.ts";
import type { Account } from "./launch.ts";
import { ShellPool } from "./pool.ts";

/** Runs each script on a free shell of one account. */
export class ShellHost implements Host {
  readonly #pool: ShellPool;
  readonly #running = new Set<Promise<RunResult>>();

  constructor(account: Account) {
    this.#pool = new ShellPool(account);
  }

  async run(script: Script, options: RunOptions = {}): Promise<RunResult> {
    // Local shells do not keep the program alive, but a script that is running has to.
    const hold = setInterval(() => {}, 60_000);
    const result = this.#pool.lend((shell) => shell.run(script, options), options.signal);
    this.#running.add(result);
    try {
      return await result;
    } finally {
      this.#running.delete(result);
      clearInterval(hold);
    }
  }

  /** Final: scripts that are running or queued reject with `reason`, and are stopped unless the link is lost. */
  async close(reason: Error, { isLost = false } = {}): Promise<void> {
    this.#pool.close(reason, isLost);
    await Promise.allSettled(this.#running);
  }
}
