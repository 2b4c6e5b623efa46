// What `with_NAME` passes to its lookup.
import { UndefinedError } from "../errors.ts";
import type { Scope } from "../scope.ts";
import { OMIT, type Value, type ValueMap } from "../values.ts";
import { defer, Deferred, evaluate, type Source } from "../variables/deferred.ts";
import type { Node } from "../yaml/node.ts";

/** Like `defer`, but an item or key that needs an undefined variable is left out. */
function withoutUndefined(node: Node): (scope: Scope) => Value {
  const items = node.items?.map(withoutUndefined);
  if (items) return (scope) => items.map((item) => item(scope));
  const fields =
    node.fields && Array.from(node.fields, ([key, field]) => [key, withoutUndefined(field)] as const);
  if (fields) return (scope) => Object.fromEntries(fields.map(([key, field]) => [key, field(scope)]));
  const source = defer(node);
  return (scope) => {
    try {
      return evaluate(source, scope);
    } catch (error) {
      if (error instanceof UndefinedError) return OMIT;
      throw error;
    }
  };
}

/** first_found's names are often made of facts that only some hosts have. */
export const loopTerms = (lookup: string | undefined, node: Node): Source =>
  lookup === "first_found" && (node.items ?? node.fields)
    ? new Deferred(node.position, withoutUndefined(node))
    : defer(node);

export function loopOptions(lookup: string, action: string): ValueMap {
  if (lookup !== "first_found") return {};
  return { subdir: `${["template", "var"].find((kind) => action.includes(kind)) ?? "file"}s` };
}
