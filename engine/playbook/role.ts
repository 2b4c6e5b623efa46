import { join } from "node:path";
import { at, KeelsonError } from "../errors.ts";
import type { Schema } from "../schema/schema.ts";
import { parseBoolean, type Value } from "../values.ts";
import { layerOf, type Layer } from "../variables/deferred.ts";
import { findYaml } from "../variables/files.ts";
import { fieldsOf, itemsOf, mapNode, textOf, type Fields, type Node } from "../yaml/node.ts";
import { isFolder } from "../yaml/read.ts";
import { validationTask } from "./argument-spec.ts";
import { descend, enter, renderAtLoad, without } from "./context.ts";
import { ROLE_KEYWORDS } from "./keywords.ts";
import type { Loader } from "./loader.ts";
import type { Context, Step } from "./model.ts";
import { checkNode, collectProblems } from "./problems.ts";
import { findRole } from "./role-folder.ts";

type Part = "tasks" | "handlers" | "defaults" | "vars";

export interface RoleRequest {
  readonly name: string;
  /** Files to use in place of each part's `main`. */
  readonly entryPoints?: Readonly<Partial<Record<Part, string>>>;
  readonly allowsDuplicates?: boolean;
  /** Whether the rest of the play sees its defaults and vars. */
  readonly isPublic: boolean;
  readonly validates: boolean;
  /** What sets this use apart from others of the same role. */
  readonly distinction: Value;
  readonly params?: Layer;
  /** The `vars` of its entry in a list of roles, which its context ends with. */
  readonly entryVars?: Layer;
}

/** The keywords that make a use of a role a different one, as its parameters do. */
export const distinctionOf = (keywords: Fields): Value[] =>
  ["vars", "when", "tags"].map((key) => keywords.get(key)?.value ?? null);

const META_KEYS: Schema = {
  type: "object",
  properties: {
    dependencies: { type: "array" },
    allow_duplicates: { type: "boolean" },
    argument_specs: { type: "object" },
    collections: { type: "array" },
    galaxy_info: {},
  },
  additionalProperties: false,
};

/** A role's files, each part from `main` or from the entry point that was asked for. */
function openRole(path: string, { name, entryPoints = {} }: RoleRequest, { project }: Loader) {
  const stemOf = (part: Part) => {
    const stem = join(path, part, entryPoints[part] ?? "main");
    if (entryPoints[part] === undefined || isFolder(stem) || findYaml(stem)) return stem;
    throw new KeelsonError(`The role '${name}' has no ${part}/${entryPoints[part]}`);
  };
  const read = (stem: string) => {
    const file = findYaml(stem);
    return file === undefined ? undefined : project.read(file);
  };
  const metaNode = read(join(path, "meta", "main"));
  if (metaNode?.fields) checkNode(META_KEYS, metaNode, "A role's meta file", "key");
  const meta = fieldsOf(metaNode, "A role's meta file");
  const specs = fieldsOf(read(join(path, "meta", "argument_specs")), "argument_specs").get("argument_specs");
  const entryPoint = (entryPoints.tasks ?? "main").replace(/\.ya?ml$/, "");
  return {
    tasks: read(stemOf("tasks")),
    handlers: read(stemOf("handlers")),
    defaults: project.variablesAt(stemOf("defaults")),
    vars: project.variablesAt(stemOf("vars")),
    dependencies: meta.get("dependencies"),
    allowsDuplicates: parseBoolean(meta.get("allow_duplicates")?.value ?? false) ?? false,
    spec: fieldsOf(specs ?? meta.get("argument_specs"), "'argument_specs'").get(entryPoint),
  };
}

