import { KeelsonError } from "../../errors.ts";
import type { Scope } from "../../scope.ts";
import type { Value } from "../../values.ts";
import { member, step } from "../access.ts";
import { callable, helper } from "../definition.ts";
import { isUndefined, missing, present, type Maybe } from "../missing.ts";
import { any, choice, flag, maybeKeywords, optional, rest, text } from "../parameters.ts";

const ERRORS = choice("errors", ["strict", "ignore"], "strict");

type Options = readonly (readonly [string, Maybe])[];

const UNDEFINED_DEFAULT: Value = {};

/** `default=undef()` makes a lookup fail only if it comes to use that default. */
function run(name: string, terms: Value[], options: Options, scope: Scope): readonly Value[] {
  const fallback = options.find(([key, value]) => key === "default" && isUndefined(value))?.[1];
  const given = options.map(
    ([key, value]) => [key, value === fallback ? UNDEFINED_DEFAULT : present(value)] as const,
  );
  const values = scope.lookup(
    name.replace(/^ansible\.(builtin|legacy)\./, ""),
    terms,
    Object.fromEntries(given),
  );
  return fallback ? values.map((value) => (value === UNDEFINED_DEFAULT ? present(fallback) : value)) : values;
}

function query(
  name: string,
  terms: Value[],
  errors: string,
  options: Options,
  scope: Scope,
): readonly Value[] | null {
  try {
    return run(name, terms, options, scope);
  } catch (error) {
    if (errors === "ignore" && error instanceof KeelsonError) return null;
    throw error;
  }
}

function lookup(
  name: string,
  terms: Value[],
  wantList: boolean,
  errors: string,
  options: Options,
  scope: Scope,
): Value {
  const values = query(name, terms, errors, options, scope);
  if (wantList) return values ?? [];
  if (values === null || values.length === 0) return values;
  if (values.length === 1) return values[0] ?? null;
  return values.every((value) => typeof value === "string") ? values.join(",") : values;
}

export const LOOKUPS = [
  callable({
    name: "lookup",
    summary: "What a lookup plugin gives: one value as it is, and several texts joined by commas.",
    example: ["lookup('env', 'NO_SUCH_VARIABLE')", ""],
    parameters: [
      text("plugin"),
      rest(any("terms")),
      flag("wantlist", false),
      ERRORS,
      maybeKeywords("options"),
    ],
    run: lookup,
  }),
  callable({
    name: "query",
    aliases: ["q"],
    summary: "What a lookup plugin gives, always as a list.",
    example: ["query('env', 'NO_SUCH_VARIABLE')", [""]],
    parameters: [text("plugin"), rest(any("terms")), ERRORS, maybeKeywords("options")],
    run: (name, terms, errors, options, scope) => query(name, terms, errors, options, scope) ?? [],
  }),
  helper({
    name: "lookup",
    summary: "A key of a map or an item of a list; with a plugin's name in quotes, the `lookup` function.",
    example: ['{{lookup (dict a=1) "a"}}', 1],
    parameters: [any("container"), any("key")],
    run(container, key) {
      if (typeof container === "string") {
        const hint = 'For a plugin, write its name in quotes: {{lookup "file" path}}.';
        throw new KeelsonError("'lookup' needs a map or a list, not a string", { hint });
      }
      return typeof key === "string"
        ? step(container, key, "The value")
        : member(container, key, "The value");
    },
  }),
  callable({
    name: "undef",
    summary: "An undefined value, for a variable that the user must set.",
    example: ["undef('Set the token') is defined", false],
    parameters: [optional(text("hint"))],
    run: (hint) => missing(hint ?? "A mandatory variable has not been set"),
  }),
];
