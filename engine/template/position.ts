import type { Place } from "handlebars/dist/cjs/handlebars/compiler/base.js";
import type { KeelsonError, Position } from "../errors.ts";

/** Carries a compile-time error up to `compileTemplate`, which knows where the template itself stands. */
export class Misplaced extends Error {
  readonly problem: KeelsonError;
  readonly place: Place;

  constructor(problem: KeelsonError, place: Place) {
    super(problem.message);
    this.problem = problem;
    this.place = place;
  }
}

/** Where `place` is, if the text that it counts in starts at `start`. */
export const within = (start: Place, { line, column }: Place): Place => ({
  line: start.line + line - 1,
  column: line === 1 ? start.column + column : column,
});

export function locate(origin: Position | undefined, place: Place): Position | undefined {
  if (!origin) return undefined;
  const { line, column } = within({ line: origin.line, column: origin.column - 1 }, place);
  return { file: origin.file, line, column: column + 1 };
}

export function placeAt(text: string, offset: number): Place {
  const before = text.slice(0, offset);
  const lineStart = before.lastIndexOf("\n") + 1;
  return { line: lineStart === 0 ? 1 : before.split("\n").length, column: before.length - lineStart };
}

export const offsetOf = (text: string, { line, column }: Place): number =>
  text.split("\n", line - 1).reduce((offset, passed) => offset + passed.length + 1, column);
