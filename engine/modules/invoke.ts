import { validate } from "../schema/validate.ts";
import type { Schema } from "../schema/schema.ts";
import type { ValueMap } from "../values.ts";
import type { Diff, Module, Plan, TaskContext } from "./module.ts";

export interface Invocation extends Omit<Plan, "change"> {
  readonly result: ValueMap;
  readonly diffs?: readonly Diff[];
}

/** Validates the arguments, lets the module decide, and applies its change unless this is check mode. */
export async function invokeModule(module: Module, given: ValueMap, task: TaskContext): Promise<Invocation> {
  const args = validate<Schema, ValueMap>(module.schema, given, module.name, "argument");
  const { change, ...plan } = await module.plan(args, task);
  const result = { changed: change !== undefined, failed: false, ...plan.result };
  if (change?.unpredictable && task.checkMode) {
    return {
      result: { ...result, changed: false, skipped: true, msg: "Would have run, but for check mode" },
    };
  }
  const applied = task.checkMode ? undefined : await change?.apply();
  return { ...plan, result: { ...result, ...applied }, diffs: task.wantsDiff ? change?.diffs : undefined };
}
