import type { Position } from "../errors.ts";
import type { Diff } from "../modules/module.ts";
import type { ValueMap } from "../values.ts";

export type Status = "ok" | "changed" | "skipped" | "failed" | "unreachable";

export interface TaskInfo {
  /** The same for every event of one task. */
  readonly id: number;
  readonly name: string;
  readonly action: string;
  readonly role?: string;
  readonly isHandler: boolean;
  /** Its result is what the user asked to see, as debug's is. */
  readonly showsResult: boolean;
  readonly position: Position;
}

interface HostEvent {
  readonly task: TaskInfo;
  readonly host: string;
}

export interface Report extends HostEvent {
  readonly status: Status;
  readonly result: ValueMap;
  readonly delegate?: string;
  readonly diffs?: readonly Diff[];
  /** Of a failure: the exact place, if it is not the task as a whole. */
  readonly position?: Position;
  /** Of a failure: the next step, where we know it. */
  readonly hint?: string;
}

export const COUNTERS = ["ok", "changed", "unreachable", "failed", "skipped", "rescued", "ignored"] as const;
export type Counts = Record<(typeof COUNTERS)[number], number>;

export interface RunSummary {
  readonly outcome: "succeeded" | "failed" | "unreachable" | "interrupted";
  readonly recap: Readonly<Record<string, Counts>>;
  readonly durationMs: number;
}

/** All that a run tells the outside. Secrets have been masked. */
export type RunEvent =
  /** Once for each batch of a play. */
  | { readonly type: "play_started"; readonly name: string; readonly hosts: readonly string[] }
  | { readonly type: "task_started"; readonly task: TaskInfo; readonly hosts: readonly string[] }
  | ({ readonly type: "task_progress"; readonly message: string } & HostEvent)
  | ({ readonly type: "item_finished"; readonly label: string } & Report)
  | ({
      readonly type: "task_finished";
      readonly durationMs: number;
      /** Why a failure does not stop the host. */
      readonly handling?: "ignored" | "rescued";
      /** Its items have been reported one by one. */
      readonly looped: boolean;
    } & Report)
  | { readonly type: "warning"; readonly message: string; readonly hint?: string }
  /** The remaining batches and plays will not run. */
  | {
      readonly type: "run_stopped";
      readonly message: string;
      readonly hint?: string;
      readonly position?: Position;
    }
  | ({ readonly type: "run_finished" } & RunSummary);
