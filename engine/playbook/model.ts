import type { Position } from "../errors.ts";
import type { Module } from "../modules/module.ts";
import type { Scope } from "../scope.ts";
import type { SearchPath } from "../search-path.ts";
import type { Layer, Source } from "../variables/deferred.ts";
import type { META_ACTIONS, PLAY_SETTINGS, TASK_SETTINGS } from "./keywords.ts";
import type { Settings } from "./settings.ts";

export interface Condition {
  readonly source: string;
  holds(scope: Scope): boolean;
}

/** One use of a role. Uses with the same `identity` run once per host and play. */
export interface RoleUse {
  readonly name: string;
  readonly path: string;
  readonly identity: string;
}

/** What a step has from the play, roles, blocks and imports around it, and from its own keywords. */
export interface Context {
  readonly settings: Settings<typeof TASK_SETTINGS>;
  readonly when: readonly Condition[];
  readonly tags: readonly string[];
  readonly environment: readonly Source[];
  readonly moduleDefaults: ReadonlyMap<Module, Source>;
  readonly roleDefaults: readonly Layer[];
  readonly roleVars: readonly Layer[];
  readonly vars: readonly Layer[];
  readonly params: readonly Layer[];
  readonly role: RoleUse | undefined;
  /** The roles that include it or depend on it, nearest first. */
  readonly parentRoles: readonly RoleUse[];
  readonly searchPath: SearchPath;
  /** The task files and roles being loaded around it, outermost first. */
  readonly ancestry: readonly string[];
  readonly inHandler: boolean;
  /** What a handler listens to. */
  readonly topics: readonly string[];
  /** What a step in `context` can know while it is loaded: no host's variables, but the play's. */
  readonly scopeAtLoad: (context: Context) => Scope;
}

export interface Loop {
  readonly source: Source;
  /** The NAME of `with_NAME`. */
  readonly lookup: string | undefined;
  readonly label: Source | undefined;
  readonly breakWhen: readonly Condition[];
  readonly position: Position;
}

interface Leaf {
  readonly name: Source | undefined;
  /** The name as written, or the action's if there is none. */
  readonly title: string;
  readonly action: string;
  readonly position: Position;
  readonly context: Context;
}

export interface Task extends Leaf {
  readonly kind: "task";
  readonly module: Module;
  /** The task that it stands for, if a template names its module. */
  readonly choose?: (scope: Scope) => Task;
  /** Maps of arguments, of which the last wins. */
  readonly args: readonly Source[];
  /** The expressions among its arguments that were written out, and so may be evaluated. */
  readonly writtenExpressions?: ReadonlySet<string>;
  readonly loop?: Loop;
  readonly register?: string;
  readonly until?: readonly Condition[];
  readonly changedWhen?: readonly Condition[];
  readonly failedWhen?: readonly Condition[];
}

/** What loading a role adds to the whole play. */
export interface Exports {
  readonly handlers: LeafStep[];
  readonly defaults: Layer[];
  readonly vars: Layer[];
  readonly roles: { readonly name: string; readonly isDependency: boolean }[];
}

export interface Expansion {
  readonly source: string;
  readonly steps: readonly Step[];
  readonly exports: Exports;
}

/** include_tasks or include_role: which steps it stands for depends on the host and the loop item. */
export interface Include extends Leaf {
  readonly kind: "include";
  readonly loop?: Loop;
  readonly register?: string;
  /** Its `vars`, as they stand among the `params` of its steps. */
  readonly params: Layer;
  /** What it stands for, if that was known before the run. */
  readonly preloaded: Expansion | undefined;
  /** The same arguments give the same object. */
  expand(scope: Scope): Expansion;
}

export interface Meta extends Leaf {
  readonly kind: "meta";
  readonly command: (typeof META_ACTIONS)[number];
}

export interface Block {
  readonly kind: "block";
  readonly steps: readonly Step[];
  readonly rescue: readonly Step[];
  readonly always: readonly Step[];
}

export interface RoleSteps {
  readonly kind: "role";
  readonly use: RoleUse;
  readonly allowsDuplicates: boolean;
  readonly steps: readonly Step[];
}

export type LeafStep = Task | Include | Meta;
export type Step = LeafStep | Block | RoleSteps;

/** An entry of `vars_prompt`. */
export interface Prompt {
  readonly name: string;
  readonly fields: Source;
  readonly position: Position;
}

export interface Play {
  readonly name: Source | undefined;
  readonly hosts: Source;
  readonly position: Position;
  readonly folder: string;
  readonly context: Context;
  readonly settings: Settings<typeof PLAY_SETTINGS>;
  readonly vars: readonly Layer[];
  readonly prompts: readonly Prompt[];
  /** Each gives one file's variables, or none while its name depends on facts not yet gathered. */
  readonly varsFiles: readonly ((scope: () => Scope, hasFacts: boolean) => Layer | undefined)[];
  readonly gatherFacts: Task;
  /** pre_tasks; roles and tasks; post_tasks. Handlers run after each. */
  readonly sections: readonly (readonly Step[])[];
  readonly exports: Exports;
}

/** The tasks, includes and meta steps among `steps`, in the order written. */
export const leavesOf = (steps: readonly Step[]): LeafStep[] =>
  steps.flatMap((step) => {
    if (step.kind === "block") return leavesOf([...step.steps, ...step.rescue, ...step.always]);
    return step.kind === "role" ? leavesOf(step.steps) : [step];
  });

/** Every step of a play, with its handlers and what it includes; or undefined if an include is not known yet. */
export function allLeavesOf({ sections, exports }: Play): LeafStep[] | undefined {
  const leaves = new Set([...leavesOf(sections.flat()), ...exports.handlers]);
  for (const leaf of leaves) {
    if (leaf.kind !== "include") continue;
    if (!leaf.preloaded) return undefined;
    for (const inner of [...leavesOf(leaf.preloaded.steps), ...leaf.preloaded.exports.handlers])
      leaves.add(inner);
  }
  return [...leaves];
}
