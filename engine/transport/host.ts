import type { Readable, Writable } from "node:stream";
import type { Script } from "./script.ts";

/** Input too large to hold in memory. `open` must yield exactly `size` bytes. */
export interface Upload {
  readonly size: number;
  open(): Readable;
}

export interface RunOptions {
  /** Without it, the script reads from /dev/null. */
  readonly stdin?: string | Buffer | Upload;
  /** Receives standard output as it arrives, in place of `RunResult.stdout`. It is not ended. */
  readonly stdout?: Writable;
  readonly env?: Readonly<Record<string, string>>;
  /**
   * Set this for programs that we did not choose. They may leave background processes, whose later output
   * must not reach another task; guarding against that costs extra processes.
   */
  readonly foreign?: boolean;
  /** Stops the script and what it started, and rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  /**
   * For a host that may be going down. Without a result in this many seconds, connecting included, the link
   * counts as lost.
   */
  readonly patienceSeconds?: number;
}

export interface RunResult {
  readonly status: number;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

/** A POSIX shell on one host, as one user. It connects on first use. Concurrent calls may overlap. */
export interface Host {
  /** One round trip, in a subshell. A non-zero status is a result; a lost link is an UnreachableError. */
  run(script: Script, options?: RunOptions): Promise<RunResult>;
}
