import { memo } from "../../engine/memo.ts";
import type { Report, Status, TaskInfo } from "../../engine/run/events.ts";
import { COLOURS, durationOf, indent, oneLine, paint, titleOf } from "../../engine/output/text.ts";

const NAMED_HOSTS = 3;
const MARKS = { failed: "✗", unreachable: "✗", changed: "●", ok: "✓", skipped: "·" } satisfies Record<
  Status,
  string
>;
const VERDICTS = ["failed", "unreachable", "rescued", "ignored", "changed", "ok", "skipped"] as const;

export type Verdict = (typeof VERDICTS)[number];

const statusFor = (verdict: Verdict): Status =>
  verdict === "rescued" || verdict === "ignored" ? "changed" : verdict;

function someOf(hosts: readonly string[]): string {
  const more = hosts.length - NAMED_HOSTS;
  return oneLine(hosts.slice(0, NAMED_HOSTS).join(", ")) + (more > 0 ? ` and ${more} more` : "");
}

/** One task across its hosts, condensed so that 200 hosts read as easily as one. */
export class TaskTally {
  readonly task: TaskInfo;
  /** The hosts still at work, each with what it last said. */
  readonly waiting = new Map<string, string | undefined>();
  readonly #started = performance.now();
  readonly #verdicts = new Map<Verdict, string[]>();
  /** Hosts that have the same to say share one entry. */
  readonly #details = new Map<
    string,
    { hosts: string[]; status: Status; label: string; lines: readonly string[] }
  >();

  constructor(task: TaskInfo) {
    this.task = task;
  }

  addDetails({ host, status }: Report, lines: readonly string[], item?: string): void {
    if (lines.length === 0) return;
    const label = item === undefined ? "" : ` (item=${oneLine(item)})`;
    memo(this.#details, JSON.stringify([status, label, lines]), () => ({
      hosts: [],
      status,
      label,
      lines,
    })).hosts.push(host);
  }

  finish(host: string, verdict: Verdict): void {
    this.waiting.delete(host);
    memo(this.#verdicts, verdict, () => []).push(host);
  }

  /** Skipped everywhere, or only a role's check of its variables that passed. */
  get isUneventful(): boolean {
    const isCheck = this.task.action === "validate_argument_spec";
    return (
      [...this.#verdicts.keys()].every((verdict) => verdict === "skipped" || (isCheck && verdict === "ok")) &&
      this.waiting.size === 0
    );
  }

  progressLines(spinner: string): string[] {
    const messages = [...this.waiting].filter(([, message]) => message !== undefined).slice(0, NAMED_HOSTS);
    return [
      this.#line(paint("cyan", spinner), [
        ...this.#counts(),
        paint("dim", `waiting for ${someOf([...this.waiting.keys()])}`),
      ]),
      ...messages.map(([host, message]) => paint("dim", `    ${oneLine(`${host}: ${message}`)}`)),
    ];
  }

  finalLines(): string[] {
    const worst = statusFor(VERDICTS.find((verdict) => this.#verdicts.has(verdict)) ?? "skipped");
    const stopped =
      this.waiting.size > 0 ? [paint("red", `stopped on ${someOf([...this.waiting.keys()])}`)] : [];
    const details = [...this.#details.values()].flatMap(({ hosts, status, label, lines }) => {
      const who = paint(COLOURS[status], `${someOf(hosts)}${label}:`);
      return lines.length === 1 ? [`${who} ${lines[0]}`] : [who, ...indent(lines, 2)];
    });
    return [
      this.#line(paint(COLOURS[worst], MARKS[worst]), [...this.#counts(), ...stopped]),
      ...indent(details, 4),
    ];
  }

  #counts(): string[] {
    return VERDICTS.flatMap((verdict) => {
      const hosts = this.#verdicts.get(verdict) ?? [];
      const text = hosts.length === 1 ? `${oneLine(hosts.join())} ${verdict}` : `${hosts.length} ${verdict}`;
      return hosts.length > 0 ? [paint(verdict === "ok" ? "dim" : COLOURS[statusFor(verdict)], text)] : [];
    });
  }

  #line(mark: string, notes: readonly string[]): string {
    const elapsed = performance.now() - this.#started;
    const time = elapsed >= 1000 ? paint("dim", `  ${durationOf(elapsed)}`) : "";
    return `${mark} ${this.task.isHandler ? "handler: " : ""}${titleOf(this.task)}  ${notes.join(", ")}${time}`;
  }
}
