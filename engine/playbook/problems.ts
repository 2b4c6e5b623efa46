import { KeelsonError } from "../errors.ts";
import type { Schema } from "../schema/schema.ts";
import { inspect } from "../schema/validate.ts";
import { isTemplateNode } from "../variables/deferred.ts";
import { positionAt, type Node } from "../yaml/node.ts";
import type { Context } from "./model.ts";
import type { Surroundings } from "./project.ts";

/** Several problems found together. On its own it reads as the first. */
export class Problems extends KeelsonError {
  readonly all: readonly KeelsonError[];

  constructor(first: KeelsonError, others: readonly KeelsonError[]) {
    super(first.message, first);
    this.all = [first, ...others];
  }
}

export const problemsOf = (error: KeelsonError): readonly KeelsonError[] =>
  error instanceof Problems ? error.all : [error];

export function throwIfAny([first, ...others]: readonly KeelsonError[]): void {
  if (first) throw new Problems(first, others);
}

/** Like `flatMap`, but goes on after a problem and then throws them all, so that the user sees them at once. */
export function collectProblems<Item, Result>(
  items: readonly Item[],
  load: (item: Item) => readonly Result[],
) {
  const problems: KeelsonError[] = [];
  const results = items.flatMap((item) => {
    try {
      return load(item);
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      problems.push(...problemsOf(error));
      return [];
    }
  });
  throwIfAny(problems);
  return results;
}

/**
 * Does now what a step would do when reached. If a condition guards the step, its problems are only warnings:
 * roles keep tasks for other systems that way.
 */
export function checkAhead<Result>(
  { when }: Context,
  warn: Surroundings["warn"],
  work: () => Result,
): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (when.length === 0 || !(error instanceof KeelsonError)) throw error;
    for (const { message, position, hint } of problemsOf(error)) {
      const place = position ? `${position.file}:${position.line}: ` : "";
      warn(`A host that reaches this will fail: ${place}${message}`, hint);
    }
    return undefined;
  }
}

function leadsThroughTemplate(node: Node | undefined, [key, ...rest]: readonly string[]): boolean {
  if (node === undefined) return false;
  if (isTemplateNode(node)) return true;
  return key !== undefined && leadsThroughTemplate(node.fields?.get(key) ?? node.items?.[Number(key)], rest);
}

/** Checks a node against a schema as far as is possible before its templates have values. */
export function checkNode(schema: Schema, node: Node, subject: string, noun: string): void {
  const { violations } = inspect(schema, node.value, subject, noun);
  const misspelt = violations.some(({ aboutKey, hint }) => aboutKey && hint?.startsWith("Did you mean"));
  const problems = violations
    .filter(({ path, aboutKey }) => (aboutKey ?? false) || !leadsThroughTemplate(node, path))
    .filter(({ path }) => !misspelt || path.length > 0)
    .map(({ path, aboutKey, message, hint }) => {
      return new KeelsonError(message, { position: positionAt(node, path, aboutKey), hint });
    });
  throwIfAny(problems);
}
