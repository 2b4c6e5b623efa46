import type { Hold } from "../hold.ts";
import type { Playbook, Result } from "../resources/playbook.ts";
import type { RunReport, RunRequest } from "../run/protocol.ts";

/** A run is over once there is a `result`. Until then, `hold` may say what it waits for. */
export interface Progress {
  readonly report?: RunReport;
  readonly result?: Result;
  readonly hold?: Hold;
  readonly recheckMs?: number;
}

/** A place where Playbooks run. No call waits for the run. */
export interface Executor {
  /** Does what has to precede the recorded start, and gives what has to follow it. */
  prepare(playbook: Playbook, request: RunRequest): Promise<() => void>;
  /** With `stop`, also asks the run to end. */
  follow(playbook: Playbook, stop: boolean): Promise<Progress>;
  /** Removes what is left of a run whose end has been recorded. */
  clean(playbook: Playbook): Promise<void>;
}

export const interrupted = (message: string): Result => ({ reason: "Interrupted", message });
