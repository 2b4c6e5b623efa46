// Folds a run's events into reports.
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { builtinPlaybooksFolder, builtinRolesFolder } from "../../cluster/folders.ts";
import { KeelsonError } from "../../engine/errors.ts";
import { plainLines } from "../../engine/output/plain.ts";
import { describeProblem } from "../../engine/output/problem.ts";
import { printable, titleOf } from "../../engine/output/text.ts";
import { problemsOf } from "../../engine/playbook/problems.ts";
import { COUNTERS, type Counts, type RunEvent, type TaskInfo } from "../../engine/run/events.ts";
import { MASK, type Masker } from "../../engine/run/masker.ts";
import type { Target } from "../../engine/transport/target.ts";
import type { Statistics } from "../resources/playbook.ts";
import { endingOfError, endingOfTask, headOf, INTERRUPTED, resultOf, type Ending } from "./ending.ts";
import { withoutFolder, type RunFolder } from "./folder.ts";
import { BoundedLog } from "./log.ts";
import { PROTOCOL_FORMAT, type RunHooks, type RunReport, type RunRequest } from "./protocol.ts";
import { maskerFor } from "./secrets.ts";

const REPORT_EVERY_MS = 1000;
const MAX_NAME = 253;

export type Listeners = Pick<RunHooks, "onReport"> & { readonly onOutput?: (text: string) => void };

/** Nothing in the built-in role preflight changes a host. A project's role of that name may. */
const isHarmless = ({ position, action }: TaskInfo) =>
  action === "validate_argument_spec" || position.file.startsWith(join(builtinRolesFolder, "preflight/"));

const withoutPackage = (text: string) =>
  [builtinPlaybooksFolder, builtinRolesFolder].reduce(
    (left, folder) => left.replaceAll(folder, folder.replace(dirname(folder), "keelson")),
    text,
  );

export class Reporter {
  readonly masker: Masker;
  /** The engine's own counts, once it has loaded. */
  recap: ReadonlyMap<string, Counts> = new Map();
  readonly #folder: RunFolder | undefined;
  readonly #listeners: Listeners;
  readonly #format: (event: RunEvent) => string;
  readonly #log = new BoundedLog();
  readonly #reached = new Map<string, boolean>();
  /** By host, the first item of its current loop that failed. */
  readonly #failedItems = new Map<string, Ending>();
  #failure: Ending | undefined;
  #currentTask: string | undefined;
  #pinnedKeys = "";
  #handsOver = false;
  #hasLoggedIn = false;
  #mayHaveChanged = false;
  #pause: NodeJS.Timeout | undefined;
  #hasNews = false;
  #isOver = false;

  constructor(request: RunRequest, folder: RunFolder | undefined, listeners: Listeners) {
    this.masker = maskerFor(request);
    this.#folder = folder;
    this.#listeners = listeners;
    this.#format = plainLines(request.verbosity ?? 0);
  }

  onEvent(event: RunEvent): void {
    this.#print(this.#format(event));
    if (event.type === "task_started") {
      this.#currentTask = this.#titleOf(event.task);
      this.#mayHaveChanged ||= !isHarmless(event.task);
    } else if (event.type === "run_stopped") {
      const { message, position, hint } = event;
      this.#failure ??= { reason: this.recap.size > 0 ? "TaskFailed" : "Invalid", message, position, hint };
    } else if (event.type === "item_finished" || event.type === "task_finished") this.#noteOutcome(event);
    this.#changed();
  }

  onLogin({ connection, name }: Target, succeeded: boolean): void {
    this.#hasLoggedIn ||= succeeded;
    if (connection === "ssh") this.#reached.set(name, succeeded);
    this.#changed();
  }

  onPinned(lines: string): void {
    this.#pinnedKeys += lines;
    this.#send();
  }

  /** Names identify things, so they are masked only if they are a secret as a whole. */
  name(text: string): string {
    return this.masker.text(text) === MASK ? MASK : headOf(printable(text), MAX_NAME);
  }

  finish(outcome: "succeeded" | "failed" | "unreachable" | "interrupted"): RunReport {
    if (outcome === "succeeded") return this.#last({ reason: "Completed" });
    if (outcome === "interrupted") return this.#last(INTERRUPTED);
    const report = this.#last(this.#failure ?? { reason: "TaskFailed", message: "A task failed" });
    return this.#handsOver ? { ...report, handsOver: true } : report;
  }

  /** The last report of a run that `error` has ended. */
  fail(error: unknown): RunReport {
    const ending = endingOfError(error);
    const problems =
      error instanceof KeelsonError ? problemsOf(error) : [new KeelsonError(ending.message ?? "")];
    this.#print([...new Set(problems.map(describeProblem))].join("\n"));
    return this.#last(ending);
  }

  #noteOutcome(event: Extract<RunEvent, { type: "item_finished" | "task_finished" }>): void {
    const { host, task, status, result } = event;
    const item = this.#failedItems.get(host);
    if (event.type === "task_finished") this.#failedItems.delete(host);
    if (status !== "failed" && status !== "unreachable") return;
    this.#handsOver ||= task.action === "kube_drain" && result["hands_over"] === true;
    const ending = item ?? endingOfTask({ ...event, host: this.name(host) }, this.#titleOf(task));
    if (event.type === "item_finished") this.#failedItems.set(host, ending);
    else if (!event.handling) this.#failure ??= ending;
  }

  #titleOf(task: TaskInfo): string {
    return headOf(this.#show(titleOf(task)), MAX_NAME);
  }

  /** The engine masks values, but not the keys of maps, the names of hosts or what it throws. */
  #show(text: string): string {
    return this.masker.text(withoutPackage(this.#folder ? withoutFolder(text, this.#folder) : text));
  }

  #print(lines: string): void {
    if (lines === "") return;
    const text = this.#show(stripVTControlCharacters(lines));
    this.#log.add(text);
    this.#listeners.onOutput?.(text);
  }

  #changed(): void {
    if (this.#pause) this.#hasNews = true;
    else this.#send();
  }

  #send(): void {
    if (this.#isOver) return;
    clearTimeout(this.#pause);
    this.#hasNews = false;
    this.#pause = setTimeout(() => {
      this.#pause = undefined;
      if (this.#hasNews) this.#send();
    }, REPORT_EVERY_MS);
    this.#listeners.onReport({
      ...this.#report(),
      ...(this.#currentTask && { currentTask: this.#currentTask }),
    });
  }

  #report(): RunReport {
    const counts = [...this.recap.values()];
    const totals = COUNTERS.map((counter) => [counter, counts.reduce((sum, host) => sum + host[counter], 0)]);
    return {
      format: PROTOCOL_FORMAT,
      statistics: { hosts: counts.length, ...(Object.fromEntries(totals) as Statistics) },
      log: this.#log.text(),
      pinnedKeys: this.#pinnedKeys,
      reached: Object.fromEntries(this.#reached),
    };
  }

  #last(ending: Ending): RunReport {
    this.#isOver = true;
    clearTimeout(this.#pause);
    const result = resultOf(ending, (text) => printable(this.#show(text)));
    const untouched = !this.#hasLoggedIn || !this.#mayHaveChanged;
    return { ...this.#report(), result: { ...result, ...(untouched && { untouched }) } };
  }
}
