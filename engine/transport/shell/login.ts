import { UnreachableError } from "../../errors.ts";
import { memo } from "../../memo.ts";
import type { RunOptions, RunResult } from "../host.ts";
import type { Script } from "../script.ts";
import type { Become } from "../target.ts";
import { within } from "../waiting.ts";
import { ShellHost } from "./host.ts";
import type { Account } from "./launch.ts";

/** One login to a host, and its shells for each account. */
export class Login {
  readonly #account: Omit<Account, "become">;
  readonly #onLost: () => void;
  readonly #accounts = new Map<string, ShellHost>();
  /** How many scripts are under way that will wait as long as it takes. */
  #patientScripts = 0;

  constructor(account: Omit<Account, "become">, onLost: () => void) {
    this.#account = account;
    this.#onLost = onLost;
  }

  run(become: Become | undefined, script: Script, options: RunOptions = {}): Promise<RunResult> {
    const host = this.#hostFor(become);
    const { patienceSeconds, signal } = options;
    if (patienceSeconds === undefined) {
      this.#patientScripts += 1;
      return host.run(script, options).finally(() => (this.#patientScripts -= 1));
    }
    const expiry = new AbortController();
    const either = signal ? AbortSignal.any([signal, expiry.signal]) : expiry.signal;
    return within(patienceSeconds, host.run(script, { ...options, signal: either }), () => {
      const { hostName, transport } = this.#account;
      const silence = new UnreachableError(`${hostName} did not answer in ${patienceSeconds} s`);
      // Other work may be what keeps this script waiting, and must not be cut off.
      if (this.#patientScripts > 0 || transport.isLocal) expiry.abort(silence);
      else {
        this.#onLost();
        void this.#end(silence, { isLost: true });
      }
      return silence;
    });
  }

  /** Stops the scripts that still run, and hangs up. */
  close(): Promise<void> {
    const reason = new UnreachableError("The connection was closed before the command finished");
    return this.#end(reason, { isLost: false });
  }

  async #end(reason: Error, options: { readonly isLost: boolean }): Promise<void> {
    const closed = Promise.all([...this.#accounts.values()].map((host) => host.close(reason, options)));
    if (!options.isLost) await closed;
    this.#account.transport.disconnect();
  }

  #hostFor(wanted: Become | undefined): ShellHost {
    // As in Ansible, becoming oneself needs no sudo.
    const become = wanted && wanted.user !== this.#account.transport.user ? wanted : undefined;
    const key = become ? JSON.stringify([become.user, become.password]) : "";
    return memo(this.#accounts, key, () => new ShellHost({ ...this.#account, become }));
  }
}
