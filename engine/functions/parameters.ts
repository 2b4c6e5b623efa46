// The types that a function's parameters can have. Each reads its argument, converts it or refuses it.
import { KeelsonError } from "../errors.ts";
import type { Scope } from "../scope.ts";
import { isList, isMap, kindOf, toText, type Value, type ValueMap } from "../values.ts";
import { attempt, Missing, present, type Evaluator, type Maybe } from "./missing.ts";
import { isNumeric, itemsOf, truthy } from "./semantics.ts";

export interface Parameter<Type = unknown> {
  readonly name: string;
  /** For reference pages: "text", "a list". */
  readonly type: string;
  /** The value of an argument that is left out. Without one, the argument is required. */
  readonly fallback?: Value;
  /** Takes all remaining arguments of that sort. Later parameters can be given only by name. */
  readonly gathers?: "positional" | "keywords";
  /** Runs once, when a call is compiled. `owner` is the function's name, for errors. */
  reader(given: readonly Argument[], owner: string): (scope: Scope) => Type;
}

export interface Argument {
  readonly name?: string;
  readonly evaluate: Evaluator;
}

type Read<Type> = (evaluate: Evaluator, scope: Scope, refuse: (value: Value) => never) => Type;

const parameterType =
  <Type>(type: string, read: Read<Type>) =>
  (name: string, fallback?: Value): Parameter<Type> => ({
    name,
    type,
    fallback,
    reader([argument], owner) {
      const evaluate = argument?.evaluate ?? (() => fallback ?? null);
      const refuse = (value: Value): never => {
        throw new KeelsonError(`'${owner}' needs ${type} as its '${name}', not ${kindOf(value)}`);
      };
      return (scope) => read(evaluate, scope, refuse);
    },
  });

const valueType = <Type>(type: string, convert: (value: Value) => Type | undefined) =>
  parameterType(type, (evaluate, scope, refuse) => {
    const value = present(evaluate(scope));
    const converted = convert(value);
    return converted === undefined ? refuse(value) : converted;
  });

export const any = valueType("any value", (value) => value);
export const flag = valueType("a boolean", truthy);
/** Numbers and booleans count as text, since YAML makes them of unquoted words. */
export const text = valueType("text", (value) => (typeof value === "object" ? undefined : String(value)));
export const asText = valueType("any value, as text", toText);
export const number = valueType("a number", (value) => (isNumeric(value) ? Number(value) : undefined));
export const integer = valueType("a whole number", (value) =>
  isNumeric(value) && Number.isInteger(Number(value)) ? Number(value) : undefined,
);
export const list = valueType("a list", itemsOf);
export const map = valueType("a map", (value) => (isMap(value) ? value : undefined));
export const textOrList = valueType("text or a list", (value) =>
  typeof value === "string" || isList(value) ? value : undefined,
);
export const maybe = parameterType("any value, or undefined", (evaluate, scope) => attempt(evaluate, scope));
/** Evaluated only if the function asks for it. */
export const lazy = parameterType("any value", (evaluate, scope) => (): Maybe => evaluate(scope));
export const listWithGaps = parameterType("a list", (evaluate, scope, refuse): readonly Maybe[] => {
  const value = evaluate(scope);
  if (value instanceof Missing && value.items) return value.items;
  return itemsOf(present(value)) ?? refuse(present(value));
});

/** May be left out or given as null, and is then null. */
export const optional = <Type>(parameter: Parameter<Type>): Parameter<Type | null> => ({
  ...parameter,
  fallback: null,
  reader([argument], owner) {
    if (!argument) return () => null;
    return (scope) => {
      const value = argument.evaluate(scope);
      return value === null ? null : parameter.reader([{ evaluate: () => value }], owner)(scope);
    };
  },
});

export const rest = <Type>(parameter: Parameter<Type>): Parameter<Type[]> => ({
  ...parameter,
  gathers: "positional",
  reader(given, owner) {
    const readers = given.map((argument) => parameter.reader([argument], owner));
    return (scope) => readers.map((read) => read(scope));
  },
});

export const keywords = (name: string): Parameter<ValueMap> => ({
  name,
  type: "any value",
  gathers: "keywords",
  reader: (given) => (scope) =>
    Object.fromEntries(given.map((argument) => [argument.name ?? "", present(argument.evaluate(scope))])),
});

/** Like `keywords`, but the function decides what an undefined one means. */
export const maybeKeywords = (name: string): Parameter<(readonly [string, Maybe])[]> => ({
  ...keywords(name),
  reader: (given) => (scope) => given.map(({ name: key = "", evaluate }) => [key, attempt(evaluate, scope)]),
});

export const choice = <const Word extends string>(name: string, words: readonly Word[], fallback?: Word) =>
  parameterType(`one of ${words.join(", ")}`, (evaluate, scope): Word => {
    const value = present(evaluate(scope));
    const word = words.find((each) => each === value);
    if (word !== undefined) return word;
    throw new KeelsonError(`'${name}' must be one of ${words.join(", ")}, not '${toText(value)}'`);
  })(name, fallback);
