import { memo } from "../memo.ts";
import type { Layer } from "../variables/deferred.ts";
import { readVariablesAt } from "../variables/files.ts";
import type { Node } from "../yaml/node.ts";
import { readYaml } from "../yaml/parse.ts";
import { Catalog, type Library } from "./catalog.ts";

/** The files of one run, each read once however often it is used. */
export class Project {
  readonly catalog: Catalog;
  readonly #documents = new Map<string, Node>();
  readonly #variables = new Map<string, Layer>();

  constructor(library: Library) {
    this.catalog = new Catalog(library);
  }

  read(path: string): Node {
    return memo(this.#documents, path, () => readYaml(path));
  }

  variablesAt(stem: string): Layer {
    return memo(this.#variables, stem, () => readVariablesAt(stem));
  }
}
