import { COUNTERS, type Counts, type RunEvent } from "../run/events.ts";
import { durationOf, indent, oneLine, paint, placeOf, printable } from "./text.ts";

type RunWideEvent = Extract<RunEvent, { type: "warning" | "run_stopped" | "run_finished" }>;

/** Ansible's recap line. A narrow terminal gets it without the padding. */
function recapLine(host: string, counts: Counts, padded: boolean): string {
  const colour = counts.failed + counts.unreachable > 0 ? "red" : counts.changed > 0 ? "yellow" : "green";
  const counters = COUNTERS.map((counter) => `${counter}=${String(counts[counter]).padEnd(padded ? 4 : 0)}`);
  return `${paint(colour, oneLine(host).padEnd(padded ? 26 : 0))} : ${counters.join(" ").trimEnd()}`;
}

/** The lines for events that concern the whole run, which look the same in every display. */
export function runWideLines(event: RunWideEvent, columns = Infinity): string[] {
  if (event.type === "run_finished") {
    const hosts = Object.entries(event.recap).sort(([a], [b]) => Number(a > b) - Number(a < b));
    const lines = hosts.map(([host, counts]) => recapLine(host, counts, columns >= 115));
    const ending = `${event.outcome === "interrupted" ? "Interrupted after" : "Finished in"} ${durationOf(event.durationMs)}`;
    return ["", paint("bold", "PLAY RECAP"), ...lines, "", paint("dim", ending)];
  }
  const [label, colour] =
    event.type === "warning" ? (["warning:", "magenta"] as const) : (["stopped:", "red"] as const);
  const place = "position" in event && event.position ? [placeOf(event.position)] : [];
  const details = [...place, ...(event.hint ? [printable(event.hint)] : [])];
  return [`${paint(colour, label)} ${printable(event.message)}`, ...indent(details, 2)];
}
