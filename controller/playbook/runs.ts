// Takes a Playbook from Pending to its end, one step at a time.
import type { Context } from "../context.ts";
import { Held, holdFor, RECHECK_MS, type Hold } from "../hold.ts";
import { FINALIZER } from "../names.ts";
import { INVENTORY } from "../resources/inventory.ts";
import { PLAYBOOK, type Playbook, type Result } from "../resources/playbook.ts";
import { milliseconds } from "../resources/schema.ts";
import type { Confinement, RunReport } from "../run/protocol.ts";
import { addFinalizer, hasFinalizer, removeFinalizer } from "../runtime/finalizers.ts";
import { beside, isDeleting, keyOf, type Name } from "../runtime/objects.ts";
import type { Outcome } from "../runtime/queue.ts";
import { Admission, ticketFor, type Limits } from "./admission.ts";
import { ConfinedExecutor } from "./confined-executor.ts";
import { Departure, type OwnPod } from "./departure.ts";
import { forRecord, withCause } from "./ending.ts";
import type { Executor } from "./executor.ts";
import { JobExecutor } from "./job-executor.ts";
import type { JobOptions } from "./job.ts";
import { measureRuns } from "./metrics.ts";
import { saveContacts, saveLog, withKubeconfig } from "./outputs.ts";
import { describeResult, hasSucceeded, playbookRecords, recordOf } from "./record.ts";
import { requestFor } from "./request.ts";
import { writePlaybookStatus } from "./status.ts";

export interface RunOptions {
  readonly limits: Limits;
  readonly confinement: Confinement;
  readonly jobs: JobOptions;
  /** Absent outside a cluster. */
  readonly pod?: OwnPod;
}

/** A whole cluster's upgrade may follow the run from node to node, but not for ever. */
const MAX_HANDOVERS = 20;

const now = () => new Date().toISOString();
const msUntil = (start: string, duration: string) => Date.parse(start) + milliseconds(duration) - Date.now();

export class Runs {
  readonly #context: Context;
  readonly #admission: Admission;
  readonly #departure: Departure;
  readonly #executors: { readonly Confined: ConfinedExecutor; readonly Job: JobExecutor };
  /** The Playbooks that have a place in the admission, and the last of their reports that was saved. */
  readonly #known = new Map<string, { readonly playbook: Playbook; saved?: RunReport }>();
  readonly #finished: ReturnType<typeof measureRuns>;

