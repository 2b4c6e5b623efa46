import assert from "node:assert/strict";
import { KeelsonError } from "../../../engine/errors.ts";
import { compileExpression } from "../../../engine/expression/expression.ts";
import { thisMachine } from "../../../engine/local-machine.ts";
import { own } from "../../../engine/values.ts";

export const scopeOf = (variables = {}, lookup = (_name, terms, _options) => terms.map(() => "")) => ({
  get: (name) => own(variables, name),
  names: () => Object.keys(variables),
  lookup,
  machine: thisMachine,
});

/** Frozen all the way down, so that any attempt to change a shared value throws. */
export function frozen(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

export const evaluate = (source, variables = {}) => compileExpression(source).evaluate(scopeOf(variables));

export function failure(work) {
  try {
    work();
  } catch (error) {
    if (error instanceof KeelsonError) return error;
    throw error;
  }
  return assert.fail("Expected an error");
}

export function explanation(work) {
  const { message, hint } = failure(work);
  return hint ? `${message} / ${hint}` : message;
}
