import { setMaxListeners } from "node:events";
import type { ClientChannel } from "ssh2";
import { messageOf, UnreachableError } from "../../errors.ts";
import type { SshTarget } from "../target.ts";
import { DEFAULT_TIMEOUT_SECONDS, type ConnectionOptions, type Link, type Transport } from "../transport.ts";
import { Turns } from "../waiting.ts";
import { cached } from "./cached.ts";
import { Credentials } from "./credentials.ts";
import { HostKeys } from "./host-keys.ts";
import { logIn, type Session } from "./login.ts";
import { ConfigFile } from "./options.ts";
import { settingsOf, type SshSettings } from "./settings.ts";

function linkOver(channel: ClientChannel, { client, lostBy }: Session): Link {
  const ended = new Promise<Error | undefined>((resolve) => {
    // A paused channel does not tell of its close, so the connection is watched too.
    const end = () => {
      client.off("close", end);
      resolve(lostBy());
    };
    client.on("close", end);
    channel.once("exit", end).once("close", end);
  });
  channel.on("error", () => {}); // `ended` tells of it.
  return {
    stdin: channel,
    stdout: channel,
    stderr: channel.stderr,
    ended,
    close: () => void channel.destroy(),
  };
}

const execute = (session: Session, command: string) =>
  new Promise<Link>((resolve, reject) => {
    session.client.exec(command, (error, channel) =>
      error ? reject(error) : resolve(linkOver(channel, session)),
    );
  });

class SshTransport implements Transport {
  readonly isLocal = false;
  readonly user: string;
  readonly timeoutSeconds: number;
  readonly #hostName: string;
  readonly #logIn: (signal: AbortSignal) => Promise<Session>;
  readonly #turns = new Turns();
  readonly #lifetime = new AbortController();
  /** One, unless the server's MaxSessions is lower than the number of shells that we need. */
  #sessions: Session[] = [];

  constructor(settings: SshSettings, logIn: (signal: AbortSignal) => Promise<Session>) {
    this.user = settings.user;
    this.timeoutSeconds = settings.timeoutSeconds;
    this.#hostName = settings.hostName;
    this.#logIn = logIn;
    setMaxListeners(0, this.#lifetime.signal);
  }

  start(command: string, { spare = false } = {}): Promise<Link> {
    return this.#turns.take(async () => {
      this.#sessions = this.#sessions.filter(({ lostBy }) => !lostBy());
      for (const session of this.#sessions) {
        const link = await execute(session, command).catch(() => undefined);
        if (link) return link;
      }
      if (spare) throw new UnreachableError(`${this.#hostName} has no room for another session`);
      const session = await this.#logIn(this.#lifetime.signal);
      session.client.setMaxListeners(0);
      try {
        const link = await execute(session, command);
        this.#sessions.push(session);
        return link;
      } catch (cause) {
        session.client.end();
        const message = `Logged in to ${this.#hostName}, but it would not start a command: ${messageOf(cause)}`;
        throw session.lostBy() ?? new UnreachableError(message, { cause });
      }
    });
  }

  disconnect(): void {
    this.#lifetime.abort(new UnreachableError(`The connection to ${this.#hostName} was closed`));
  }
}

/** Makes transports that share one reading of the user's keys, known hosts and configuration. */
export async function sshTransports(options: ConnectionOptions): Promise<(target: SshTarget) => Transport> {
  const { default: ssh2 } = await import("ssh2");
  const hostKeys = new HostKeys(options);
  const credentials = new Credentials(ssh2);
  const configAt = cached((path) => new ConfigFile(path));
  return (target) => {
    const settings = settingsOf(target, configAt, options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS);
    return new SshTransport(settings, async (signal) =>
      logIn({ ssh2, settings, offer: await credentials.offerFor(settings), hostKeys, signal }),
    );
  };
}
