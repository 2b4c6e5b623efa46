import { member, slice } from "../functions/access.ts";
import { bind } from "../functions/definition.ts";
import { findFunction } from "../functions/library.ts";
import { attempt, listOf, missing, present, variable, type Evaluator } from "../functions/missing.ts";
import { ARITHMETIC, COMPARISONS } from "../functions/operators.ts";
import { mapOf, toKey, truthy } from "../functions/semantics.ts";
import type { Scope } from "../scope.ts";
import type { Value } from "../values.ts";
import type { Syntax } from "./syntax.ts";

function strict(tree: Syntax): (scope: Scope) => Value {
  const evaluate = compile(tree);
  return (scope) => present(evaluate(scope));
}

/** Where it becomes text, an `if` without an `else` is empty instead of undefined. */
export const orEmpty = (tree: Syntax): Syntax =>
  tree.kind === "if" && !tree.whenFalse ? { ...tree, whenFalse: { kind: "literal", value: "" } } : tree;

/** Turns a tree into closures. No JavaScript is generated, so an expression has no way to reach any. */
export function compile(tree: Syntax): Evaluator {
  switch (tree.kind) {
    case "literal":
      return () => tree.value;
    case "variable":
      return (scope) => variable(scope, tree.name);
    case "list": {
      const items = tree.items.map(compile);
      return (scope) => listOf(items.map((item) => attempt(item, scope)));
    }
    case "map": {
      const entries = tree.entries.map(([key, value]) => [strict(key), strict(value)] as const);
      return (scope) => mapOf(entries.map(([key, value]) => [toKey(key(scope)), value(scope)]));
    }
    case "member": {
      const [target, key] = [compile(tree.target), strict(tree.key)];
      return (scope) => member(target(scope), key(scope), tree.label);
    }
    case "slice": {
      const target = compile(tree.target);
      const [start, stop, stride] = [strict(tree.start), strict(tree.stop), strict(tree.stride)];
      return (scope) => slice(target(scope), start(scope), stop(scope), stride(scope));
    }
    case "call":
      return bind(
        findFunction(tree.style, tree.name),
        tree.args.map(({ name, value }) => ({ name, evaluate: compile(value) })),
      );
    case "not": {
      const operand = strict(tree.operand);
      return (scope) => !truthy(operand(scope));
    }
    case "and":
    case "or": {
      const [left, right, decisive] = [strict(tree.left), compile(tree.right), tree.kind === "or"];
      return (scope) => {
        const value = left(scope);
        return truthy(value) === decisive ? value : right(scope);
      };
    }
    case "arithmetic": {
      const side = (operand: Syntax) => strict(tree.operator === "~" ? orEmpty(operand) : operand);
      const [left, right, apply] = [side(tree.left), side(tree.right), ARITHMETIC[tree.operator]];
      return (scope) => apply(left(scope), right(scope));
    }
    case "compare": {
      const first = strict(tree.first);
      const links = tree.links.map(([symbol, next]) => ({ holds: COMPARISONS[symbol], next: strict(next) }));
      return (scope) => {
        let left = first(scope);
        for (const { holds, next } of links) {
          const right = next(scope);
          if (!holds(left, right)) return false;
          left = right;
        }
        return true;
      };
    }
    case "if": {
      const [condition, whenTrue] = [strict(tree.condition), compile(tree.whenTrue)];
      const whenFalse = tree.whenFalse
        ? compile(tree.whenFalse)
        : () => missing("The condition of an 'if' is false, and it has no 'else'");
      return (scope) => (truthy(condition(scope)) ? whenTrue(scope) : whenFalse(scope));
    }
  }
}
