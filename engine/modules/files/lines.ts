// What the modules that edit a file line by line have in common.
import { KeelsonError } from "../../errors.ts";
import { pythonRegex } from "../../functions/regex.ts";
import type { Properties } from "../../schema/schema.ts";
import { writeArgs } from "./write-file.ts";

export const editArgs = {
  path: { type: "string", aliases: ["dest", "destfile", "name"], description: "The file on the host." },
  ...writeArgs,
} as const satisfies Properties;

export const insertionArgs = {
  state: {
    type: "string",
    enum: ["present", "absent"],
    default: "present",
    description: "Add it, or remove it.",
  },
  create: {
    type: "boolean",
    default: false,
    description: "Create the file, and its folders, if it is missing.",
  },
  insertafter: {
    type: "string",
    description: "Insert after the last line that matches this regular expression, or else at the end (EOF).",
  },
  insertbefore: {
    type: "string",
    description: "Insert before the last line that matches this, or else at the end. BOF means the start.",
  },
} as const satisfies Properties;

/** Where new lines go. */
export type Anchor = "start" | "end" | { readonly regex: RegExp; readonly isAfter: boolean };

export function anchorOf({
  insertafter,
  insertbefore,
}: {
  insertafter?: string;
  insertbefore?: string;
}): Anchor {
  if (insertafter && insertbefore) throw new KeelsonError("Give insertafter or insertbefore, not both");
  const pattern = insertafter || insertbefore;
  if (pattern === "BOF") return "start";
  if (!pattern || pattern === "EOF") return "end";
  return { regex: pythonRegex(pattern), isAfter: Boolean(insertafter) };
}

/** Each line keeps its ending. */
export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

export const withoutEnding = (line: string): string => line.replace(/\r?\n$|\r$/, "");

/** A line as patterns see it, so that `$` matches whichever way it ends. */
export const matchable = (line: string): string => (line.endsWith("\r\n") ? `${line.slice(0, -2)}\n` : line);

export const findLine = (
  lines: readonly string[],
  isMatch: (line: string) => boolean,
  first = false,
): number => (first ? lines.findIndex(isMatch) : lines.findLastIndex(isMatch));

export function insertionIndex(lines: readonly string[], anchor: Anchor, first = false): number {
  if (typeof anchor === "string") return anchor === "start" ? 0 : lines.length;
  const found = findLine(lines, (line) => anchor.regex.test(matchable(line)), first);
  return found < 0 ? lines.length : found + Number(anchor.isAfter);
}

export const terminated = (text: string): string => (text === "" || text.endsWith("\n") ? text : `${text}\n`);

/** The whole text, with `inserted` in place of `count` lines from `index`. */
export const spliceLines = (
  lines: readonly string[],
  index: number,
  count: number,
  inserted: string,
): string => terminated(lines.slice(0, index).join("")) + inserted + lines.slice(index + count).join("");
