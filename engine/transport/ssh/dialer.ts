import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { UnreachableError } from "../../errors.ts";
import type { Link } from "../transport.ts";
import { unlessAborted } from "../waiting.ts";
import type { Route } from "./config/route.ts";
import { ConnectionError, NeedsAnswer } from "./failures.ts";

/** An authenticated connection. */
export interface Session {
  /** Why the connection ended, once it has. */
  readonly lostBy: () => UnreachableError | undefined;
  readonly execute: (command: string) => Promise<Link>;
  readonly end: () => void;
}

/** One try at a login, through the session of the route's jump host. `signal` hangs up, then or later. */
export type Attempt<Own extends Session> = (
  route: Route,
  via: Own | undefined,
  signal: AbortSignal,
) => Promise<Own>;

interface JumpHost<Own> {
  readonly users: Set<AbortSignal>;
  readonly lifetime: AbortController;
  session?: Own;
  opening?: Promise<Own>;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
/** A port forwarder or ProxyCommand that leads nowhere also hangs up without a word. */
const MOST_GUESSES = 5;

/** Logs in with one kind of client: shares jump hosts, waits out throttling, and lets the user be asked. */
export class Dialer<Own extends Session> {
  readonly #attempt: Attempt<Own>;
  readonly #jumpHosts = new Map<string, JumpHost<Own>>();

  constructor(attempt: Attempt<Own>) {
    this.#attempt = attempt;
  }

  async open(route: Route, signal: AbortSignal): Promise<Own> {
    let [retries, guesses, deadline] = [0, 0, Infinity];
    for (;;) {
      signal.throwIfAborted();
      const via = route.jump && (await this.#reach(route.jump, route, signal));
      try {
        return await this.#attempt(route, via, signal);
      } catch (error) {
        if (error instanceof NeedsAnswer) {
          await error.ask();
          deadline = Infinity;
          continue;
        }
        if (!(error instanceof ConnectionError)) throw error;
        const { throttling } = error.prospects;
        if (!throttling && !via?.lostBy()) throw error;
        guesses = throttling === "stated" ? 0 : guesses + 1;
        // The jitter keeps hosts that were turned away together from coming back together.
        const pause = Math.min(FIRST_PAUSE_MS * 2 ** retries++, LONGEST_PAUSE_MS) * (0.5 + Math.random());
        deadline = Math.min(deadline, performance.now() + route.timeoutSeconds * 1000);
        if (guesses > MOST_GUESSES || performance.now() + pause > deadline) throw error;
        await sleep(pause, undefined, { signal });
      }
    }
  }

  async #reach(jump: Route, { hostName }: Route, user: AbortSignal): Promise<Own> {
    const shared = this.#share(JSON.stringify(jump), user);
    if (shared.session && !shared.session.lostBy()) return shared.session;
    shared.opening ??= this.open(jump, shared.lifetime.signal)
      .then((session) => (shared.session = session))
      .finally(() => (shared.opening = undefined));
    try {
      return await unlessAborted(shared.opening, user);
    } catch (cause) {
      if (!(cause instanceof UnreachableError) || user.aborted) throw cause;
      const suitsSystemSsh = cause instanceof ConnectionError && cause.prospects.suitsSystemSsh;
      const message = `Could not reach ${hostName} through the jump host ${jump.hostName}. ${cause.message}`;
      throw new ConnectionError(message, { cause, hint: cause.hint }, { suitsSystemSsh });
    }
  }

  /** A jump host stays connected for as long as any host that has used it. */
  #share(key: string, user: AbortSignal): JumpHost<Own> {
    const shared = this.#jumpHosts.get(key) ?? { users: new Set(), lifetime: new AbortController() };
    this.#jumpHosts.set(key, shared);
    if (shared.users.has(user)) return shared;
    shared.users.add(user);
    setMaxListeners(0, shared.lifetime.signal);
    const leave = () => {
      shared.users.delete(user);
      if (shared.users.size > 0) return;
      this.#jumpHosts.delete(key);
      shared.lifetime.abort(user.reason);
    };
    // The host's own goodbye has to pass through first.
    user.addEventListener("abort", () => setImmediate(leave));
    return shared;
  }
}
