// Recognises Jinja, and spells the same thing in Handlebars.
import type { Place } from "handlebars/dist/cjs/handlebars/compiler/base.js";
import { KeelsonError } from "../errors.ts";
import { parseExpression } from "../expression/parse.ts";
import type { Syntax } from "../expression/syntax.ts";
import { hasFunction } from "../functions/library.ts";
import { Misplaced, placeAt, within } from "./position.ts";

const COMPARISON_HELPERS = { "==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge", in: "in" };

function tryParse(source: string): Syntax | undefined {
  try {
    return parseExpression(source);
  } catch (error) {
    if (error instanceof KeelsonError) return undefined;
    throw error;
  }
}

export const isExpression = (source: string): boolean => tryParse(source) !== undefined;

const quoted = (text: string): string =>
  text.includes('"') && !text.includes("'") ? `'${text}'` : `"${text.replaceAll('"', '\\"')}"`;

function call(name: string, operands: readonly Syntax[], names: readonly (string | undefined)[] = []) {
  const spelt = operands.map(operand);
  if (spelt.includes(undefined)) return undefined;
  return `(${[name, ...spelt.map((text, index) => (names[index] ? `${names[index]}=${text}` : text))].join(" ")})`;
}

/** The tree as one Handlebars operand, or undefined if only `expr` can say it. */
function operand(tree: Syntax): string | undefined {
  switch (tree.kind) {
    case "literal":
      if (typeof tree.value !== "string") return String(tree.value);
      return /\p{Cc}|\\$/u.test(tree.value) ? undefined : quoted(tree.value);
    case "variable":
      return tree.name;
    case "member": {
      const target = operand(tree.target);
      if (tree.key.kind !== "literal" || !target || !/^[a-z_]/i.test(target)) return undefined;
      const key = String(tree.key.value);
      if (/[\]\\]/.test(key)) return undefined;
      return /^(?!(this|true|false|null|undefined)$)[a-z_]\w*$/i.test(key)
        ? `${target}.${key}`
        : `${target}.[${key}]`;
    }
    case "call":
      if (tree.style === "method") return undefined;
      return call(
        tree.style === "test" && hasFunction("filter", tree.name) ? `is_${tree.name}` : tree.name,
        tree.args.map(({ value }) => value),
        tree.args.map(({ name }) => name),
      );
    case "not":
      return call("not", [tree.operand]);
    case "and":
    case "or":
      return call(tree.kind, [tree.left, tree.right]);
    case "compare": {
      const [link, ...more] = tree.links;
      if (!link || more.length > 0 || link[0] === "not in") return undefined;
      return call(COMPARISON_HELPERS[link[0]], [tree.first, link[1]]);
    }
    default:
      return undefined;
  }
}

/** A Jinja expression as the argument of a helper or block. */
export function asOperand(source: string): string {
  const tree = tryParse(source);
  return (tree && operand(tree)) ?? `(expr ${quoted(source.trim())})`;
}

/** A Jinja expression as a whole mustache. */
export const asMustache = (source: string): string => `{{${asOperand(source).replace(/^\((.*)\)$/s, "$1")}}}`;

const TAG_NAMES =
  "(?:end)?(?:if|for|set|raw|macro|block|filter|with|call)|elif|else|include|import|from|extends|do";
const JINJA_TAG = new RegExp(
  String.raw`\{%[-+]?\s*(${TAG_NAMES})\b([^]{0,2000}?)[-+]?%\}|(?<!\$)\{#[-\s][^]{0,2000}?#\}`,
);

export const hasJinjaTag = (text: string): boolean => JINJA_TAG.test(text);

function tagHint(name: string | undefined, rest: string): string {
  const [, names = "item", subject = "list"] = /^(.+?)\sin\s(.+)$/s.exec(rest) ?? [];
  const [, target = "name", value = "value"] = /^(\w+)\s*=(.+)$/s.exec(rest) ?? [];
  switch (name?.replace(/^end/, "")) {
    case undefined:
      return "Write a comment as {{!-- ... --}}.";
    case "if":
    case "else":
      return `Write {{#if ${asOperand(rest || "condition")}}}...{{else}}...{{/if}}.`;
    case "elif":
      return `Write {{else if ${asOperand(rest)}}}.`;
    case "for": {
      const [first, second] = names.trim().split(/\s*,\s*/);
      const map = second && /^(.*)\.items\(\)$/.exec(subject)?.[1];
      const head = map
        ? `${asOperand(map)} as |${second} ${first}|`
        : `${asOperand(subject)} as |${second ? "pair" : first}|`;
      return `Write {{#each ${head}}}...{{/each}}.`;
    }
    case "set":
      return `Define '${target}' under vars, or write {{#with ${asOperand(value)} as |${target}|}}...{{/with}}.`;
    case "include":
      return `Write {{lookup "template" ${asOperand(rest)}}}.`;
    default:
      return "To keep text as it is, put it between {{{{raw}}}} and {{{{/raw}}}}.";
  }
}

/** Handlebars would copy a `{% tag %}` to the output, where nobody means it to go. */
export function refuseJinjaTag(text: string, start: Place): void {
  const match = JINJA_TAG.exec(text);
  if (!match) return;
  const [tag, name, rest = ""] = match;
  const problem = new KeelsonError(`${name ? tag : "{# ... #}"} is Jinja, but templates are Handlebars`, {
    hint: tagHint(name, rest.trim()),
  });
  throw new Misplaced(problem, within(start, placeAt(text, match.index)));
}
