import { Records } from "../records.ts";
import { PLAYBOOK, RESULT, STATISTICS, type Playbook, type Result } from "../resources/playbook.ts";
import { count, object, text, time, type TypeOf } from "../resources/schema.ts";

const RECORD = object("What has become of a Playbook.", {
  startTime: time("Saved before anything runs, so that nothing runs twice."),
  handovers: count("How often it has stopped in order to go on from another node."),
  uid: text("Its uid when it ended."),
  completionTime: time("When it ended."),
  statistics: STATISTICS,
  result: RESULT,
});

export type PlaybookRecord = TypeOf<typeof RECORD>;

export const playbookRecords = new Records<Playbook, PlaybookRecord>(PLAYBOOK, RECORD);

/** A run that is over stays over even if its record has been removed, as `kubectl replace` does. */
export function recordOf(playbook: Playbook): PlaybookRecord {
  const record = playbookRecords.of(playbook);
  const { phase, startTime, completionTime, statistics, result } = playbook.status ?? {};
  if (record.result) return record;
  if (phase === "Succeeded" || phase === "Failed") {
    const reason = phase === "Succeeded" ? "Completed" : "TaskFailed";
    return { startTime, completionTime, statistics, result: result ?? { reason } };
  }
  const isLost = phase === "Running" && !record.startTime && !record.handovers;
  return isLost ? { startTime: startTime ?? playbook.metadata.creationTimestamp } : record;
}

export const hasSucceeded = (result: Result): boolean => result.reason === "Completed";

/** "node2, in 'Join the cluster': ..." */
export function describeResult({ reason, host, task, message }: Result): string {
  const place = [host, task && `'${task}'`].filter(Boolean).join(", in ");
  return [place, message ?? reason].filter(Boolean).join(": ");
}
