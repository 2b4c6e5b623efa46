// What a Job's pod does.
import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import type { RunReport } from "../run/protocol.ts";
import { runHere } from "../run/run-here.ts";
import { ApiError, type Api } from "../runtime/api.ts";
import { SECRET } from "../runtime/kinds.ts";
import { reportData, requestIn } from "./mailbox.ts";
import { hasSucceeded } from "./record.ts";

const POST_MS = 1000;

export interface RunnerOptions {
  readonly podUid?: string;
  readonly signal: AbortSignal;
  readonly onOutput: (text: string) => void;
}

/** Runs the request in a Secret, unless another pod has taken it. Returns whether the run succeeded. */
export async function runRequestIn(
  api: Api,
  name: string,
  { podUid, signal, onOutput }: RunnerOptions,
): Promise<boolean> {
  const mailbox = await api.get(SECRET, { namespace: api.namespace, name });
  const request = mailbox && requestIn(mailbox);
  if (!request)
    throw new KeelsonError(`The Secret ${name} holds no request: it was withdrawn, or another pod has it`);
  await api.update(SECRET, mailbox, { data: { request: null } });

  const abandoned = new AbortController();
  let latest: RunReport | undefined;
  const onReport = (report: RunReport) => void (latest = report);
  const hooks = { podUid, onOutput, onReport, signal: AbortSignal.any([signal, abandoned.signal]) };
  const ended = runHere(request, hooks).then(onReport);

  // The run goes on while the API is away, as it may be the run that restarts it.
  let posted: RunReport | undefined;
  while (!posted?.result && !abandoned.signal.aborted) {
    await (latest?.result ? sleep(POST_MS) : Promise.race([sleep(POST_MS), ended]));
    const report = latest;
    if (!report || report === posted) continue;
    try {
      await api.patch(SECRET, mailbox.metadata, { data: reportData(report) });
      posted = report;
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) abandoned.abort();
      onOutput(`Could not report to the controller: ${messageOf(error)}\n`);
    }
  }
  await ended;
  return posted?.result !== undefined && hasSucceeded(posted.result);
}
