import { setMaxListeners } from "node:events";
import { messageOf, UnreachableError } from "../../errors.ts";
import type { SshTarget } from "../target.ts";
import { DEFAULT_TIMEOUT_SECONDS, type ConnectionOptions, type Link, type Transport } from "../transport.ts";
import { Turns } from "../waiting.ts";
import { Clients, type LogIn } from "./clients.ts";
import { Routes, type Route } from "./config/route.ts";
import type { Session } from "./dialer.ts";
import { ownSurroundings } from "./surroundings.ts";

class SshTransport implements Transport {
  readonly isLocal = false;
  readonly user: string;
  readonly timeoutSeconds: number;
  readonly #hostName: string;
  readonly #logIn: LogIn;
  readonly #turns = new Turns();
  readonly #lifetime = new AbortController();
  /** One, unless the server's MaxSessions is lower than the number of shells that we need. */
  #sessions: Session[] = [];

  constructor(route: Route, logIn: LogIn) {
    this.user = route.user;
    this.timeoutSeconds = route.timeoutSeconds;
    this.#hostName = route.hostName;
    this.#logIn = logIn;
    setMaxListeners(0, this.#lifetime.signal);
  }

  start(command: string, { spare = false } = {}): Promise<Link> {
    return this.#turns.take(async () => {
      this.#sessions = this.#sessions.filter(({ lostBy }) => !lostBy());
      for (const session of this.#sessions) {
        const link = await session.execute(command).catch(() => undefined);
        if (link) return link;
      }
      if (spare) throw new UnreachableError(`${this.#hostName} has no room for another session`);
      const session = await this.#logIn(this.#lifetime.signal);
      try {
        const link = await session.execute(command);
        this.#sessions.push(session);
        return link;
      } catch (cause) {
        session.end();
        const message = `Logged in to ${this.#hostName}, but it would not start a command: ${messageOf(cause)}`;
        throw session.lostBy() ?? new UnreachableError(message, { cause });
      }
    });
  }

  disconnect(): void {
    this.#lifetime.abort(new UnreachableError(`The connection to ${this.#hostName} was closed`));
  }
}

/** Makes transports that share jump hosts, and one reading of the user's keys, known hosts and configuration. */
export async function sshTransports(
  options: ConnectionOptions,
  surroundings = ownSurroundings(),
): Promise<(target: SshTarget) => Transport> {
  const { default: ssh2 } = await import("ssh2");
  const routes = new Routes(surroundings, options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, options);
  const clients = new Clients(ssh2, options, surroundings);
  return (target) => {
    const route = routes.to(target);
    const logIn = clients.for(route, target.program !== undefined);
    return new SshTransport(route, async (signal) => {
      try {
        const session = await logIn(signal);
        options.onLogin?.(target, true);
        return session;
      } catch (error) {
        if (!signal.aborted) options.onLogin?.(target, false);
        throw error;
      }
    });
  };
}
