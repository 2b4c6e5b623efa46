import type { Hold } from "../hold.ts";
import { RECORD_ANNOTATION } from "../records.ts";
import { PLAYBOOK, type Playbook, type PlaybookStatus } from "../resources/playbook.ts";
import type { RunReport } from "../run/protocol.ts";
import type { Api } from "../runtime/api.ts";
import { writeStatus } from "../runtime/conditions.ts";
import { logName } from "./outputs.ts";
import { describeResult, hasSucceeded, recordOf } from "./record.ts";

/** Status follows from the record, so it comes back after a restore. */
export function writePlaybookStatus(
  api: Api,
  playbook: Playbook,
  { report, hold }: { readonly report?: RunReport; readonly hold?: Hold } = {},
): Promise<Playbook> {
  const { uid = playbook.metadata.uid, startTime, completionTime, statistics, result } = recordOf(playbook);
  const succeeded = result && hasSucceeded(result);
  const phase = result ? (succeeded ? "Succeeded" : "Failed") : startTime ? "Running" : "Pending";
  const fields: PlaybookStatus = {
    phase,
    startTime,
    completionTime,
    currentTask: result ? undefined : report?.currentTask,
    statistics: statistics ?? report?.statistics,
    result,
    logRef: (report ?? statistics) ? { name: logName(playbook) } : playbook.status?.logRef,
  };
  const restored =
    uid !== playbook.metadata.uid &&
    `This result is restored. To run it again, leave out ${RECORD_ANNOTATION}.`;
  const message = [restored, result && !succeeded ? describeResult(result) : hold?.message]
    .filter(Boolean)
    .join(" ");
  const reason = result?.reason ?? hold?.reason ?? phase;
  return writeStatus(api, PLAYBOOK, playbook, fields, [
    { type: "Succeeded", status: succeeded, reason, message },
  ]);
}
