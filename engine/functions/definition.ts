import { didYouMean, KeelsonError } from "../errors.ts";
import type { Scope } from "../scope.ts";
import type { Value } from "../values.ts";
import type { Evaluator, Maybe } from "./missing.ts";
import type { Argument, Parameter } from "./parameters.ts";

/**
 * How a function is written: `x | filter`, `x is test`, `function(x)` or `x.method()`. All but methods are
 * also Handlebars helpers, and a "helper" is only that.
 */
export type Kind = "filter" | "test" | "function" | "method" | "helper";

interface Description {
  readonly name: string;
  readonly aliases?: readonly string[];
  readonly summary: string;
  /** An expression, or for a helper a template, and its result. */
  readonly example: readonly [source: string, result: Value];
}

export interface Definition extends Description {
  readonly kind: Kind;
  readonly parameters: readonly Parameter[];
  run(...values: unknown[]): Maybe;
}

const definer =
  (kind: Kind) =>
  <const Types extends readonly unknown[]>(
    definition: Description & {
      readonly parameters: { readonly [Index in keyof Types]: Parameter<Types[Index]> };
      readonly run: NoInfer<(...values: [...Types, scope: Scope]) => Maybe>;
    },
  ): Definition =>
    ({ kind, ...definition }) as Definition;

export const filter = definer("filter");
export const test = definer("test");
export const callable = definer("function");
export const method = definer("method");
export const helper = definer("helper");

/** Such as `replace(text, old, new, count=-1)`. */
export function signatureOf({ name, parameters }: Definition): string {
  const written = parameters.map(({ name, gathers, fallback }) => {
    if (gathers) return (gathers === "positional" ? "*" : "**") + name;
    return fallback === undefined ? name : `${name}=${JSON.stringify(fallback)}`;
  });
  return `${name}(${written.join(", ")})`;
}

/** Matches arguments to parameters as Python does, once, so that a wrong call fails before anything runs. */
export function bind(definition: Definition, given: readonly Argument[]): Evaluator {
  const { name, parameters } = definition;
  const refuse = (problem: string, suggestion?: string) =>
    new KeelsonError(`'${name}' ${problem}`, { hint: suggestion ?? `It takes ${signatureOf(definition)}.` });
  const slots = parameters.map((parameter) => ({ parameter, taken: [] as Argument[] }));
  let position = 0;
  for (const argument of given) {
    let slot;
    if (argument.name === undefined) {
      slot = slots[position];
      if (!slot || slot.parameter.gathers === "keywords") throw refuse("was given too many arguments");
      if (!slot.parameter.gathers) position++;
    } else {
      slot =
        slots.find(({ parameter }) => parameter.name === argument.name && !parameter.gathers) ??
        slots.find(({ parameter }) => parameter.gathers === "keywords");
      if (!slot) {
        const names = parameters.map((parameter) => parameter.name);
        throw refuse(`has no argument '${argument.name}'`, didYouMean(argument.name, names));
      }
      const { gathers } = slot.parameter;
      if (slot.taken.some((earlier) => !gathers || earlier.name === argument.name)) {
        throw refuse(`was given '${argument.name}' twice`);
      }
    }
    slot.taken.push(argument);
  }
  const readers = slots.map(({ parameter, taken }) => {
    if (taken.length === 0 && parameter.fallback === undefined && !parameter.gathers) {
      throw refuse(`needs the argument '${parameter.name}'`);
    }
    return parameter.reader(taken, name);
  });
  return (scope) => {
    try {
      return definition.run(...readers.map((read) => read(scope)), scope);
    } catch (cause) {
      // The runtime's own limits, on the length of a string and the depth of a value.
      if (cause instanceof RangeError) throw new KeelsonError(`'${name}' met too large a value`, { cause });
      throw cause;
    }
  };
}
