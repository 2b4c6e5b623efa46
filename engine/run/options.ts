import type { GivenInventory } from "../inventory/load.ts";
import type { LocalMachine } from "../local-machine.ts";
import type { Library } from "../playbook/catalog.ts";
import type { TargetDefaults } from "../transport/target.ts";
import type { ConnectionOptions } from "../transport/transport.ts";
import type { Layer } from "../variables/deferred.ts";
import type { RunEvent } from "./events.ts";
import type { Masker } from "./masker.ts";

export const DEFAULT_FORKS = 50;

export interface HostCredentials extends Pick<TargetDefaults, "privateKeyFile" | "password"> {
  readonly becomePassword?: string;
}

export interface RunOptions extends Omit<ConnectionOptions, "warn" | "mask"> {
  /** Files, or names of the library's playbooks. */
  readonly playbooks: readonly string[];
  readonly inventories: readonly (string | GivenInventory)[];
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
  /** A host's own credentials, which outrank those of `login` and `become`. */
  readonly credentialsOf?: (host: string) => HostCredentials;
  /** One that already knows the caller's secrets. */
  readonly masker?: Masker;
  /** Stops the commands that are running, and ends the run as interrupted. */
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: RunEvent) => void;
}
