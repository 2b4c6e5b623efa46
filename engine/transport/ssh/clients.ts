import { refuseIfConfined } from "../../confinement.ts";
import { KeelsonError, messageOf, UnreachableError } from "../../errors.ts";
import type { ConnectionOptions } from "../transport.ts";
import type { Ssh2 } from "./builtin/key-files.ts";
import { Keys } from "./builtin/keys.ts";
import { ssh2Attempt } from "./builtin/login.ts";
import type { Ssh2Session } from "./builtin/session.ts";
import type { Route } from "./config/route.ts";
import { Dialer, type Session } from "./dialer.ts";
import { ConnectionError } from "./failures.ts";
import { HostKeys } from "./host-keys.ts";
import { Questions } from "./questions.ts";
import type { Surroundings } from "./surroundings.ts";
import { systemAttempt } from "./system/login.ts";
import type { Master } from "./system/session.ts";

export type LogIn = (signal: AbortSignal) => Promise<Session>;

/** Chooses between ssh2 and the system's `ssh`. One of them serves a host's whole route. */
export class Clients {
  readonly #allowsPrograms: boolean;
  readonly #keys: Keys;
  readonly #hostKeys: HostKeys;
  readonly #builtin: Dialer<Ssh2Session>;
  readonly #system: Dialer<Master>;

  constructor(ssh2: Ssh2, options: ConnectionOptions, surroundings: Surroundings) {
    const questions = new Questions(options);
    const hostKeys = new HostKeys(options, surroundings, questions);
    this.#allowsPrograms = surroundings.allowsPrograms;
    this.#keys = new Keys(ssh2, surroundings, questions);
    this.#hostKeys = hostKeys;
    this.#builtin = new Dialer(ssh2Attempt(ssh2, this.#keys, hostKeys, questions));
    this.#system = new Dialer(systemAttempt({ hostKeys, questions, warn: options.warn ?? (() => {}) }));
  }

  for(route: Route, wantsSystemSsh: boolean): LogIn {
    const need = wantsSystemSsh ? "its connection variables" : this.#beyondSsh2(route);
    if (need === undefined) return this.#ssh2First(route);
    if (!this.#allowsPrograms) {
      refuseIfConfined(`use the system's ssh, which ${route.hostName} needs because of ${need}`);
      throw new KeelsonError(
        `${route.hostName} needs the system's ssh, because of ${need}, and that is turned off`,
      );
    }
    return (signal) =>
      this.#system.open(route, signal).catch((cause: unknown) => {
        if (wantsSystemSsh || !(cause instanceof UnreachableError)) throw cause;
        const message = `${cause.message}. The system's ssh was used, because of ${need}`;
        throw new UnreachableError(message, { cause, hint: cause.hint });
      });
  }

  #beyondSsh2(route: Route): string | undefined {
    const authority = this.#hostKeys.authorityFor(route);
    return (
      route.beyondSsh2[0] ??
      this.#keys.foreignFileOf(route) ??
      (authority && `@cert-authority in ${authority}`) ??
      (route.jump && this.#beyondSsh2(route.jump))
    );
  }

  /** Some needs show only in talking to the host: its algorithms, Kerberos, or a certificate in the agent. */
  #ssh2First(route: Route): LogIn {
    let needsSystemSsh = false;
    return async (signal) => {
      if (needsSystemSsh) return this.#system.open(route, signal);
      try {
        return await this.#builtin.open(route, signal);
      } catch (first) {
        if (!(first instanceof ConnectionError && first.prospects.suitsSystemSsh && this.#allowsPrograms))
          throw first;
        const session = await this.#system.open(route, signal).catch((cause: unknown) => {
          const message = `${first.message}. The system's ssh failed too: ${messageOf(cause)}`;
          throw new UnreachableError(message, { cause, hint: first.hint });
        });
        needsSystemSsh = true;
        return session;
      }
    };
  }
}
