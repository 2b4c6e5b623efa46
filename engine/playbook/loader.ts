import type { Node } from "../yaml/node.ts";
import type { Context, Exports, Step } from "./model.ts";
import type { Project } from "./project.ts";

/** How roles and includes, which are steps, load the steps inside them. */
export interface Loader {
  readonly project: Project;
  readonly playbookFolder: string;
  readonly exports: Exports;
  /** A loader with exports of its own, for an include: they count only once it runs. */
  fork(): Loader;
  steps(list: Node | undefined, context: Context): Step[];
  taskFile(name: string, context: Context): { path: string; steps: Step[] };
  /** Adds handlers to the exports. */
  handlers(list: Node | undefined, context: Context): void;
}
