import { dirname, join, resolve } from "node:path";
import { at, didYouMean, KeelsonError } from "../errors.ts";
import { canonicalKey } from "../schema/coerce.ts";
import { defer, layerOf, type Source } from "../variables/deferred.ts";
import { findYaml, visibleNames } from "../variables/files.ts";
import { fieldsOf, mapNode, oneOrMany, textOf, type Node } from "../yaml/node.ts";
import { isFile } from "../yaml/read.ts";
import { shortName, type Library } from "./catalog.ts";
import { descend, EMPTY_CONTEXT, enter, renderAtLoad, without } from "./context.ts";
import { IMPORT_PLAYBOOK_KEYWORDS, PLAY_KEYWORDS, PLAY_SETTINGS } from "./keywords.ts";
import type { Context, Play, Step, Task } from "./model.ts";
import { playScope, type PlayLayers } from "./play-scope.ts";
import { checkNode, collectProblems } from "./problems.ts";
import { Project, type Surroundings } from "./project.ts";
import { loadPrompts } from "./prompts.ts";
import { loadRoleEntries } from "./role.ts";
import { Settings } from "./settings.ts";
import { StepLoader } from "./steps.ts";
import { loadVarsFile } from "./vars-files.ts";

/** The path of a playbook, named as a file relative to `folder` or as a built-in. */
export function findPlaybook(name: string, folder: string, { playbookFolders }: Library): string {
  const path = [
    resolve(folder, name),
    ...playbookFolders.map((builtin) => findYaml(join(builtin, name)) ?? ""),
  ].find(isFile);
  if (path !== undefined) return path;
  const builtins = playbookFolders.flatMap(visibleNames).map((file) => file.replace(/\.yml$/, ""));
  const hint = didYouMean(name, [...builtins, ...visibleNames(folder)]);
  throw new KeelsonError(`There is no playbook '${name}'`, { hint });
}

function gatheringTask(node: Node, context: Context, { catalog }: Project): Task {
  const module = catalog.module("setup", node.position);
  const subset = node.fields?.get("gather_subset");
  const args = subset ? [defer(mapNode(new Map([["gather_subset", subset]]), subset.position))] : [];
  const timeout = node.fields?.get("gather_timeout");
  const settings = timeout ? context.settings.extend(new Map([["timeout", timeout]])) : context.settings;
  return {
    kind: "task",
    name: "Gathering Facts",
    title: "Gathering Facts",
    action: module.name,
    position: node.position,
    context: { ...context, settings, tags: [...context.tags, "always"] },
    module,
    args: [context.moduleDefaults.get(module) ?? {}, ...args],
  };
}

const NO_PLAY = { vars: [], varsFiles: [], roleDefaults: [], roleVars: [] };

function scopeAtLoad(play: Omit<PlayLayers, "magic">, folder: string, { surroundings }: Project) {
  const layers = { ...play, magic: [new Map([["playbook_dir", folder]])] };
  return (context: Context) =>
    playScope(
      layers,
      context,
      () => false,
      (around) => surroundings.scope(context.searchPath, around),
    );
}

function loadPlay(node: Node, outer: Context, folder: string, project: Project): Play {
  checkNode(PLAY_KEYWORDS, node, "A play", "keyword");
  const fields = new Map(
    Array.from(fieldsOf(node, "A play"), ([key, field]) => [canonicalKey(PLAY_KEYWORDS, key), field]),
  );
  const loader = new StepLoader(project, folder);
  // The variables of an import_playbook override the play's own.
  const vars = [layerOf(fields.get("vars"), "'vars'"), ...outer.vars];
  const varsFiles = oneOrMany(fields.get("vars_files")).map((entry) =>
    loadVarsFile(entry, outer.searchPath, project),
  );
  const layers = { vars, varsFiles, roleDefaults: loader.exports.defaults, roleVars: loader.exports.vars };
  const context = enter(
    { ...outer, vars: [], ancestry: [], scopeAtLoad: scopeAtLoad(layers, folder, project) },
    without(fields, "vars"),
    project.catalog,
  );
  const section = (key: string) => () => loader.steps(fields.get(key), context);
  // In this order, because handlers run in the order of their loading.
  const [roles = [], , before = [], tasks = [], after = []] = collectProblems(
    [
      () => loadRoleEntries(fields.get("roles"), context, loader),
      (): Step[] => {
        loader.handlers(fields.get("handlers"), context);
        return [];
      },
      section("pre_tasks"),
      section("tasks"),
      section("post_tasks"),
    ],
    (load) => [load()],
  );
  const source = (key: string): Source | undefined => {
    const field = fields.get(key);
    return field && defer(field);
  };
  return {
    name: source("name") ?? undefined,
    hosts: source("hosts") ?? "",
    position: node.position,
    folder,
    context,
    settings: new Settings(PLAY_SETTINGS).extend(fields),
    vars,
    prompts: loadPrompts(fields.get("vars_prompt")),
    varsFiles,
    gatherFacts: gatheringTask(node, context, project),
    sections: [before, [...roles, ...tasks], after],
    exports: loader.exports,
  };
}

function loadPlays(path: string, outer: Omit<Context, "scopeAtLoad">, project: Project): Play[] {
  const folder = dirname(path);
  const context = descend({ ...outer, scopeAtLoad: scopeAtLoad(NO_PLAY, folder, project) }, path, [folder]);
  const root = project.read(path);
  if (!root.items?.length) {
    const hint = "It should start like this: '- hosts: all'.";
    throw new KeelsonError("A playbook must be a list of plays", { position: root.position, hint });
  }
  return collectProblems(root.items, (node) => {
    const fields = fieldsOf(node, "A play");
    const imported = [...fields].find(([key]) => shortName(key) === "import_playbook")?.[1];
    if (!imported) return [loadPlay(node, context, folder, project)];
    checkNode(IMPORT_PLAYBOOK_KEYWORDS, node, "import_playbook", "keyword");
    return at(imported.position, () => {
      const inner = enter(context, fields, project.catalog);
      const name = textOf(renderAtLoad(imported, inner), "An imported playbook's name");
      return loadPlays(findPlaybook(name, folder, project.catalog.library), inner, project);
    });
  });
}

/** Loads and checks playbooks with all that they import. Throws every problem at once. */
export function loadPlaybooks(
  paths: readonly string[],
  library: Library,
  surroundings: Surroundings,
): Play[] {
  const project = new Project(library, surroundings);
  return collectProblems(paths, (path) => loadPlays(path, EMPTY_CONTEXT, project));
}
