import type { LocalMachine } from "../local-machine.ts";
import type { Library } from "../playbook/catalog.ts";
import type { TargetDefaults } from "../transport/target.ts";
import type { ConnectionOptions } from "../transport/transport.ts";
import type { Layer } from "../variables/deferred.ts";
import type { RunEvent } from "./events.ts";

export const DEFAULT_FORKS = 50;

export interface RunOptions extends Pick<ConnectionOptions, "acceptNewHostKeys" | "ask" | "timeoutSeconds"> {
  /** Files, or names of the library's playbooks. */
  readonly playbooks: readonly string[];
  readonly inventories: readonly string[];
  readonly library: Library;
  /** What lookups and inventory scripts can reach. The default is all of this machine. */
  readonly machine?: LocalMachine;
  readonly extraVars?: Layer;
  readonly limit?: string;
  readonly tags?: readonly string[];
  readonly skipTags?: readonly string[];
  readonly startAtTask?: string;
  readonly check?: boolean;
  readonly diff?: boolean;
  readonly forceHandlers?: boolean;
  /** The most hosts that work at once. */
  readonly forks?: number;
  readonly verbosity?: number;
  /** For hosts whose variables and tasks do not say otherwise. */
  readonly login?: TargetDefaults;
  readonly become?: { readonly enabled?: boolean; readonly user?: string; readonly password?: string };
  /** Stops the commands that are running, and ends the run as interrupted. */
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: RunEvent) => void;
}
