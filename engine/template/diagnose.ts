// Turns a failure to parse or compile into an error that shows the right spelling.
import {
  parser,
  parseWithoutProcessing,
  type Place,
  type Program,
} from "handlebars/dist/cjs/handlebars/compiler/base.js";
import { KeelsonError, messageOf } from "../errors.ts";
import { hasFunction } from "../functions/library.ts";
import { MAX_NESTING } from "../functions/limits.ts";
import { Misplaced, offsetOf, placeAt } from "./position.ts";
import { asMustache, asOperand, isExpression, refuseJinjaTag } from "./spelling.ts";
import { trimWhitespace } from "./whitespace.ts";

const JINJA = "is Jinja, but templates are Handlebars";

/** The mustache that `text` starts with, found as Jinja would: quotes and inner braces do not end it. */
function leadingMustache(text: string): string | undefined {
  if (!text.startsWith("{{")) return undefined;
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"]*"|'[^']*'|[{}]/g)) {
    depth += token === "{" ? 1 : token === "}" ? -1 : 0;
    if (depth === 0) return text.charAt(index - 1) === "}" ? text.slice(0, index + 1) : undefined;
  }
  return undefined;
}

/** Some text is valid in both languages: `name`, `(name)`, `helper (name)` and `helper -1`. */
function isHandlebars(expression: string): boolean {
  const [, helper, operand = ""] = /^(?:([\w.]+)\s+)?(.*)$/s.exec(expression) ?? [];
  if (helper === undefined) return /^\(\w+\)$/.test(operand) || asOperand(operand) === operand;
  return hasFunction("helper", helper) && /^(\(\w+\)|-\d+|\[.*\])$/.test(operand);
}

/** What is wrong with a mustache, if it is written in some other language. */
function misspelling(written: string): KeelsonError | undefined {
  const inside = written.slice(2, -2);
  const source = inside.replace(/^[-~+](?!\d)|[-~]$/g, "").trim();
  const refuse = (problem: string, hint: string) => new KeelsonError(`${written} ${problem}`, { hint });
  if (/(^|\s)(\.[A-Za-z]|\$\w)/.test(source.replace(/"[^"]*"|'[^']*'/g, ""))) {
    return refuse("is not Handlebars", `To pass it on to another program, write \\${written}.`);
  }
  if (/^-(?!\d)|-$/.test(inside)) return refuse(JINJA, "Trim space with {{~ and ~}}.");
  const [, opening, rest = source] = /^(#(?:if|unless|each|with)|else if)\s(.*)$/s.exec(source) ?? [];
  const [expression = "", names] = rest.trim().split(/ as (?=\|)/);
  if (!isExpression(expression) || isHandlebars(expression)) return undefined;
  if (!opening) return refuse(JINJA, `Write ${asMustache(expression)}.`);
  const tag = [opening, asOperand(expression), ...(names ? ["as", names] : [])].join(" ");
  return refuse("mixes Jinja into Handlebars", `Write {{${tag}}}.`);
}

/** Improves on an error from compiling, since Jinja such as `{{ a or b }}` parses as a call of a helper. */
export function explain(source: string, { problem, place }: Misplaced): KeelsonError {
  const written = leadingMustache(source.slice(offsetOf(source, place)));
  return (written === undefined ? undefined : misspelling(written)) ?? problem;
}

function syntaxError(source: string, error: unknown): Misplaced {
  const refuse = (message: string, place: Place, hint?: string) =>
    new Misplaced(new KeelsonError(message, { hint, cause: error }), place);
  const start = { line: 1, column: 0 };
  if (error instanceof RangeError) return refuse(`The template nests more than ${MAX_NESTING} deep`, start);
  if (source.includes("\0"))
    return refuse("A template cannot contain a NUL character", placeAt(source, source.indexOf("\0")));
  const { matched, match } = parser.lexer;
  const stopped = matched.length - match.length;
  const message = messageOf(error);
  const [, opened, closed, line, column] = /^(.*) doesn't match (.*) - (\d+):(\d+)$/.exec(message) ?? [];
  if (opened) {
    return refuse(`{{#${opened}}} is closed by {{/${closed}}}`, {
      line: Number(line),
      column: Number(column),
    });
  }
  const offset = Math.max(source.lastIndexOf("{{", stopped), 0);
  const place = placeAt(source, offset);
  if (/'OPEN_ENDBLOCK'.*got 'EOF'/.test(message)) {
    return refuse("A block is never closed", place, "End each block with its name, as in {{/if}}.");
  }
  refuseJinjaTag(source.slice(0, offset).replace(/\{\{\{\{raw\}\}\}\}[^]*/, ""), start);
  const rest = source.slice(offset);
  const written = leadingMustache(rest);
  if (written === undefined) {
    return refuse("A {{ or a quote inside it is never closed", place, "For two braces as text, write \\{{.");
  }
  if (/^\{\{[~\s]*(\/|else\b)/.test(written) && /got 'OPEN_(ENDBLOCK|INVERSE)|got 'INVERSE/.test(message)) {
    return refuse(`${written} belongs to no open block`, place);
  }
  const misspelt = misspelling(written);
  if (misspelt) return new Misplaced(misspelt, place);
  if (rest.charAt(written.length) === "}" && /got 'CLOSE_(UNESCAPED|RAW_BLOCK)'/.test(message)) {
    const hint = `Write ${written.slice(0, -2)}~}} }: the ~ removes the space.`;
    return refuse(`${written} is followed by a brace`, place, hint);
  }
  const hint =
    'Write a name, a call such as {{helper a "b" key=c}}, or {{expr "..."}}. For text, write \\{{.';
  return refuse(`${written} is not valid Handlebars`, place, hint);
}

export function parseTemplate(source: string): Program {
  // Elsewhere a backslash before braces is meant as an escape, but not at the end of a Windows path.
  const path = source.includes("\\{{") && /\b[A-Za-z]:(?:\\[^\s\\{]+)*\\\{\{/.exec(source);
  if (path) {
    const hint = `Double the backslash: ${path[0].slice(0, -2)}\\{{name}}.`;
    const problem = new KeelsonError("A backslash before {{ would make it plain text", { hint });
    throw new Misplaced(problem, placeAt(source, path.index));
  }
  try {
    return trimWhitespace(parseWithoutProcessing(source));
  } catch (error) {
    throw syntaxError(source, error);
  }
}
