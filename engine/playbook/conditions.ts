import { at, KeelsonError } from "../errors.ts";
import { compileExpression, holds } from "../expression/expression.ts";
import { kindOf } from "../values.ts";
import { defer, evaluate } from "../variables/deferred.ts";
import { oneOrMany, textOf, type Node } from "../yaml/node.ts";
import type { Condition } from "./model.ts";

export const isWholeMustache = (text: string): boolean => /^\{\{[^]*\}\}$/.test(text.trim());

const QUOTED = /(["'])((?:\\.|(?!\1)[^\\])*)\1/gs;
/** Braces around what starts like a name, so that Go's `{{.Name}}` stays text. */
const EMBEDDED = /\{\{\s*([A-Za-z_].*?)\}\}/g;

/** An expression as written, but with `'v{{ n }}'` as `('v' ~ (n) ~ '')`. So a value never becomes code. */
export function expressionIn(node: Node, subject: string): string {
  const source = textOf(node, subject);
  if (node.literal) return source;
  return source.replace(QUOTED, (whole, quote: string, text: string) => {
    const joined = text.replace(EMBEDDED, `${quote} ~ ($1) ~ ${quote}`);
    return joined === text ? whole : `(${quote}${joined}${quote})`;
  });
}

function templateCondition(node: Node, source: string): Condition {
  const template = defer(node);
  return {
    source,
    holds(scope) {
      const value = evaluate(template, scope);
      if (typeof value === "boolean") return value;
      throw new KeelsonError(`The condition '${source}' gave ${kindOf(value)}, not true or false`, {
        position: node.position,
        hint: "Write a condition without {{ }}.",
      });
    },
  };
}

function conditionOf(node: Node): Condition {
  const source = textOf(node, "A condition");
  if (isWholeMustache(source)) return templateCondition(node, source);
  const expression = at(node.position, () => compileExpression(expressionIn(node, "A condition")));
  return { source, holds: (scope) => at(node.position, () => holds(expression, scope)) };
}

export const conditionsOf = (node: Node | undefined): Condition[] => oneOrMany(node).map(conditionOf);
