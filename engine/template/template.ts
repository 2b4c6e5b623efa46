import type { Position } from "../errors.ts";
import { cached } from "../functions/limits.ts";
import type { Scope } from "../scope.ts";
import type { Value } from "../values.ts";
import { explain, parseTemplate } from "./diagnose.ts";
import { parsePlain } from "./plain.ts";
import { locate, Misplaced } from "./position.ts";
import { hasJinjaTag } from "./spelling.ts";
import { compileMustache, compileProgram, textOf, type Piece } from "./statements.ts";

export interface Template {
  readonly source: string;
  /** Exactly one mustache keeps its value's type; anything else is text. */
  evaluate(scope: Scope): Value;
  /** Always text, for template files. */
  render(scope: Scope): string;
}

/** Also true for Jinja's tags, so that `compileTemplate` can refuse them. */
export const isTemplate = (text: string): boolean =>
  text.includes("{") && (text.includes("{{") || hasJinjaTag(text));

const TOP = { frames: 0, depth: 0 };

const compileSource = cached((source): { evaluate: Piece<Value>; render: Piece<string> } => {
  const program = parsePlain(source) ?? parseTemplate(source);
  try {
    const [only, ...others] = program.body.filter(
      (statement) => statement.type !== "ContentStatement" || statement.value !== "",
    );
    if (only?.type === "MustacheStatement" && others.length === 0) {
      const evaluate = compileMustache(only, TOP);
      return { evaluate, render: (scope, origin) => textOf(evaluate(scope, origin)) };
    }
    const render = compileProgram(program, TOP);
    return { evaluate: render, render };
  } catch (error) {
    throw error instanceof Misplaced ? new Misplaced(explain(source, error), error.place) : error;
  }
});

/** Throws for any syntax error or unknown helper. `origin` is where the text starts, for errors. */
export function compileTemplate(source: string, origin?: Position): Template {
  try {
    const { evaluate, render } = compileSource(source);
    return { source, evaluate: (scope) => evaluate(scope, origin), render: (scope) => render(scope, origin) };
  } catch (error) {
    if (!(error instanceof Misplaced)) throw error;
    error.problem.position = locate(origin, error.place);
    throw error.problem;
  }
}
