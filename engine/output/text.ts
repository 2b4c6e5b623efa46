import { relative } from "node:path";
import { styleText } from "node:util";
import type { Position } from "../errors.ts";
import type { Status, TaskInfo } from "../run/events.ts";

type Style = Parameters<typeof styleText>[0];

const painter = (stream: NodeJS.WriteStream) => {
  const hasColors = stream.isTTY && stream.hasColors();
  return (style: Style, text: string) => (hasColors ? styleText(style, text) : text);
};
export const paint = painter(process.stdout);
export const paintError = painter(process.stderr);

export const COLOURS = {
  ok: "green",
  changed: "yellow",
  skipped: "dim",
  failed: "red",
  unreachable: "red",
} as const satisfies Record<Status, Style>;

/** Text from hosts and files, with control characters made visible so that they cannot drive the terminal. */
export const printable = (text: string): string =>
  text
    .replaceAll("\r\n", "\n")
    .replace(/[^\P{Cc}\n\t]/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);

export const oneLine = (text: string): string =>
  printable(text)
    .trim()
    .replace(/\s*\n\s*/g, " ");

export const indent = (lines: readonly string[], width: number): string[] =>
  lines.flatMap((line) => line.split("\n")).map((line) => " ".repeat(width) + line);

export const joinLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");

export function placeOf({ file, line, column }: Position): string {
  const near = relative(process.cwd(), file);
  return `${near.startsWith("..") ? file : near}:${line}:${column}`;
}

export const titleOf = ({ role, name }: TaskInfo): string => oneLine(role ? `${role} : ${name}` : name);

export const durationOf = (ms: number): string =>
  ms < 60_000
    ? `${(ms / 1000).toFixed(1)}s`
    : `${Math.floor(ms / 60_000)}m ${Math.floor((ms % 60_000) / 1000)}s`;