  constructor(
    context: Context,
    { limits, confinement, jobs, pod }: RunOptions,
    wake: (playbook: Name) => void,
  ) {
    const admission = new Admission(limits, wake);
    this.#context = context;
    this.#admission = admission;
    this.#departure = new Departure(context, pod);
    this.#executors = {
      Confined: new ConfinedExecutor(confinement, pod?.uid, wake),
      Job: new JobExecutor(context, jobs),
    };
    this.#finished = measureRuns(context.metrics, () => admission.count(() => true));
  }

  /** Gives the runs that an earlier controller began their hosts, before any other can ask for them. */
  resume(): void {
    for (const playbook of this.#context.playbooks.all()) {
      try {
        const { startTime, result } = recordOf(playbook);
        if (!startTime || result) continue;
        this.#known.set(keyOf(playbook.metadata), { playbook });
        this.#admission.admit(ticketFor(playbook, this.#inventoryOf(playbook)));
      } catch (error) {
        this.#context.log.warn({ playbook: keyOf(playbook.metadata) }, holdFor(error).message);
      }
    }
  }

  /** Stops the runs that cannot outlive us, and gives their Playbooks. */
  stopConfined(): Promise<Name[]> {
    return this.#executors.Confined.stopAll();
  }

  async reconcile(key: Name): Promise<Outcome> {
    const playbook = this.#context.playbooks.get(key);
    const former = this.#known.get(keyOf(key))?.playbook;
    if (former && former.metadata.uid !== playbook?.metadata.uid) await this.#release(former);
    if (!playbook) return undefined;
    const { startTime, result } = recordOf(playbook);
    if (result || (!startTime && isDeleting(playbook))) return this.#retire(playbook);
    return startTime ? this.#follow(playbook, startTime) : this.#start(playbook);
  }

  #executorOf({ spec }: Playbook): Executor {
    return this.#executors[spec.executor];
  }

  #inventoryOf(playbook: Playbook) {
    return this.#context.inventories.get(beside(playbook, playbook.spec.inventoryRef.name));
  }

  async #release(playbook: Playbook): Promise<void> {
    await this.#executorOf(playbook).clean(playbook);
    this.#known.delete(keyOf(playbook.metadata));
    this.#admission.release(playbook.metadata);
  }

  async #start(pending: Playbook): Promise<Outcome> {
    const { api, events } = this.#context;
    let playbook = pending;
    const prepared = await this.#prepare(playbook).catch((error: unknown) => {
      this.#admission.release(playbook.metadata);
      return holdFor(error);
    });
    if (typeof prepared !== "function") {
      await writePlaybookStatus(api, playbook, { hold: prepared });
      return prepared;
    }
    playbook = await addFinalizer(api, PLAYBOOK, playbook, FINALIZER);
    playbook = await playbookRecords.save(api, playbook, { ...recordOf(playbook), startTime: now() });
    prepared();
    events.record(PLAYBOOK, playbook, "Normal", "Started", `Running ${playbook.spec.playbook}`);
    return { recheckMs: 0 };
  }

  /** Gives what begins the run, or what it waits for. */
  async #prepare(playbook: Playbook): Promise<Hold | (() => void)> {
    const { api } = this.#context;
    if (this.#departure.isDue && playbook.spec.executor === "Confined") {
      await this.#departure.leaveUnless(this.#admission.count(({ executor }) => executor === "Confined") > 0);
      throw new Held("HandingOver", "The controller is moving to another node, and will run it there");
    }
    const inventory = this.#inventoryOf(playbook);
    if (!inventory)
      throw new Held("ReferenceMissing", `The Inventory ${playbook.spec.inventoryRef.name} does not exist`);
    this.#known.set(keyOf(playbook.metadata), { playbook });
    const hold = this.#admission.ask(ticketFor(playbook, inventory));
    // Whoever frees a host or a place wakes it. The recheck is in case two do so at once.
    if (hold) return { ...hold, recheckMs: RECHECK_MS.present };
    // An Inventory and a Playbook are often applied together, and the one's news may trail the other's.
    const current = await api.get(INVENTORY, inventory.metadata);
    if (current?.metadata.generation !== inventory.metadata.generation) return this.#prepare(playbook);
    return this.#executorOf(playbook).prepare(playbook, await requestFor(api, playbook, inventory));
  }

  async #follow(playbook: Playbook, startTime: string): Promise<Outcome> {
    const leftMs = msUntil(startTime, playbook.spec.timeout);
    const progress = await this.#executorOf(playbook).follow(playbook, isDeleting(playbook) || leftMs <= 0);
    const { report, result, recheckMs = Infinity } = progress;
    if (report) await this.#saveReport(playbook, report);
    if (!result) {
      await writePlaybookStatus(this.#context.api, playbook, progress);
      return { recheckMs: Math.min(recheckMs, Math.max(leftMs, 1000)) };
    }
    if (report?.handsOver && (await this.#handOver(playbook))) return { recheckMs: 0 };
    return this.#finish(playbook, withCause(playbook, result, leftMs <= 0), report);
  }

  async #saveReport(playbook: Playbook, report: RunReport): Promise<void> {
    const key = keyOf(playbook.metadata);
    const { saved } = this.#known.get(key) ?? {};
    if (saved?.log === report.log && saved.pinnedKeys === report.pinnedKeys && !report.result) return;
    await saveContacts(this.#context, playbook, report);
    await saveLog(this.#context, playbook, report);
    this.#known.set(key, { playbook, saved: report });
  }

  /** Makes the Playbook Pending again. Its Node is cordoned, so the next pod to run it is on another. */
  async #handOver(playbook: Playbook): Promise<boolean> {
    const { api, events } = this.#context;
    const { handovers = 0 } = recordOf(playbook);
    if (handovers >= MAX_HANDOVERS) return false;
    if (playbook.spec.executor === "Confined" && !(await this.#departure.agree())) return false;
    await playbookRecords.save(api, playbook, { handovers: handovers + 1 });
    events.record(PLAYBOOK, playbook, "Normal", "HandingOver", "It has to drain the node that it ran on");
    await this.#release(playbook);
    return true;
  }

  async #finish(running: Playbook, ending: Result, report: RunReport | undefined): Promise<Outcome> {
    const { api, events, log } = this.#context;
    const record = recordOf(running);
    const whole = hasSucceeded(ending)
      ? await withKubeconfig(this.#context, running, ending, report?.kubeconfig)
      : ending;
    const result = forRecord(whole, record, report);
    const statistics = report?.statistics ?? running.status?.statistics;
    const playbook = await playbookRecords.save(api, running, {
      ...record,
      uid: running.metadata.uid,
      completionTime: now(),
      statistics,
      result,
    });
    events.record(
      PLAYBOOK,
      playbook,
      hasSucceeded(result) ? "Normal" : "Warning",
      result.reason,
      describeResult(result),
    );
    log.info({ playbook: keyOf(playbook.metadata), reason: result.reason }, "A Playbook has ended");
    this.#finished.inc({ executor: playbook.spec.executor, reason: result.reason });
    return this.#retire(playbook);
  }

  /** For a Playbook that will not run, or not again. */
  async #retire(ended: Playbook): Promise<Outcome> {
    const { api } = this.#context;
    let playbook = await writePlaybookStatus(api, ended);
    if (hasFinalizer(playbook, FINALIZER) || this.#known.has(keyOf(playbook.metadata)))
      await this.#release(playbook);
    playbook = await removeFinalizer(api, PLAYBOOK, playbook, FINALIZER);

    const { ttl } = playbook.spec;
    if (ttl === undefined || isDeleting(playbook)) return undefined;
    const leftMs = msUntil(recordOf(playbook).completionTime ?? playbook.metadata.creationTimestamp, ttl);
    if (leftMs > 0) return { recheckMs: leftMs };
    await api.delete(PLAYBOOK, playbook);
    return undefined;
  }
}
