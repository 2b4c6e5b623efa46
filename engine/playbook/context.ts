import { dirname, join } from "node:path";
import { KeelsonError, UndefinedError } from "../errors.ts";
import type { SearchPath } from "../search-path.ts";
import { defer, Deferred, evaluate, isTemplateNode, layerOf } from "../variables/deferred.ts";
import { fieldsOf, nodeOf, oneOrMany, textOf, type Fields, type Node } from "../yaml/node.ts";
import type { Catalog } from "./catalog.ts";
import { conditionsOf } from "./conditions.ts";
import { TASK_SETTINGS } from "./keywords.ts";
import type { Context } from "./model.ts";
import { Settings } from "./settings.ts";

export const EMPTY_CONTEXT: Omit<Context, "scopeAtLoad"> = {
  settings: new Settings(TASK_SETTINGS),
  when: [],
  tags: [],
  environment: [],
  moduleDefaults: new Map(),
  roleDefaults: [],
  roleVars: [],
  vars: [],
  params: [],
  role: undefined,
  parentRoles: [],
  searchPath: [],
  ancestry: [],
  inHandler: false,
  topics: [],
};

/** The text of a node that is needed while loading, before there are any variables. */
export function staticText(node: Node, subject: string): string {
  if (!isTemplateNode(node)) return textOf(node, subject);
  throw new KeelsonError(`${subject} cannot be a template`, { position: node.position });
}

/** A node that is needed while loading, with its templates rendered from the variables known by then. */
export function renderAtLoad(node: Node, context: Context, advice = ""): Node {
  const source = defer(node);
  if (!(source instanceof Deferred)) return node;
  try {
    return nodeOf(evaluate(source, context.scopeAtLoad(context)), node.position);
  } catch (error) {
    if (!(error instanceof UndefinedError)) throw error;
    const hint =
      error.hint ?? `This is needed before the run, when no host has variables yet. ${advice}`.trim();
    throw new UndefinedError(error.message, { position: error.position, hint });
  }
}

const tagsOf = (node: Node): string[] =>
  oneOrMany(node).flatMap((tag) =>
    tag.items
      ? tagsOf(tag)
      : textOf(tag, "A tag")
          .split(",")
          .map((name) => name.trim()),
  );

function moduleDefaultsOf(node: Node, catalog: Catalog) {
  return oneOrMany(node)
    .flatMap((map) => [...fieldsOf(map, "'module_defaults'")])
    .map(([name, args]) => [catalog.module(name, args.keyPosition ?? args.position), defer(args)] as const);
}

const append = <Item>(outer: readonly Item[], inner: readonly Item[]) =>
  inner.length ? [...outer, ...inner] : outer;

/** The context inside something with these keywords, which must have been checked. */
export function enter(outer: Context, keywords: Fields, catalog: Catalog): Context {
  const vars = keywords.get("vars");
  const defaults = keywords.get("module_defaults");
  const tags = keywords.get("tags");
  const scoped = { ...outer, vars: append(outer.vars, vars ? [layerOf(vars, "'vars'")] : []) };
  return {
    ...scoped,
    settings: outer.settings.extend(keywords),
    when: append(outer.when, conditionsOf(keywords.get("when"))),
    tags: append(outer.tags, tags ? tagsOf(renderAtLoad(tags, scoped)) : []),
    topics: append(
      outer.topics,
      oneOrMany(keywords.get("listen")).map((topic) => staticText(topic, "A topic")),
    ),
    environment: append(outer.environment, oneOrMany(keywords.get("environment")).map(defer)),
    moduleDefaults: defaults
      ? new Map([...outer.moduleDefaults, ...moduleDefaultsOf(defaults, catalog)])
      : outer.moduleDefaults,
  };
}

const MAX_ANCESTRY = 200;
/** Marks an include in an ancestry. What comes after it is loaded only when it runs, so it may repeat. */
export const INCLUDE = "include";

/** The context inside a task file or role, whose folders are searched before the others. */
export function descend(outer: Context, source: string, folders: readonly string[]): Context {
  if (outer.ancestry.includes(source, outer.ancestry.lastIndexOf(INCLUDE) + 1)) {
    throw new KeelsonError(`${source} imports itself`, {
      hint: "Only an include with a condition can recurse.",
    });
  }
  if (outer.ancestry.length >= MAX_ANCESTRY) {
    throw new KeelsonError(`Includes nest more than ${MAX_ANCESTRY / 2} deep at ${source}`, {
      hint: "It probably includes itself without end.",
    });
  }
  return {
    ...outer,
    ancestry: [...outer.ancestry, source],
    searchPath: [...new Set([...folders, ...outer.searchPath])],
  };
}

/** Unlike other files, a task file is first looked for beside the file that names it. */
export function taskSearchPath({ ancestry, role, inHandler, searchPath }: Context): SearchPath {
  const current = ancestry.findLast((source) => source !== INCLUDE);
  const inRoleMain = role !== undefined && current === role.path;
  const beside = inRoleMain ? join(role.path, inHandler ? "handlers" : "tasks") : current && dirname(current);
  return beside ? [beside, ...searchPath] : searchPath;
}

export const without = (fields: Fields, ...keys: readonly string[]): Fields =>
  new Map([...fields].filter(([key]) => !keys.includes(key)));
