import { createTwoFilesPatch } from "diff";
import { stringify } from "yaml";
import type { Diff } from "../modules/module.ts";
import type { Report } from "../run/events.ts";
import { quote } from "../transport/script.ts";
import { entriesOf, isList, toText, type Value, type ValueMap } from "../values.ts";
import { indent, paint, placeOf, printable } from "./text.ts";

const TAIL_LINES = 40;
const BOOKKEEPING = /^(changed|failed|skipped|unreachable|std(out|err)_lines)$/;

const asYaml = (value: Value) => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd();
const asText = (value: Value) => printable(typeof value === "string" ? value.trimEnd() : asYaml(value));

function labelled(label: string, value: Value | undefined, verbosity: number): string[] {
  if (value === undefined || value === "") return [];
  const lines = asText(value).split("\n");
  if (lines.length === 1) return [`${paint("dim", `${label}:`)} ${lines[0]}`];
  const cut = verbosity > 0 ? 0 : Math.max(0, lines.length - TAIL_LINES);
  const note = cut > 0 ? [`... ${cut} earlier lines; -v shows them`] : [];
  return [paint("dim", `${label}:`), ...indent([...note, ...lines.slice(cut)], 2)];
}

function failureLines({ task, result, position, hint }: Report, verbosity: number): string[] {
  const { msg, cmd, rc, stdout, stderr, assertion, exception } = result;
  const command = isList(cmd) ? cmd.map((word) => quote(toText(word))).join(" ") : cmd;
  const isQuoted = typeof msg === "string" && typeof stderr === "string" && msg.endsWith(`: ${stderr}`);
  const fields = { assertion, command, "exit status": rc, stdout, stderr: isQuoted ? "" : stderr, exception };
  return [
    ...(msg ? asText(msg).split("\n") : []),
    ...Object.entries(fields).flatMap(([label, value]) => labelled(label, value, verbosity)),
    ...labelled("at", placeOf(position ?? task.position), verbosity),
    ...(hint ? printable(hint).split("\n") : []),
  ];
}

function resultLines(result: ValueMap): string[] {
  const fields = entriesOf(result).filter(([key]) => !BOOKKEEPING.test(key));
  const [only] = fields;
  if (!only) return [];
  return asText(fields.length === 1 && only[0] === "msg" ? only[1] : Object.fromEntries(fields)).split("\n");
}

function diffLines({ path, before, after }: Diff): string[] {
  const patch = createTwoFilesPatch(path, path, before, after, "before", "after", {
    context: 3,
    timeout: 2000,
  });
  if (patch === undefined) return [`${printable(path)} changes too much to show`];
  const lines = printable(patch).trimEnd().split("\n");
  return lines
    .slice(lines.findIndex((line) => line.startsWith("---")))
    .map((line) =>
      line.startsWith("+") ? paint("green", line) : line.startsWith("-") ? paint("red", line) : line,
    );
}

/** What there is to say of a result besides its status. Often nothing. */
export function detailsOf(report: Report, verbosity: number): string[] {
  const { status, task, result, diffs = [] } = report;
  if (status === "failed" || status === "unreachable") return failureLines(report, verbosity);
  const shown = verbosity > 0 || (task.showsResult && status !== "skipped");
  return [...(shown ? resultLines(result) : []), ...diffs.flatMap(diffLines)];
}
