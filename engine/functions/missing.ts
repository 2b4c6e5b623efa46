import { didYouMean, UndefinedError } from "../errors.ts";
import type { Scope } from "../scope.ts";
import type { Value } from "../values.ts";

/** Stands for an undefined value until something needs it, so that `default` pays for no error or suggestion. */
export class Missing {
  readonly error: () => UndefinedError;
  /** Set when this is a list with undefined items, which `select('defined')` and its like can still mend. */
  readonly items: readonly Maybe[] | undefined;

  constructor(error: () => UndefinedError, items?: readonly Maybe[]) {
    this.error = error;
    this.items = items;
  }
}

export type Maybe = Value | Missing;

/** Compiled code: a piece of an expression, or what stands inside a mustache. */
export type Evaluator = (scope: Scope) => Maybe;

export function present(value: Maybe): Value {
  if (value instanceof Missing) throw value.error();
  return value;
}

export const isUndefined = (value: Maybe): value is Missing => value instanceof Missing && !value.items;

/** Lazy variables report an undefined value by throwing; this makes it a Missing like any other. */
export function attempt<Input>(work: (input: Input) => Maybe, input: Input): Maybe {
  try {
    return work(input);
  } catch (error) {
    if (error instanceof UndefinedError) return new Missing(() => error);
    throw error;
  }
}

export function listOf(items: readonly Maybe[]): Maybe {
  const gap = items.find((item) => item instanceof Missing);
  return gap ? new Missing(gap.error, items) : (items as readonly Value[]);
}

export const missing = (message: string, hint?: string): Missing =>
  new Missing(() => new UndefinedError(message, { hint }));

export function variable(scope: Scope, name: string): Maybe {
  const value = scope.get(name);
  if (value !== undefined) return value;
  return new Missing(
    () => new UndefinedError(`'${name}' is undefined`, { hint: didYouMean(name, scope.names()) }),
  );
}
