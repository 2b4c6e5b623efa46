import type { Report, RunEvent, TaskInfo } from "../run/events.ts";
import { detailsOf } from "./report.ts";
import { runWideLines } from "./summary.ts";
import { COLOURS, indent, joinLines, oneLine, paint, titleOf } from "./text.ts";

function statusLine({ status, host, delegate }: Report, note: string | undefined): string {
  const where = delegate === undefined ? host : `${host} -> ${delegate}`;
  return paint(COLOURS[status], oneLine(`${status}: [${where}]${note === undefined ? "" : ` (${note})`}`));
}

/** A formatter for logs: a line for each host's result, under a heading for its task. */
export function plainLines(verbosity: number): (event: RunEvent) => string {
  let current: number | undefined;

  /** Hosts that do not wait for each other take turns, so a heading may have to be repeated. */
  function heading(task: TaskInfo): string[] {
    if (current === task.id) return [];
    current = task.id;
    return ["", paint("bold", `${task.isHandler ? "RUNNING HANDLER" : "TASK"} [${titleOf(task)}]`)];
  }

  function linesOf(event: RunEvent): string[] {
    switch (event.type) {
      case "play_started":
        current = undefined;
        return [
          "",
          paint("bold", `PLAY [${oneLine(event.name)}]`),
          ...(event.hosts.length > 0 ? [] : ["no hosts"]),
        ];
      case "task_started":
        return heading(event.task);
      case "task_progress":
        return [...heading(event.task), oneLine(`[${event.host}] ${event.message}`)];
      case "item_finished": {
        const details = detailsOf(event, verbosity);
        if (details.length === 0 && event.status !== "changed") return [];
        return [...heading(event.task), statusLine(event, `item=${event.label}`), ...indent(details, 4)];
      }
      case "task_finished": {
        const details = event.looped ? [] : detailsOf(event, verbosity);
        return [...heading(event.task), statusLine(event, event.handling), ...indent(details, 4)];
      }
      default:
        return runWideLines(event);
    }
  }
  return (event) => joinLines(linesOf(event));
}
