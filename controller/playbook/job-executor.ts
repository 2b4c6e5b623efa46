import { KeelsonError } from "../../engine/errors.ts";
import { memo } from "../../engine/memo.ts";
import type { Context } from "../context.ts";
import { holdFor, type Hold } from "../hold.ts";
import { RUNNER_ACCOUNT } from "../install/pod.ts";
import type { Playbook } from "../resources/playbook.ts";
import type { RunRequest } from "../run/protocol.ts";
import { JOB, SECRET, SERVICE_ACCOUNT, type Job, type Secret } from "../runtime/kinds.ts";
import { beside } from "../runtime/objects.ts";
import { deleteStore, keepStore } from "../stores.ts";
import { interrupted, type Executor, type Progress } from "./executor.ts";
import { jobFor, jobMetadata, type JobOptions } from "./job.ts";
import { isTaken, reportIn, requestData } from "./mailbox.ts";

const POLL_MS = 1000;
/** A pod that is being deleted has 30 seconds in which to stop its commands and report. */
const LAST_REPORT_MS = 35_000;

const failureOf = (job: Job | undefined) =>
  job?.status?.conditions?.find(
    ({ type, status }) => ["Failed", "Complete"].includes(type) && status === "True",
  );

/** Runs Playbooks as Jobs in their own namespace, which outlive the controller. */
export class JobExecutor implements Executor {
  readonly #context: Context;
  readonly #options: JobOptions;
  /** By Playbook, when its Job was first seen to be over without a last report. */
  readonly #silentSince = new Map<string, number>();

  constructor(context: Context, options: JobOptions) {
    this.#context = context;
    this.#options = options;
  }

  async prepare(playbook: Playbook, request: RunRequest): Promise<() => void> {
    if (!this.#options.image) throw new KeelsonError("The controller has no --image for Jobs");
    await keepStore(this.#context.api, SECRET, "run", jobMetadata(playbook), () => requestData(request));
    // `follow` creates the Job, so that a controller which dies here leaves nothing undone.
    return () => {};
  }

  async follow(playbook: Playbook, stop: boolean): Promise<Progress> {
    const { api, jobs } = this.#context;
    const name = jobMetadata(playbook);
    const job = jobs.get(name);
    const mailbox = await api.get(SECRET, name);
    if (mailbox && !isTaken(mailbox)) return this.#followStart(playbook, mailbox, job, stop);
    const report = mailbox && reportIn(mailbox);
    if (report?.result) return { report, result: report.result };

    if (job && (stop || !mailbox)) await api.delete(JOB, job);
    if (job && !failureOf(job)) return { report, recheckMs: POLL_MS };
    const since = memo(this.#silentSince, playbook.metadata.uid, () => performance.now());
    if (performance.now() - since < LAST_REPORT_MS) return { report, recheckMs: POLL_MS };
    return { report, result: interrupted(`The pod of the Job ${name.name} ended before the run did`) };
  }

  async clean(playbook: Playbook): Promise<void> {
    const { api, jobs } = this.#context;
    const name = jobMetadata(playbook);
    this.#silentSince.delete(playbook.metadata.uid);
    const job = jobs.get(name);
    if (job) await api.delete(JOB, job);
    await deleteStore(api, SECRET, "run", name);
  }

  /** No pod has taken the request yet. */
  async #followStart(
    playbook: Playbook,
    mailbox: Secret,
    job: Job | undefined,
    stop: boolean,
  ): Promise<Progress> {
    const { api } = this.#context;
    const failure = failureOf(job);
    if (stop || failure) {
      // A pod takes the request by compare-and-swap, so either it or we lose.
      await api.delete(SECRET, mailbox, { unchanged: true });
      const cause = failure?.message ? `: ${failure.message}` : "";
      return { result: { ...interrupted(`No pod of the Job began the run${cause}`), untouched: true } };
    }
    try {
      if (!job) await api.create(JOB, jobFor(playbook, this.#options));
    } catch (error) {
      return { result: { reason: "Invalid", message: holdFor(error).message, untouched: true } };
    }
    return { hold: await this.#awaited(playbook, mailbox.metadata.name), recheckMs: POLL_MS };
  }

  async #awaited(playbook: Playbook, job: string): Promise<Hold> {
    if (await this.#context.api.get(SERVICE_ACCOUNT, beside(playbook, RUNNER_ACCOUNT))) {
      return { reason: "WaitingForPod", message: `The pod of the Job ${job} has not started` };
    }
    const remedy = `keelson manifests --runner ${playbook.metadata.namespace}`;
    return {
      reason: "AccountMissing",
      message: `The Job needs the service account ${RUNNER_ACCOUNT}, from \`${remedy}\``,
    };
  }
}
