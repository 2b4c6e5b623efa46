import { dirname } from "node:path";
import { didYouMean, KeelsonError } from "../errors.ts";
import { findFile } from "../search-path.ts";
import { itemsOf, textOf, type Node } from "../yaml/node.ts";
import { splitTask, type TaskParts } from "./action.ts";
import { descend, enter, taskSearchPath } from "./context.ts";
import { loadImport, loadInclude } from "./includes.ts";
import {
  BLOCK_KEYWORDS,
  IMPORT_KEYWORDS,
  INCLUDE_KEYWORDS,
  META_ACTIONS,
  META_KEYWORDS,
  TASK_KEYWORDS,
} from "./keywords.ts";
import type { Loader } from "./loader.ts";
import { leavesOf, type Block, type Context, type Exports, type Meta, type Step } from "./model.ts";
import { checkNode, collectProblems } from "./problems.ts";
import type { Project } from "./project.ts";
import { loadLeaf, loadTask } from "./task.ts";

function metaCommand({ given }: TaskParts): Meta["command"] {
  const text = textOf(given, "The action of meta");
  const command = META_ACTIONS.find((action) => action === text);
  if (command) return command;
  const hint = didYouMean(text, META_ACTIONS) ?? `It has ${META_ACTIONS.join(", ")}.`;
  throw new KeelsonError(`meta has no action '${text}'`, { position: given.position, hint });
}

/** Turns lists of tasks into steps, for one play. */
export class StepLoader implements Loader {
  readonly project: Project;
  readonly playbookFolder: string;
  readonly exports: Exports = { handlers: [], defaults: [], vars: [], roles: [] };

  constructor(project: Project, playbookFolder: string) {
    this.project = project;
    this.playbookFolder = playbookFolder;
  }

  fork(): Loader {
    return new StepLoader(this.project, this.playbookFolder);
  }

  steps(list: Node | undefined, context: Context): Step[] {
    return collectProblems(itemsOf(list, "A list of tasks"), (node) => this.#step(node, context));
  }

  taskFile(name: string, outer: Context): { path: string; steps: Step[] } {
    const path = findFile(taskSearchPath(outer), "tasks", name);
    const context = descend(outer, path, [...(outer.role ? [outer.role.path] : []), dirname(path)]);
    return { path, steps: this.steps(this.project.read(path), context) };
  }

  handlers(list: Node | undefined, outer: Context): void {
    this.exports.handlers.push(...leavesOf(this.steps(list, { ...outer, inHandler: true })));
  }

  #step(node: Node, outer: Context): Step[] {
    if (["block", "rescue", "always"].some((key) => node.fields?.has(key))) return [this.#block(node, outer)];
    const { catalog } = this.project;
    const parts = splitTask(node, catalog);
    const leaf = (keywords: typeof TASK_KEYWORDS) => loadLeaf(node, parts, keywords, outer, catalog);
    switch (parts.action) {
      case "import_tasks":
      case "import_role":
        return loadImport(parts, leaf(IMPORT_KEYWORDS).context, this);
      case "include_tasks":
      case "include_role":
        return [loadInclude(parts, leaf(INCLUDE_KEYWORDS), outer, this)];
      case "meta":
        return [{ ...leaf(META_KEYWORDS), kind: "meta", command: metaCommand(parts) }];
      default:
        return [loadTask(parts, leaf(TASK_KEYWORDS), catalog)];
    }
  }

  #block(node: Node, outer: Context): Block {
    checkNode(BLOCK_KEYWORDS, node, "A block", "keyword");
    const fields = node.fields ?? new Map<string, Node>();
    const context = enter(outer, fields, this.project.catalog);
    const [steps = [], rescue = [], always = []] = collectProblems(["block", "rescue", "always"], (key) => [
      this.steps(fields.get(key), context),
    ]);
    if (outer.inHandler && rescue.length + always.length > 0) {
      const hint = "Move the block into a file, and let the handler name it in include_tasks.";
      throw new KeelsonError("A block of handlers cannot have 'rescue' or 'always'", {
        position: node.position,
        hint,
      });
    }
    return { kind: "block", steps, rescue, always };
  }
}
