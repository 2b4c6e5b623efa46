import type { Readable, Writable } from "node:stream";
import type { Target } from "./target.ts";

/** A command that is running on a host. */
export interface Link {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves when the command has exited, or with the reason when the way to it is lost. */
  readonly ended: Promise<Error | undefined>;
  /** The rest of an answer may be held up on the way until something is written to `stdin`. */
  readonly needsPrompting?: boolean;
  /** Lets go of the streams, after sending what was written. It signals no process. */
  close(): void;
}

/** A way to start commands on one host. Everything else is built on that, once, in `shell/`. */
export interface Transport {
  /** The account that commands start as. */
  readonly user: string;
  /** Whether commands run on our own machine, and so must end when we do. */
  readonly isLocal: boolean;
  /** How long to wait for the host to answer. */
  readonly timeoutSeconds: number;
  /**
   * Gives `command` to the login shell, in a session of its own. Connects first if it has to, except for a
   * `spare` command, which fails if the open connections have no room for it.
   */
  start(command: string, options?: { readonly spare?: boolean }): Promise<Link>;
  /** Drops the connection for good. */
  disconnect(): void;
}

/** Host keys that our caller keeps, in place of the user's known_hosts. */
export interface KeptHostKeys {
  /** New keys go to the first. */
  readonly files: readonly [string, ...string[]];
  readonly acceptsNew: boolean;
  /** `changed` completes "If the host was reinstalled, ...". */
  readonly hints: { readonly unknown: string; readonly changed: string };
}

export interface ConnectionOptions {
  readonly hostKeys?: KeptHostKeys;
  /** Offered to jump hosts, which have no variables. */
  readonly jumpKeyFile?: string;
  /** Told how each attempt to log in ended. */
  readonly onLogin?: (target: Target, succeeded: boolean) => void;
  readonly acceptNewHostKeys?: boolean;
  /** Absent without a terminal. */
  readonly ask?: (question: string, options: { secret: boolean; signal?: AbortSignal }) => Promise<string>;
  readonly warn?: (message: string) => void;
  readonly mask?: (secret: string) => void;
  /** The longest wait for each step of connecting. */
  readonly timeoutSeconds?: number;
}

export const DEFAULT_TIMEOUT_SECONDS = 30;