/** A role's dependencies and then its own tasks. Its handlers and public variables go to the loader's exports. */
export function loadRole(request: RoleRequest, outer: Context, loader: Loader): Step[] {
  const path = findRole(request.name, outer, loader);
  const role = openRole(path, request, loader);
  const use = {
    name: request.name,
    path,
    identity: JSON.stringify([request.name, path, request.distinction]),
  };
  const parentRoles = outer.role ? [outer.role, ...outer.parentRoles] : [];
  const magic = new Map<string, Value>([
    ["role_name", use.name],
    ["ansible_role_name", use.name],
    ["role_path", path],
  ]);
  if (outer.role) {
    magic.set(
      "ansible_parent_role_names",
      parentRoles.map((parent) => parent.name),
    );
    magic.set(
      "ansible_parent_role_paths",
      parentRoles.map((parent) => parent.path),
    );
  }
  const inside: Context = {
    ...descend(outer, path, [path, join(path, "tasks")]),
    role: use,
    parentRoles,
    roleDefaults: [...outer.roleDefaults, role.defaults],
    roleVars: [...outer.roleVars, role.vars],
    params: [...outer.params, request.params ?? new Map(), magic],
  };

  const inner = loader.fork();
  // For its dependencies, the entry's variables are weaker than any role's own.
  const demoted = request.entryVars && {
    vars: outer.vars.slice(0, -1),
    roleVars: [...outer.roleVars, request.entryVars, role.vars],
  };
  const dependencies = loadRoleEntries(role.dependencies, { ...inside, ...demoted }, inner);
  const required = inner.exports.roles.splice(0).map(({ name }) => ({ name, isDependency: true }));
  const context: Context = {
    ...inside,
    roleDefaults: [...inner.exports.defaults, ...inside.roleDefaults],
    roleVars: [...inner.exports.vars, ...inside.roleVars],
  };
  inner.exports.defaults.push(role.defaults);
  inner.exports.vars.push(role.vars);
  inner.handlers(role.handlers, context);
  const tasks = inner.steps(role.tasks, context);

  loader.exports.handlers.push(...inner.exports.handlers);
  loader.exports.roles.push(...required, { name: use.name, isDependency: false }, ...inner.exports.roles);
  if (request.isPublic) {
    loader.exports.defaults.push(...inner.exports.defaults);
    loader.exports.vars.push(...inner.exports.vars);
  }
  const validation =
    request.validates && role.spec ? [validationTask(role.spec, request.params, context)] : [];
  const allowsDuplicates = request.allowsDuplicates ?? role.allowsDuplicates;
  return [...dependencies, { kind: "role", use, allowsDuplicates, steps: [...validation, ...tasks] }];
}

function loadRoleEntry(entry: Node, outer: Context, loader: Loader): Step[] {
  const fields = entry.fields ?? new Map([["role", entry]]);
  const named = fields.get("role") ?? fields.get("name") ?? fields.get("src");
  if (!named) throw new KeelsonError("This entry needs 'role'");
  const keywordNames = Object.keys(ROLE_KEYWORDS.properties ?? {});
  const params = without(fields, ...keywordNames);
  const keywords = without(fields, ...params.keys());
  checkNode(ROLE_KEYWORDS, mapNode(keywords, entry.position), "A role", "keyword");
  const context = enter(outer, keywords, loader.project.catalog);
  const request: RoleRequest = {
    name: textOf(renderAtLoad(named, context, "Use include_role."), "A role's name"),
    isPublic: true,
    validates: true,
    distinction: [
      Array.from(params, ([key, { value }]) => JSON.stringify([key, value])).sort(),
      ...distinctionOf(keywords),
    ],
    entryVars: keywords.has("vars") ? context.vars.at(-1) : undefined,
    params: layerOf(mapNode(params, entry.position), "A role's parameters"),
  };
  return loadRole(request, context, loader);
}

/** The steps for a play's `roles` or a role's `dependencies`. */
export const loadRoleEntries = (list: Node | undefined, outer: Context, loader: Loader): Step[] =>
  collectProblems(itemsOf(list, "A list of roles"), (entry) =>
    at(entry.position, () => loadRoleEntry(entry, outer, loader)),
  );
