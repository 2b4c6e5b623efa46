import { KeelsonError } from "../errors.ts";
import { cached } from "../functions/limits.ts";
import { present } from "../functions/missing.ts";
import type { Scope } from "../scope.ts";
import { kindOf, parseBoolean, type Value } from "../values.ts";
import { compile } from "./compile.ts";
import { parseExpression } from "./parse.ts";

export interface Expression {
  readonly source: string;
  evaluate(scope: Scope): Value;
}

/** Syntax errors, unknown functions and wrong arguments are thrown here, not when the expression runs. */
export const compileExpression: (source: string) => Expression = cached((source) => {
  const evaluate = compile(parseExpression(source));
  return { source, evaluate: (scope) => present(evaluate(scope)) };
});

function booleanHint(source: string, result: Value): string {
  const subject = /^[\w.]+$/.test(source) ? source : `(${source})`;
  if (result === null) return `Write '${subject} is not none' or '${subject} is truthy'.`;
  if (typeof result === "number") return `Write '${subject} != 0' or '${subject} | bool'.`;
  if (/^(['"]).*\1$/s.test(source)) return "Remove the quotes that make the whole condition a string.";
  return `Write '${subject} | ${parseBoolean(result) === undefined ? "length > 0" : "bool"}'.`;
}

/** Evaluates a condition. Only a boolean will do: the text "false" would otherwise count as true. */
export function holds(expression: Expression, scope: Scope): boolean {
  const result = expression.evaluate(scope);
  if (typeof result === "boolean") return result;
  const source = expression.source.trim();
  throw new KeelsonError(`The condition '${source}' gave ${kindOf(result)}, not true or false`, {
    hint: booleanHint(source, result),
  });
}
