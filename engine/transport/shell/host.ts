import type { Host, RunOptions, RunResult } from "../host.ts";
import type { Script } from "../script.ts";
import { Turns, unlessAborted } from "../waiting.ts";
import type { Account } from "./launch.ts";
import { Shell } from "./shell.ts";

/** Queues scripts for one account's shell, and opens another shell whenever the last has gone. */
export class ShellHost implements Host {
  readonly #account: Account;
  readonly #turns = new Turns();
  #shell: Shell | undefined;
  #opening: Promise<Shell> | undefined;
  #closedBy: Error | undefined;
  #stopOpening: ((reason: Error) => void) | undefined;

  constructor(account: Account) {
    this.#account = account;
  }

  run(script: Script, options: RunOptions = {}): Promise<RunResult> {
    return this.#turns.take(async () => {
      this.#throwIfClosed();
      // Local shells do not keep the program alive, but a script that is running has to.
      const hold = setInterval(() => {}, 60_000);
      try {
        const shell = this.#shell?.isOpen ? this.#shell : await unlessAborted(this.#open(), options.signal);
        this.#throwIfClosed();
        return await shell.run(script, options);
      } finally {
        clearInterval(hold);
      }
    }, options.signal);
  }

  /** Final: scripts that are running or queued reject with `reason`. */
  close(reason: Error): Promise<void> {
    this.#closedBy = reason;
    this.#stopOpening?.(reason);
    this.#shell?.close(reason);
    return this.#turns.take(async () => {});
  }

  #throwIfClosed(): void {
    if (this.#closedBy) throw this.#closedBy;
  }

  /** A caller that gives up leaves the attempt to the next one. */
  #open(): Promise<Shell> {
    this.#opening ??= new Promise<Shell>((resolve, reject) => {
      this.#stopOpening = reject;
      Shell.open(this.#account).then((shell) => {
        if (this.#closedBy) shell.close(this.#closedBy);
        resolve((this.#shell = shell));
      }, reject);
    }).finally(() => (this.#opening = undefined));
    return this.#opening;
  }
}
