import PQueue from "p-queue";
import { memo } from "../memo.ts";
import { shortName } from "../playbook/catalog.ts";
import type { LeafStep } from "../playbook/model.ts";
import { active, type HostRun } from "./host-run.ts";
import type { PlayRun } from "./play-run.ts";

/** The hosts that go through a play together, and the rules that tie their fates. */
export class Batch {
  readonly play: PlayRun;
  readonly hosts: readonly HostRun[];
  /** How many hosts may be in the play at once, if that is limited. */
  readonly window: number | undefined;
  readonly inLockstep: boolean;
  /** A host keeps its fork until it has finished the play. */
  readonly pinsHosts: boolean;
  /** Why no more hosts may start, and the run ends with this batch. */
  haltReason: string | undefined;
  readonly #size: number;
  readonly #maxFailPercentage: number | undefined;
  readonly #throttles = new Map<LeafStep, PQueue>();
  readonly #soleRuns = new Map<
    LeafStep,
    { visits: Map<HostRun, number>; runs: Map<number, Promise<unknown>> }
  >();

  /** `size` also counts hosts that were lost in earlier plays, as in Ansible. */
  constructor(play: PlayRun, size: number, window: number | undefined) {
    const { settings } = play.play;
    this.play = play;
    this.hosts = play.batch;
    this.window = window;
    const strategy = shortName(settings.get("strategy", play.scope) ?? "linear");
    this.inLockstep = window === undefined && strategy === "linear";
    this.pinsHosts = strategy === "host_pinned";
    this.#size = size;
    // A window is for rollouts, where going on after a failure would spread it.
    this.#maxFailPercentage =
      settings.get("max_fail_percentage", play.scope) ?? (window === undefined ? undefined : 0);
  }

  lostCount(): number {
    return this.hosts.filter(({ name }) => this.play.run.lost.has(name)).length;
  }

  /** Runs one host's share of a step, within the run's forks and the step's throttle. */
  schedule<Result>(step: LeafStep, throttle: number, work: () => Promise<Result>): Promise<Result> {
    const start = () => this.play.run.forks.add(work);
    if (throttle === 0) return start();
    return memo(this.#throttles, step, () => new PQueue({ concurrency: throttle })).add(start);
  }

  /** For run_once when hosts do not wait for each other: the first to arrive does the work for all. */
  once<Result>(step: LeafStep, host: HostRun, work: () => Promise<Result>): Promise<Result> {
    const { visits, runs } = memo(this.#soleRuns, step, () => ({
      visits: new Map<HostRun, number>(),
      runs: new Map<number, Promise<unknown>>(),
    }));
    const visit = (visits.get(host) ?? 0) + 1;
    visits.set(host, visit);
    return memo(runs, visit, work) as Promise<Result>;
  }

  /** Applies any_errors_fatal and max_fail_percentage after a step at which `culprit` was stopped. */
  afterFailure(culprit: HostRun, isFatal: boolean): void {
    if (isFatal && this.inLockstep) {
      for (const host of active(this.hosts)) host.stop("failed", culprit.failure);
    } else if (isFatal && this.play.run.lost.has(culprit.name)) {
      this.#halt(`${culprit.name} failed, and any error is fatal`);
    } else if (this.lostCount() * 100 > (this.#maxFailPercentage ?? Infinity) * this.#size) {
      const limit = this.#maxFailPercentage;
      this.#halt(
        limit
          ? `More than ${limit}% of the batch failed`
          : `${culprit.name} failed, so no other host goes on`,
      );
    }
  }

  /** Hosts that are inside a window finish, so that none is left halfway through a rollout. */
  #halt(reason: string): void {
    if (this.haltReason !== undefined) return;
    this.haltReason = reason;
    if (this.window === undefined) for (const host of active(this.hosts)) host.state = "halted";
  }
}
