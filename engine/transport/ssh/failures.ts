import { isIPv6 } from "node:net";
import { UnreachableError, type ErrorDetails } from "../../errors.ts";
import type { Route } from "./config/route.ts";

export type Step = "lookup" | "connect" | "handshake" | "login" | "ready";

interface Prospects {
  /** The server hung up before it said who it is, as sshd does beyond MaxStartups. Newer ones say why. */
  readonly throttling?: "stated" | "suspected";
  /** The host may need something that only the system's `ssh` has. */
  readonly suitsSystemSsh?: boolean;
}

export class ConnectionError extends UnreachableError {
  readonly prospects: Prospects;

  constructor(message: string, details: ErrorDetails, prospects: Prospects) {
    super(message, details);
    this.prospects = prospects;
  }
}

/** Ends an attempt, to be made again after `ask`. sshd would not keep a connection waiting for long. */
export class NeedsAnswer extends Error {
  readonly ask: () => Promise<unknown>;

  constructor(ask: () => Promise<unknown>) {
    super("The user has to be asked");
    this.ask = ask;
  }
}

export interface Failure extends Prospects {
  readonly step: Step;
  readonly reason: string;
  /** What was offered at the login. */
  readonly tried: readonly string[];
  /** Why other things could not be. */
  readonly problems: readonly string[];
}

const placeOf = ({ hostName, address, port, jump }: Route) =>
  `${hostName} (${isIPv6(address) ? `[${address}]` : address}:${port}${jump ? `, through ${jump.hostName}` : ""})`;

/** Both clients tell of a failure in these words. */
export function connectionError(route: Route, failure: Failure): ConnectionError {
  const { step, reason, tried, problems } = failure;
  const place = placeOf(route);
  const attempts = tried.length > 0 ? `Tried ${tried.join(", ")}` : "There was nothing to try";
  const messages = {
    lookup: `Could not look up ${place}: ${reason}`,
    connect: `Could not connect to ${place}: ${reason}`,
    handshake: `The SSH handshake with ${place} failed: ${reason}`,
    login: [`Could not log in to ${place} as ${route.user}: ${reason}`, attempts, ...problems].join(". "),
    ready: `Lost the connection to ${place}: ${reason}`,
  };
  const hints: Partial<Record<Step, string>> = {
    handshake: failure.throttling && "Check that sshd runs there, and its MaxStartups.",
    login: route.isJumpHost
      ? "A jump host takes its User and IdentityFile from the SSH config, not from the variables of the hosts behind it."
      : "Check ansible_user and ansible_ssh_private_key_file.",
  };
  return new ConnectionError(messages[step], { hint: hints[step] }, failure);
}

/** What a hang-up before the handshake means, given all that the server sent. */
export function throttlingBy(greeting: string): Prospects["throttling"] {
  if (/^(Exceeded MaxStartups|Not allowed at this time)/.test(greeting)) return "stated";
  return greeting === "" ? "suspected" : undefined;
}

/** Text from a server or a program, made fit for a terminal. */
export const printable = (text: string) => text.replace(/\p{Cc}+/gu, " ").trim();
