import { KeelsonError } from "../errors.ts";
import { isList, isMap, kindOf, toText, type Value } from "../values.ts";
import { timeBetween } from "./clock.ts";
import { percentFormat } from "./format.ts";
import { exactly, limitCharacters, limitItems } from "./limits.ts";
import { compare, contains, conversionHint, equal, isNumeric } from "./semantics.ts";

function calculate(
  symbol: string,
  left: Value,
  right: Value,
  work: (a: number, b: number) => number,
): number {
  if (!isNumeric(left) || !isNumeric(right)) {
    throw new KeelsonError(`Cannot apply '${symbol}' to ${kindOf(left)} and ${kindOf(right)}`, {
      hint: conversionHint(left, right),
    });
  }
  const [a, b] = [Number(left), Number(right)];
  const result = work(a, b);
  if (!Number.isFinite(result)) {
    throw new KeelsonError(b === 0 ? "Division by zero" : `The result of '${symbol}' is not a finite number`);
  }
  return Number.isSafeInteger(a) && Number.isSafeInteger(b) && Number.isInteger(result)
    ? exactly(result)
    : result + 0;
}

function modulo(a: number, b: number): number {
  const remainder = a % b;
  return remainder !== 0 && remainder < 0 !== b < 0 ? remainder + b : remainder;
}

function repeat(unit: Value, times: Value): Value | undefined {
  if (!isNumeric(times) || !Number.isInteger(Number(times))) return undefined;
  const count = Math.max(Number(times), 0);
  if (typeof unit === "string") return limitCharacters(unit.length * count) ? unit.repeat(count) : "";
  if (!isList(unit)) return undefined;
  return Array.from({ length: limitItems(unit.length * count) }, (_, at) => unit[at % unit.length] ?? null);
}

function concatenate(left: string, right: string): string {
  limitCharacters(left.length + right.length);
  return left + right;
}

export const ARITHMETIC = {
  "+": (left, right) => {
    if (typeof left === "string" && typeof right === "string") return concatenate(left, right);
    if (!isList(left) || !isList(right)) return calculate("+", left, right, (a, b) => a + b);
    limitItems(left.length + right.length);
    return [...left, ...right];
  },
  "-": (left, right) =>
    (typeof left === "string" && typeof right === "string" && timeBetween(left, right)) ||
    calculate("-", left, right, (a, b) => a - b),
  "*": (left, right) =>
    repeat(left, right) ?? repeat(right, left) ?? calculate("*", left, right, (a, b) => a * b),
  "/": (left, right) => calculate("/", left, right, (a, b) => a / b),
  "//": (left, right) => calculate("//", left, right, (a, b) => Math.round((a - modulo(a, b)) / b)),
  "%": (left, right) =>
    typeof left === "string"
      ? percentFormat(left, isList(right) ? right : [right], isMap(right) ? right : undefined)
      : calculate("%", left, right, modulo),
  "**": (left, right) => calculate("**", left, right, (a, b) => a ** b),
  "~": (left, right) => concatenate(toText(left), toText(right)),
} satisfies Record<string, (left: Value, right: Value) => Value>;

export const COMPARISONS = {
  "==": equal,
  "!=": (left, right) => !equal(left, right),
  "<": (left, right) => compare(left, right) < 0,
  "<=": (left, right) => compare(left, right) <= 0,
  ">": (left, right) => compare(left, right) > 0,
  ">=": (left, right) => compare(left, right) >= 0,
  in: (left, right) => contains(right, left),
  "not in": (left, right) => !contains(right, left),
} satisfies Record<string, (left: Value, right: Value) => boolean>;
