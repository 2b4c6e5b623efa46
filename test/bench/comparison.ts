import { createPatch } from "diff";
import { outputOf } from "../lab/commands.ts";
import type { Lab } from "../lab/lab.ts";
import type { Runner } from "./runners.ts";
import type { Workload } from "./workload.ts";

/** Times runners on one workload. A run counts only if it succeeds and leaves the state that all others left. */
export class Comparison {
  readonly #lab: Lab;
  readonly #workload: Workload;
  #agreedState?: string;

  constructor(lab: Lab, workload: Workload) {
    this.#lab = lab;
    this.#workload = workload;
  }

  /** Seconds to take blank hosts to the workload's state. */
  async firstRun(runner: Runner) {
    await this.#onEveryHost(this.#workload.undo);
    return this.#time(runner, "first run", (changes) => changes > 0);
  }

  /** Seconds to find that there is nothing to do. */
  convergedRun(runner: Runner) {
    return this.#time(runner, "converged", (changes) => changes === 0);
  }

  #onEveryHost(command: string) {
    return Promise.all(this.#lab.hosts.map((host) => host.run(command)));
  }

  async #time(runner: Runner, kind: string, isExpected: (changes: number) => boolean) {
    const start = performance.now();
    const outcome = await runner.run();
    const seconds = (performance.now() - start) / 1000;

    outputOf(runner.label, outcome);
    if (runner.changesIn(outcome).filter(isExpected).length !== this.#lab.hosts.length) {
      throw new Error(`${runner.label} did not report the expected changes (${kind}):\n${outcome.output}`);
    }
    const state = (await this.#onEveryHost(`hostname && ${this.#workload.printState}`)).join("\n");
    this.#agreedState ??= state;
    if (state !== this.#agreedState) {
      throw new Error(
        `${runner.label} left another state:\n${createPatch("hosts", this.#agreedState, state)}`,
      );
    }
    return seconds;
  }
}
