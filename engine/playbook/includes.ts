import { at } from "../errors.ts";
import { memo } from "../memo.ts";
import type { Schema } from "../schema/schema.ts";
import { validate } from "../schema/validate.ts";
import { search } from "../search-path.ts";
import type { Value } from "../values.ts";
import { defer, Deferred, evaluate, layerOf } from "../variables/deferred.ts";
import { fieldsOf, mapNode, type Node } from "../yaml/node.ts";
import { argumentsOf, type TaskParts } from "./action.ts";
import { enter, INCLUDE, renderAtLoad, taskSearchPath, without } from "./context.ts";
import { APPLY_KEYWORDS } from "./keywords.ts";
import type { Loader } from "./loader.ts";
import type { Context, Expansion, Include, Step } from "./model.ts";
import { checkAhead, checkNode } from "./problems.ts";
import { locateRole } from "./role-folder.ts";
import { distinctionOf, loadRole } from "./role.ts";
import type { loadLeaf } from "./task.ts";

const TASKS_ARGS = {
  type: "object",
  properties: { file: { type: "string" } },
  required: ["file"],
  additionalProperties: false,
} as const satisfies Schema;

const ROLE_ARGS = {
  type: "object",
  properties: {
    name: { type: "string", aliases: ["role"] },
    tasks_from: { type: "string" },
    handlers_from: { type: "string" },
    defaults_from: { type: "string" },
    vars_from: { type: "string" },
    allow_duplicates: { type: "boolean", default: true },
    public: { type: "boolean" },
    rolespec_validate: { type: "boolean", default: true },
  },
  required: ["name"],
  additionalProperties: false,
} as const;

const isRole = (action: string) => action.endsWith("_role");

function argumentNode({ action, given, keywords }: TaskParts): Node {
  const signature = isRole(action) ? { schema: ROLE_ARGS } : { schema: TASKS_ARGS, freeForm: "file" };
  const nodes = [keywords.get("args"), argumentsOf(given, action, signature)];
  return mapNode(
    new Map(nodes.flatMap((node) => [...fieldsOf(node, `The arguments of ${action}`)])),
    given.position,
  );
}

/** Loads what an import or include names, once its arguments are known. */
function loadTarget({ action, keywords }: TaskParts, args: Value, context: Context, loader: Loader) {
  if (!isRole(action)) return loader.taskFile(validate(TASKS_ARGS, args, action, "argument").file, context);
  const options = validate(ROLE_ARGS, args, action, "argument");
  const steps = loadRole(
    {
      name: options.name,
      entryPoints: {
        tasks: options.tasks_from,
        handlers: options.handlers_from,
        defaults: options.defaults_from,
        vars: options.vars_from,
      },
      allowsDuplicates: options.allow_duplicates,
      isPublic: options.public ?? action === "import_role",
      validates: options.rolespec_validate,
      distinction: [args, ...distinctionOf(keywords)],
    },
    context,
    loader,
  );
  return { path: options.name, steps };
}

/** An import's keywords apply to each step that it stands for. */
export function loadImport(parts: TaskParts, context: Context, loader: Loader): Step[] {
  const { action } = parts;
  const node = argumentNode(parts);
  checkNode(isRole(action) ? ROLE_ARGS : TASKS_ARGS, node, action, "argument");
  const args = renderAtLoad(node, context, `Use ${action.replace("import", "include")}.`).value;
  return at(node.position, () => loadTarget(parts, args, context, loader).steps);
}

/** Whether an include can be checked now. One whose file is missing may never run, and one may include itself. */
function isLoadable(action: string, args: Value, context: Context, loader: Loader): boolean {
  const source = isRole(action)
    ? locateRole(validate(ROLE_ARGS, args, action).name, context, loader)
    : search(taskSearchPath(context), "tasks", validate(TASKS_ARGS, args, action).file);
  return source !== undefined && !context.ancestry.includes(source);
}

/** An include's keywords apply to itself. Only its variables, and what is under `apply`, reach its steps. */
export function loadInclude(
  parts: TaskParts,
  leaf: ReturnType<typeof loadLeaf>,
  outer: Context,
  loader: Loader,
): Include {
  const { action, keywords } = parts;
  const given = fieldsOf(argumentNode(parts), action);
  const node = mapNode(without(given, "apply"), parts.given.position);
  checkNode(isRole(action) ? ROLE_ARGS : TASKS_ARGS, node, action, "argument");
  const apply = given.get("apply");
  if (apply) checkNode(APPLY_KEYWORDS, apply, "'apply'", "keyword");
  const params = layerOf(keywords.get("vars"), "'vars'");
  const context: Context = {
    ...enter(outer, fieldsOf(apply, "'apply'"), loader.project.catalog),
    ancestry: [...outer.ancestry, INCLUDE],
    params: [...outer.params, params],
  };
  const expansions = new Map<string, Expansion>();
  const expand = (args: Value) =>
    memo(expansions, JSON.stringify(args), () => {
      const inner = loader.fork();
      const { path, steps } = at(node.position, () => loadTarget(parts, args, context, inner));
      return { source: path, steps, exports: inner.exports };
    });
  const args = defer(node);
  let preloaded: Expansion | undefined;
  if (!(args instanceof Deferred) && isLoadable(action, args, context, loader))
    preloaded = checkAhead(leaf.context, loader.project.surroundings.warn, () => expand(args));
  return { ...leaf, kind: "include", params, preloaded, expand: (scope) => expand(evaluate(args, scope)) };
}
