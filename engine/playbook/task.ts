import { checkAsync } from "../async/modules.ts";
import { at, KeelsonError } from "../errors.ts";
import { compileExpression } from "../expression/expression.ts";
import { loopTerms } from "../lookups/loop.ts";
import { defineModule, type Module } from "../modules/module.ts";
import { memo } from "../memo.ts";
import type { Schema } from "../schema/schema.ts";
import type { Scope } from "../scope.ts";
import { isTemplate } from "../template/template.ts";
import { toText } from "../values.ts";
import { defer, evaluate, isTemplateNode } from "../variables/deferred.ts";
import { fieldsOf, listNode, mapNode, nodeOf, oneOrMany, textOf, type Node } from "../yaml/node.ts";
import { argumentsOf, type TaskParts } from "./action.ts";
import type { Catalog } from "./catalog.ts";
import { conditionsOf, expressionIn, isWholeMustache } from "./conditions.ts";
import { enter, staticText } from "./context.ts";
import type { Context, Loop, Task } from "./model.ts";
import { checkNode } from "./problems.ts";

/** What tasks, includes and meta steps have in common. `allowed` holds the keywords of that kind of step. */
export function loadLeaf(node: Node, parts: TaskParts, allowed: Schema, outer: Context, catalog: Catalog) {
  const { action, keywords, withLookup } = parts;
  checkNode(allowed, mapNode(keywords, node.position), action, "keyword");
  const misplaced = outer.inHandler ? undefined : keywords.get("listen");
  if (misplaced)
    throw new KeelsonError("Only a handler can have 'listen'", { position: misplaced.keyPosition });
  if (withLookup && !allowed.properties?.["loop"]) {
    throw new KeelsonError(`${action} cannot loop`, { position: withLookup[1].keyPosition });
  }
  const given = (key: string) => (keywords.get(key)?.value === null ? undefined : keywords.get(key));
  const control = fieldsOf(keywords.get("loop_control"), "'loop_control'");
  const context = enter(outer, new Map([...keywords, ...control]), catalog);
  const items = withLookup?.[1] ?? given("loop");
  const label = control.get("label");
  const loop: Loop | undefined = items && {
    source: loopTerms(withLookup?.[0], items),
    lookup: withLookup?.[0],
    label: label && defer(label),
    breakWhen: conditionsOf(control.get("break_when")),
    position: items.position,
  };
  const name = given("name");
  const title = name ? toText(name.value) : action;
  const variable = given("register");
  const register = variable && staticText(variable, "'register'");
  return { name: name && defer(name), title, action, position: node.position, context, loop, register };
}

const STRAYING_KEYWORDS = [
  "when",
  "register",
  "notify",
  "loop",
  "with_items",
  "become",
  "tags",
  "delegate_to",
];

const partialSchemas = new Map<Module, Schema>();

/** Checks what can be known of the arguments now. They are checked in full each time that the task runs. */
function checkArguments(
  module: Module,
  given: readonly Node[],
  { context, position }: Pick<Task, "context" | "position">,
) {
  // A task that tolerates failure has asked for its faults to surface as failures.
  if (context.settings.source("ignore_errors")) return;
  const complete = given.every((node) => node.fields) && !context.moduleDefaults.has(module);
  const schema = complete
    ? module.schema
    : memo(partialSchemas, module, () => ({ ...module.schema, required: [] }));
  const fields = new Map(given.flatMap((node) => [...(node.fields ?? [])]));
  const misplaced = [...fields].find(
    ([key]) => STRAYING_KEYWORDS.includes(key) && !module.openArgs && !schema.properties?.[key],
  );
  if (misplaced) {
    const hint = `It is a task's keyword: indent it like '${module.name}'.`;
    throw new KeelsonError(`${module.name} has no argument '${misplaced[0]}'`, {
      position: misplaced[1].keyPosition,
      hint,
    });
  }
  checkNode(schema, mapNode(fields, position), module.name, "argument");
  const fixed = [...fields]
    .filter(([, node]) => !isTemplateNode(node))
    .map(([key, { value }]) => [key, value] as const);
  at(position, () => module.precheck?.(Object.fromEntries(fixed), context.searchPath));
}

/** Parses the arguments that are expressions, and keeps them from being read as templates. */
function markExpressions(args: Node, keys: readonly string[], written: Set<string>): Node {
  const mark = (node: Node): Node => {
    if (node.items) return listNode(node.items.map(mark), node.position);
    const source = textOf(node, "An expression");
    if (isTemplateNode(node) && (isWholeMustache(source) || !/["']/.test(source))) return node;
    const value = expressionIn(node, "An expression");
    at(node.position, () => compileExpression(value));
    written.add(value);
    return { ...node, value, literal: true };
  };
  if (!args.fields) return args;
  const fields = Array.from(
    args.fields,
    ([key, node]) => [key, keys.includes(key) ? mark(node) : node] as const,
  );
  return mapNode(new Map(fields), args.position);
}

/** `action: "{{ ansible_pkg_mgr }} name=curl"`: its arguments can be read only once its module is known. */
function loadChoice(parts: TaskParts, leaf: ReturnType<typeof loadLeaf>, catalog: Catalog): Task {
  const name = defer(nodeOf(parts.action, parts.actionPosition));
  const tasks = new Map<string, Task>();
  const choose = (scope: Scope) => {
    const module = catalog.module(toText(evaluate(name, scope)), parts.actionPosition);
    return memo(tasks, module.name, () => loadTask({ ...parts, action: module.name }, leaf, catalog));
  };
  return { ...leaf, kind: "task", module: UNCHOSEN, args: [], choose };
}

const UNCHOSEN = defineModule({
  name: "action",
  summary: "Stands for the module that a template will name.",
  args: {},
  plan() {
    throw new Error("The task's module was not chosen");
  },
});

export function loadTask(parts: TaskParts, leaf: ReturnType<typeof loadLeaf>, catalog: Catalog): Task {
  const { action, actionPosition, given, keywords } = parts;
  if (isTemplate(action)) return loadChoice(parts, leaf, catalog);
  const module = catalog.module(action, actionPosition);
  const nodes = [...oneOrMany(keywords.get("args")), argumentsOf(given, action, module)];
  checkArguments(module, nodes, leaf);
  const limit = leaf.context.settings.source("async");
  if (typeof limit === "number" && limit > 0) at(actionPosition, () => checkAsync(module));
  const { expressions } = module;
  const writtenExpressions = new Set<string>();
  const args = expressions
    ? nodes.map((node) => markExpressions(node, expressions, writtenExpressions))
    : nodes;
  const conditions = (keyword: string) =>
    keywords.has(keyword) ? conditionsOf(keywords.get(keyword)) : undefined;
  return {
    ...leaf,
    kind: "task",
    module,
    args: [leaf.context.moduleDefaults.get(module) ?? {}, ...args.map(defer)],
    writtenExpressions,
    until: conditions("until"),
    changedWhen: conditions("changed_when"),
    failedWhen: conditions("failed_when"),
  };
}
