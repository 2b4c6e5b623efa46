import { memo } from "../memo.ts";
import type { Scope } from "../scope.ts";
import type { SearchPath } from "../search-path.ts";
import type { Layer } from "../variables/deferred.ts";
import { readVariablesAt } from "../variables/files.ts";
import type { TaskLayers } from "../variables/store.ts";
import type { Node } from "../yaml/node.ts";
import { readYaml } from "../yaml/parse.ts";
import { Catalog, type Library } from "./catalog.ts";

/** What loading needs from the run. */
export interface Surroundings {
  /** These layers, with the extra variables and the others that belong to no host. */
  readonly scope: (searchPath: SearchPath, layers: TaskLayers) => Scope;
  readonly warn: (message: string, hint?: string) => void;
}

/** The files of one run, each read once however often it is used. */
export class Project {
  readonly catalog: Catalog;
  readonly surroundings: Surroundings;
  readonly #documents = new Map<string, Node>();
  readonly #variables = new Map<string, Layer>();

  constructor(library: Library, surroundings: Surroundings) {
    this.surroundings = surroundings;
    this.catalog = new Catalog(library);
  }

  read(path: string): Node {
    return memo(this.#documents, path, () => readYaml(path));
  }

  variablesAt(stem: string): Layer {
    return memo(this.#variables, stem, () => readVariablesAt(stem));
  }
}
