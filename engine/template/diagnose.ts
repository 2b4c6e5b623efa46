// Turns a failure to parse or compile into an error that shows the right spelling.
import { parse, parser, type Place, type Program } from "handlebars/dist/cjs/handlebars/compiler/base.js";
import { KeelsonError, messageOf } from "../errors.ts";
import { hasFunction } from "../functions/library.ts";
import { MAX_NESTING } from "../functions/limits.ts";
import { Misplaced, offsetOf, placeAt } from "./position.ts";
import { asBlock, asMustache, isExpression, refuseJinjaTag } from "./spelling.ts";

const MUSTACHE = /^\{\{((?:"[^"]*"|'[^']*'|\{[^{}]*\}|[^"']){0,2000}?)\}\}(\}?)/;

/** What is wrong with the mustache at the start of `text`, if it is written in some other language. */
function misspelling(text: string): KeelsonError | undefined {
  const [whole, inside = "", brace] = MUSTACHE.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const written = `{{${inside}}}`;
  const source = inside.replace(/^[-~+](?!\d)|[-~]$/g, "").trim();
  const refuse = (problem: string, hint: string) => new KeelsonError(`${written} ${problem}`, { hint });
  if (/(^|\s)(\.[A-Za-z]|\$\w)/.test(source.replace(/"[^"]*"|'[^']*'/g, ""))) {
    return refuse("is not Handlebars", `To pass it on to another program, write \\${written}.`);
  }
  const [, opening, condition = ""] = /^(#(?:if|unless|each|with)|else if)\s+(.*)$/s.exec(source) ?? [];
  if (opening) {
    if (/^\(\w+\)$|^[\w.]+$/.test(condition) && !/\.\d+$/.test(condition)) return undefined;
    if (!isExpression(condition)) return undefined;
    return refuse("mixes Jinja into Handlebars", `Write ${asBlock(opening, condition)}.`);
  }
  if (/^-\s|\s-$/.test(inside))
    return refuse("is Jinja, but templates are Handlebars", "Trim space with {{~ and ~}}.");
  const helperCall = hasFunction("helper", /^([\w.]+)\s+[-([]/.exec(source)?.[1] ?? "");
  if (!isExpression(source) || helperCall || asMustache(source) === `{{${source}}}`) {
    if (!brace || inside.startsWith("{")) return undefined;
    return refuse("is followed by a brace", `Write {{${source}~}} }: the ~ removes the space.`);
  }
  return refuse("is Jinja, but templates are Handlebars", `Write ${asMustache(source)}.`);
}

/** Improves on an error from compiling, since Jinja such as `{{ a or b }}` parses as a call of a helper. */
export const explain = (source: string, { problem, place }: Misplaced): KeelsonError =>
  misspelling(source.slice(offsetOf(source, place)).replace(/\}\}\}/, "}} }")) ?? problem;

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
  const written = MUSTACHE.exec(rest)?.[0];
  if (written === undefined) {
    return refuse("A {{ or a quote inside it is never closed", place, "For two braces as text, write \\{{.");
  }
  if (/^\{\{[~\s]*(\/|else\b)/.test(written) && /got 'OPEN_(ENDBLOCK|INVERSE)|got 'INVERSE/.test(message)) {
    return refuse(`${written} belongs to no open block`, place);
  }
  const hint =
    'Write a name, a call such as {{helper a "b" key=c}}, or {{expr "..."}}. For text, write \\{{.';
  return new Misplaced(
    misspelling(rest) ?? new KeelsonError(`${written} is not valid Handlebars`, { hint }),
    place,
  );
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
    return parse(source);
  } catch (error) {
    throw syntaxError(source, error);
  }
}
