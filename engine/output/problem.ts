import type { KeelsonError, Position } from "../errors.ts";
import { isFile, readText } from "../yaml/read.ts";
import { indent, joinLines, paintError, placeOf, printable } from "./text.ts";

const MAY_HOLD_SECRET = /(pass(word|wd|phrase)?|secret|token|_key)["']?\s*[:=]/i;

function codeFrame({ file, line, column }: Position): string[] {
  const text = isFile(file) ? readText(file).split(/\r?\n/, line)[line - 1] : undefined;
  if (!text?.trim() || text.length > 200 || MAY_HOLD_SECRET.test(text)) return [];
  const margin = " ".repeat(String(line).length);
  const lead = text.slice(0, column - 1).replace(/[^\t]/g, " ");
  return [`${line} | ${printable(text)}`, `${margin} | ${lead}${paintError("red", "^")}`];
}

/** A problem found before the run, with the line that has it. */
export function describeProblem({ message, position, hint }: KeelsonError): string {
  const details = [
    ...(position ? [placeOf(position), ...codeFrame(position)] : []),
    ...(hint ? [printable(hint)] : []),
  ];
  return joinLines([`${paintError(["red", "bold"], "error:")} ${printable(message)}`, ...indent(details, 2)]);
}
