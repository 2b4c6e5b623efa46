import { didYouMean, KeelsonError, type Position } from "../errors.ts";
import type { Module } from "../modules/module.ts";

/** What a playbook can name besides its own files. */
export interface Library {
  readonly modules: readonly Module[];
  readonly roleFolders: readonly string[];
  readonly playbookFolders: readonly string[];
}

/** A name without the collection that Ansible keeps it in. */
export const shortName = (name: string): string =>
  name.replace(/^(ansible\.(builtin|legacy|posix)|community\.general)\./, "");

export class Catalog {
  readonly library: Library;
  readonly #modules: ReadonlyMap<string, Module>;

  constructor(library: Library) {
    this.library = library;
    this.#modules = new Map(
      library.modules.flatMap((module) =>
        [module.name, ...(module.aliases ?? [])].map((name) => [name, module]),
      ),
    );
  }

  has(name: string): boolean {
    return this.#modules.has(shortName(name));
  }

  names(): Iterable<string> {
    return this.#modules.keys();
  }

  module(name: string, position: Position): Module {
    const module = this.#modules.get(shortName(name));
    if (module) return module;
    const hint = didYouMean(shortName(name), this.names());
    throw new KeelsonError(`There is no module '${name}'`, { position, hint });
  }
}
