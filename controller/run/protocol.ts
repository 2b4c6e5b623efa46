// What passes between the controller and the process that runs a Playbook. Both are plain JSON.
import type { ValueMap } from "../../engine/values.ts";
import type { Result, Statistics } from "../resources/playbook.ts";

/** A Job outlives the controller that started it, and may report to a newer one. */
export const PROTOCOL_FORMAT = 1;

/** Ends each refusal of a confined run. */
export const WAY_OUT = "Use `executor: Job` to run it unconfined, in a pod of its own.";

/** The keys of a Secret, as text. */
export type Credentials = Readonly<Partial<Record<string, string>>>;

/** All that a run needs. The runner reads nothing from the API. */
export interface RunRequest {
  readonly format: typeof PROTOCOL_FORMAT;
  /** A path in the project, or a built-in's name. */
  readonly playbook: string;
  readonly git?: { readonly url: string; readonly ref?: string; readonly credentials: Credentials };
  /** Laid over the checkout. Paths are as users wrote them, and contents are in base64. */
  readonly files: readonly { readonly path: string; readonly content: string; readonly secret: boolean }[];
  /** In the form of a YAML inventory. */
  readonly inventory: ValueMap;
  /** `ssh-privatekey`, `password`, `become-password` and `known_hosts`, for all hosts and for single ones. */
  readonly credentials: Credentials;
  readonly hostCredentials: Readonly<Record<string, Credentials>>;
  /** The known_hosts lines that earlier runs pinned. */
  readonly pinnedKeys: string;
  readonly pinsNewKeys: boolean;
  /** Extra variables that are never templates. Later ones win. */
  readonly data: readonly { readonly values: ValueMap; readonly secret: boolean }[];
  /** Extra variables, which outrank `data`. */
  readonly vars: ValueMap;
  readonly limit?: string;
  readonly tags?: readonly string[];
  readonly skipTags?: readonly string[];
  readonly check?: boolean;
  readonly diff?: boolean;
  readonly verbosity?: number;
  readonly wantsKubeconfig: boolean;
}

/** All that a run has to say so far. Each report replaces the last. Only `kubeconfig` may hold a secret. */
export interface RunReport {
  readonly format: typeof PROTOCOL_FORMAT;
  readonly currentTask?: string;
  readonly statistics: Statistics;
  /** The plain output, with its middle cut out if it is too long. */
  readonly log: string;
  /** The known_hosts lines of hosts that this run met first. */
  readonly pinnedKeys: string;
  /** By host, whether the last attempt to log in succeeded. */
  readonly reached: Readonly<Record<string, boolean>>;
  /** Only the last report has it. */
  readonly result?: Result;
  /** With `result`: the run has cordoned the Node that it runs on, and has to start again elsewhere. */
  readonly handsOver?: boolean;
  /** With `result`: as the run wrote it, so not to be trusted. */
  readonly kubeconfig?: string;
}

/** What the administrator allows a confined run. */
export interface Confinement {
  readonly bundleFolders: readonly string[];
  readonly cacheFolder: string;
  readonly memoryMiB: number;
}

export interface RunHooks {
  /** Stops the run. Its last report then has the reason `Interrupted`. */
  readonly signal: AbortSignal;
  /** Called at most about once a second, and at once for a newly pinned key. Not called with the last report. */
  readonly onReport: (report: RunReport) => void;
  /** The pod that the run executes in, whose Node it must not drain. */
  readonly podUid?: string;
}
