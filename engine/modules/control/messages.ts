import { KeelsonError, UndefinedError } from "../../errors.ts";
import { compileExpression, holds } from "../../expression/expression.ts";
import type { Scope } from "../../scope.ts";
import { toText, type Value } from "../../values.ts";
import { settle } from "../../variables/lazy.ts";
import { defineModule } from "../module.ts";

function valueOrNote(source: string, scope: Scope): Value {
  try {
    return settle(compileExpression(source).evaluate(scope));
  } catch (error) {
    if (error instanceof UndefinedError) return `<< ${error.message} >>`;
    throw error;
  }
}

export const debug = defineModule({
  name: "debug",
  summary: "Shows a message or a variable.",
  showsResult: true,
  expressions: ["var"],
  args: {
    msg: { description: "The message." },
    var: { type: "string", description: "An expression to show in place of a message." },
    verbosity: { type: "integer", default: 0, description: "Show it only with at least this many -v." },
  },
  plan({ msg, var: source, verbosity }, task) {
    if (msg !== undefined && source !== undefined)
      throw new KeelsonError("debug takes 'msg' or 'var', not both");
    if (task.verbosity < verbosity) return { result: { skipped: true } };
    if (source !== undefined) return { result: { [source]: valueOrNote(source, task.variables) } };
    return { result: { msg: msg === undefined ? "Hello world!" : (msg as Value) } };
  },
});

export const fail = defineModule({
  name: "fail",
  summary: "Fails with a message.",
  args: { msg: { default: "Failed as requested from task", description: "The message." } },
  plan: ({ msg }) => ({ result: { failed: true, msg: msg as Value } }),
});

export const assert = defineModule({
  name: "assert",
  summary: "Fails unless conditions hold.",
  expressions: ["that"],
  args: {
    that: { type: ["string", "array"], items: { type: "string" }, description: "The conditions." },
    fail_msg: { aliases: ["msg"], description: "The message if one does not hold." },
    success_msg: { default: "All assertions passed", description: "The message if all hold." },
    quiet: { type: "boolean", default: true, description: "With false, show the message on success too." },
  },
  required: ["that"],
  plan({ that, fail_msg, success_msg, quiet }, task) {
    const assertion = [that].flat().find((source) => !holds(compileExpression(source), task.variables));
    if (assertion !== undefined) {
      const msg = (fail_msg ?? "Assertion failed") as Value;
      return { result: { failed: true, assertion, evaluated_to: false, msg } };
    }
    if (!quiet) task.progress(toText(success_msg as Value));
    return { result: { msg: success_msg as Value } };
  },
});
