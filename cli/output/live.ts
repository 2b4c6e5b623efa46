import { createLogUpdate } from "log-update";
import { memo } from "../../engine/memo.ts";
import type { RunEvent, TaskInfo } from "../../engine/run/events.ts";
import type { Display } from "./display.ts";
import { detailsOf } from "../../engine/output/report.ts";
import { runWideLines } from "../../engine/output/summary.ts";
import { TaskTally } from "./task-tally.ts";
import { joinLines, oneLine, paint } from "../../engine/output/text.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 80;
const MAX_LIVE_LINES = 12;

/** For a terminal: a line for each finished task, and below them what is running now. */
export class LiveDisplay implements Display {
  readonly #verbosity: number;
  // Hiding the cursor would take over the signals that stop a run.
  readonly #area = createLogUpdate(process.stdout, { showCursor: true });
  readonly #running = new Map<number, TaskTally>();
  #finished: string[] = [];
  #frame = 0;
  #paused = false;

  constructor(verbosity: number) {
    this.#verbosity = verbosity;
    setInterval(() => this.#draw(), FRAME_MS).unref();
    process.on("exit", () => this.#flush());
  }

  show(event: RunEvent): void {
    switch (event.type) {
      case "play_started": {
        const count = event.hosts.length === 1 ? "1 host" : `${event.hosts.length || "no"} hosts`;
        this.#finished.push("", `${paint("bold", oneLine(event.name))}  ${paint("dim", count)}`);
        return;
      }
      case "task_started":
        for (const host of event.hosts) this.#tally(event.task).waiting.set(host, undefined);
        return;
      case "task_progress":
        this.#tally(event.task).waiting.set(event.host, event.message);
        return;
      case "item_finished":
        return this.#tally(event.task).addDetails(event, detailsOf(event, this.#verbosity), event.label);
      case "task_finished": {
        const tally = this.#tally(event.task);
        if (!event.looped) tally.addDetails(event, detailsOf(event, this.#verbosity));
        tally.finish(event.host, event.handling ?? event.status);
        if (tally.waiting.size === 0) this.#retire(tally);
        return;
      }
      case "run_finished":
        for (const tally of this.#running.values()) this.#retire(tally);
        this.#finished = this.#finished.concat(runWideLines(event, process.stdout.columns));
        return this.#flush();
      default:
        this.#finished.push(...runWideLines(event));
    }
  }

  async pausing<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#flush();
    this.#paused = true;
    try {
      return await work();
    } finally {
      this.#paused = false;
    }
  }

  #tally(task: TaskInfo): TaskTally {
    return memo(this.#running, task.id, () => new TaskTally(task));
  }

  #retire(tally: TaskTally): void {
    this.#running.delete(tally.task.id);
    if (tally.isUneventful && this.#verbosity === 0) return;
    for (const line of tally.finalLines()) this.#finished.push(line);
  }

  #flush(): void {
    this.#area.clear();
    process.stdout.write(joinLines(this.#finished));
    this.#finished = [];
  }

  #draw(): void {
    if (this.#paused) return;
    if (this.#finished.length > 0) this.#flush();
    const spinner = SPINNER.charAt(this.#frame++ % SPINNER.length);
    const lines = [...this.#running.values()].flatMap((tally) => tally.progressLines(spinner));
    if (lines.length > 0) this.#area(lines.slice(0, MAX_LIVE_LINES).join("\n"));
  }
}
