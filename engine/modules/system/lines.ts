// Files that hold one record a line.
import { KeelsonError } from "../../errors.ts";

export type EditLines = (lines: readonly string[]) => readonly string[];

export const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

export function editText(text: string, edit: EditLines): string {
  const before = linesOf(text);
  const after = edit(before);
  const isSame = after.length === before.length && after.every((line, index) => line === before[index]);
  return isSame ? text : after.map((line) => `${line}\n`).join("");
}

/** The lines with `wanted` in place of all that match, or at the end if none does. */
export function replaceLines(
  lines: readonly string[],
  matches: (line: string) => boolean,
  wanted: readonly string[],
) {
  const first = lines.findIndex(matches);
  return lines.filter((line) => !matches(line)).toSpliced(first < 0 ? lines.length : first, 0, ...wanted);
}

/** Refuses arguments that would spill into a second line. It never repeats them, as they may be secret. */
export function checkSingleLines(args: Readonly<Record<string, string | undefined>>): void {
  for (const [name, value = ""] of Object.entries(args)) {
    if (/[\r\n\0]/.test(value)) throw new KeelsonError(`'${name}' must be a single line`);
  }
}
