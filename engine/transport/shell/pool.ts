import type { Account } from "./launch.ts";
import { Shell } from "./shell.ts";
import { PasswordRefused } from "./sudo.ts";

/** With another account's shell and one that stops a script, this fills sshd's default MaxSessions. */
export const MOST_SHELLS = 8;
/** Quick scripts are through the queue before another shell could start. */
const GROW_AFTER_MS = 25;
/** Sessions come free as other shells end, so refusals only lengthen that wait, up to this. */
const GROW_AFTER_MOST_MS = 10_000;

interface Waiter {
  readonly resolve: (shell: Shell) => void;
  readonly reject: (reason: unknown) => void;
}

/** One account's shells: one, and spares while scripts are kept waiting and the server has room. */
export class ShellPool {
  readonly #account: Account;
  readonly #idle: Shell[] = [];
  readonly #busy = new Set<Shell>();
  /** In order of arrival. */
  readonly #waiters = new Set<Waiter>();
  #limit = MOST_SHELLS;
  #isOpening = false;
  #growth: NodeJS.Timeout | undefined;
  #growAfterMs = GROW_AFTER_MS;
  #closedBy: Error | undefined;

  constructor(account: Account) {
    this.#account = account;
  }

  /** Gives `work` a shell to itself. `signal` gives up a place in the queue. */
  async lend<Result>(work: (shell: Shell) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const shell = await this.#take(signal);
    try {
      if (this.#closedBy) throw this.#closedBy;
      return await work(shell);
    } finally {
      this.#busy.delete(shell);
      if (shell.isOpen) this.#idle.push(shell);
      else {
        this.#growAfterMs = GROW_AFTER_MS;
        this.#cancelGrowth();
      }
      this.#serve();
    }
  }

  close(reason: Error, isLost: boolean): void {
    this.#closedBy = reason;
    this.#rejectWaiters(reason);
    this.#serve();
    for (const shell of [...this.#idle, ...this.#busy]) {
      if (isLost) shell.lose(reason);
      else shell.close(reason);
    }
  }

  #take(signal: AbortSignal | undefined): Promise<Shell> {
    if (this.#closedBy) throw this.#closedBy;
    signal?.throwIfAborted();
    let abort: () => void;
    return new Promise<Shell>((resolve, reject) => {
      const waiter = { resolve, reject };
      abort = () => {
        this.#waiters.delete(waiter);
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", abort);
      this.#waiters.add(waiter);
      this.#serve();
    }).finally(() => signal?.removeEventListener("abort", abort));
  }

  #serve(): void {
    for (const waiter of this.#waiters) {
      let shell = this.#idle.pop();
      while (shell && !shell.isOpen) shell = this.#idle.pop();
      if (!shell) return this.#provide();
      this.#waiters.delete(waiter);
      this.#busy.add(shell);
      waiter.resolve(shell);
    }
    this.#cancelGrowth();
  }

  #cancelGrowth(): void {
    clearTimeout(this.#growth);
    this.#growth = undefined;
  }

  /** Someone waits, and no shell is idle. Shells open one at a time, so a wrong password is tried only once. */
  #provide(): void {
    if (this.#isOpening) return;
    if (this.#busy.size === 0) return void this.#open(false);
    if (this.#growth || this.#busy.size >= this.#limit) return;
    this.#growth = setTimeout(() => {
      this.#growth = undefined;
      if (this.#waiters.size > 0 && !this.#isOpening) void this.#open(true);
    }, this.#growAfterMs).unref();
  }

  async #open(spare: boolean): Promise<void> {
    this.#isOpening = true;
    try {
      const shell = await Shell.open(this.#account, { spare });
      if (this.#closedBy) shell.close(this.#closedBy);
      else this.#idle.push(shell);
    } catch (error) {
      if (!spare) this.#rejectWaiters(error);
      else if (error instanceof PasswordRefused) this.#limit = 1;
      else this.#growAfterMs = Math.min(4 * this.#growAfterMs, GROW_AFTER_MOST_MS);
    }
    this.#isOpening = false;
    this.#serve();
  }

  #rejectWaiters(reason: unknown): void {
    for (const { reject } of this.#waiters) reject(reason);
    this.#waiters.clear();
  }
}
