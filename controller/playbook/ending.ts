// What the controller adds to the result that a run reports.
import type { Playbook, Result } from "../resources/playbook.ts";
import type { RunReport } from "../run/protocol.ts";
import { isDeleting } from "../runtime/objects.ts";
import type { PlaybookRecord } from "./record.ts";

/** An annotation has little room. */
const MAX_RECORDED_HOSTS = 100;

/** A run that we stopped is only told to stop, not why. */
export function withCause(playbook: Playbook, result: Result, isLate: boolean): Result {
  if (result.reason !== "Interrupted") return result;
  if (isDeleting(playbook)) return { ...result, reason: "Cancelled", message: "It was deleted" };
  if (!isLate) return result;
  return { ...result, reason: "TimedOut", message: `It did not finish in ${playbook.spec.timeout}` };
}

export function forRecord(
  result: Result,
  { handovers }: PlaybookRecord,
  report: RunReport | undefined,
): Result {
  const unreachable = Object.entries(report?.reached ?? {}).flatMap(([host, wasReached]) =>
    wasReached ? [] : host,
  );
  return {
    ...result,
    unreachable: unreachable.length > 0 ? unreachable.slice(0, MAX_RECORDED_HOSTS) : undefined,
    // The run knows nothing of what it did before it handed over.
    untouched: handovers ? undefined : result.untouched,
    nodes: result.nodes && Object.fromEntries(Object.entries(result.nodes).slice(0, MAX_RECORDED_HOSTS)),
  };
}
