import { KeelsonError } from "../../errors.ts";
import { parseBoolean, toText, type Value } from "../../values.ts";
import { filter, helper, test } from "../definition.ts";
import { isUndefined, Missing, present, type Maybe } from "../missing.ts";
import { COMPARISONS } from "../operators.ts";
import { any, flag, lazy, maybe, optional, rest, text } from "../parameters.ts";
import { contains, truthy } from "../semantics.ts";

const comparison = (name: string, symbol: keyof typeof COMPARISONS, meaning: string, ...aliases: string[]) =>
  test({
    name,
    aliases: [symbol, ...aliases],
    summary: `Whether a value is ${meaning} another.`,
    example: [`2 is ${name}(${symbol.includes("=") && symbol !== "!=" ? 2 : symbol === ">" ? 1 : 3})`, true],
    parameters: [any("value"), any("other")],
    run: COMPARISONS[symbol],
  });

/** The first operand whose truth is `decisive`, or else the last. */
function shortCircuit(decisive: boolean, operands: readonly (() => Maybe)[]): Maybe {
  for (const operand of operands.slice(0, -1)) {
    const value = present(operand());
    if (truthy(value) === decisive) return value;
  }
  return operands.at(-1)?.() ?? null;
}

const truthOf = (value: Value, readWords: boolean): boolean =>
  (readWords ? parseBoolean(value) : undefined) ?? truthy(value);

export const LOGIC = [
  filter({
    name: "default",
    aliases: ["d"],
    summary: "A fallback for an undefined value or, with `boolean`, for a false or empty one too.",
    example: ["no_such_port | default(22)", 22],
    parameters: [maybe("value"), lazy("default_value", ""), flag("boolean", false)],
    run: (value, fallback, boolean) =>
      isUndefined(value) || (boolean && !(value instanceof Missing) && !truthy(value)) ? fallback() : value,
  }),
  filter({
    name: "mandatory",
    summary: "The value, or an error that no `default` catches if it is undefined.",
    example: ["'set' | mandatory", "set"],
    parameters: [maybe("value"), optional(text("msg"))],
    run(value, message) {
      if (!isUndefined(value)) return value;
      const { message: reason, hint } = value.error();
      throw new KeelsonError(message ?? `A mandatory value is missing: ${reason}`, { hint });
    },
  }),
  filter({
    name: "ternary",
    summary: "One of two values, by the truth of a condition, or a third if it is null.",
    example: ["(1 < 2) | ternary('yes', 'no')", "yes"],
    parameters: [any("value"), lazy("true_val"), lazy("false_val"), lazy("none_val", null)],
    run: (value, whenTrue, whenFalse, whenNull) =>
      (value === null ? whenNull() : null) ?? (truthy(value) ? whenTrue() : whenFalse()),
  }),
  filter({
    name: "bool",
    summary: "True for true, yes, on and 1 in any case, and false for anything else.",
    example: ["'Yes' | bool", true],
    parameters: [any("value")],
    run: (value) => /^(true|yes|on|1)$/i.test(toText(value)),
  }),
  test({
    name: "defined",
    summary: "Whether a variable, key or item exists.",
    example: ["no_such.key is defined", false],
    parameters: [maybe("value")],
    run: (value) => !isUndefined(value),
  }),
  test({
    name: "undefined",
    summary: "Whether a variable, key or item does not exist.",
    example: ["no_such.key is undefined", true],
    parameters: [maybe("value")],
    run: isUndefined,
  }),
  test({
    name: "truthy",
    summary:
      "Whether a value is other than false, null, zero or empty; `convert_bool` also reads yes and no.",
    example: ["[0] is truthy", true],
    parameters: [any("value"), flag("convert_bool", false)],
    run: truthOf,
  }),
  test({
    name: "falsy",
    summary: "Whether a value is false, null, zero or empty; `convert_bool` also reads yes and no.",
    example: ["'no' is falsy(convert_bool=true)", true],
    parameters: [any("value"), flag("convert_bool", false)],
    run: (value, readWords) => !truthOf(value, readWords),
  }),
  comparison("eq", "==", "equal to", "equalto"),
  comparison("ne", "!=", "different from"),
  comparison("lt", "<", "less than", "lessthan"),
  comparison("le", "<=", "at most", "lte"),
  comparison("gt", ">", "greater than", "greaterthan"),
  comparison("ge", ">=", "at least", "gte"),
  test({
    name: "sameas",
    summary: "Whether two values are the very same, so that 1 is not true.",
    example: ["1 is sameas(true)", false],
    parameters: [any("value"), any("other")],
    run: (value, other) => value === other,
  }),
  test({
    name: "in",
    summary: "Whether a value is an item of a list, a key of a map or a part of a text.",
    example: ["2 is in([1, 2])", true],
    parameters: [any("value"), any("seq")],
    run: COMPARISONS.in,
  }),
  test({
    name: "contains",
    summary: "Whether a list has an item, a map a key or a text a part.",
    example: ["[1, 2] is contains(2)", true],
    parameters: [any("seq"), any("value")],
    run: contains,
  }),
  helper({
    name: "and",
    summary: "The first false value, or else the last; later ones are not evaluated.",
    example: ["{{and (defined no_such) no_such.enabled}}", false],
    parameters: [lazy("first"), lazy("second"), rest(lazy("more"))],
    run: (first, second, more) => shortCircuit(false, [first, second, ...more]),
  }),
  helper({
    name: "or",
    summary: "The first true value, or else the last; later ones are not evaluated.",
    example: ['{{or "" "fallback"}}', "fallback"],
    parameters: [lazy("first"), lazy("second"), rest(lazy("more"))],
    run: (first, second, more) => shortCircuit(true, [first, second, ...more]),
  }),
  helper({
    name: "not",
    summary: "Whether a value is false, null, zero or empty.",
    example: ["{{not 0}}", true],
    parameters: [flag("value")],
    run: (value) => !value,
  }),
];
