import { runLookup } from "../lookups/lookups.ts";
import type { Scope } from "../scope.ts";
import type { SearchPath } from "../search-path.ts";
import type { Value, ValueMap } from "../values.ts";
import { Deferred, type Layer, type Source } from "./deferred.ts";

/** Variables seen through layers, the last of which wins. It remembers what it resolves, so it is short-lived. */
export class LayeredScope implements Scope {
  readonly #layers: readonly Layer[];
  readonly #searchPath: SearchPath;
  #resolved: Map<Deferred, Value> | undefined;

  constructor(layers: readonly Layer[], searchPath: SearchPath) {
    this.#layers = layers;
    this.#searchPath = searchPath;
  }

  /** A variable as it was defined, with its templates still unresolved. */
  source(name: string): Source | undefined {
    for (let index = this.#layers.length - 1; index >= 0; index--) {
      const source = this.#layers[index]?.get(name);
      if (source !== undefined) return source;
    }
    return undefined;
  }

  get(name: string): Value | undefined {
    const source = this.source(name);
    if (!(source instanceof Deferred)) return source;
    this.#resolved ??= new Map();
    if (!this.#resolved.has(source)) this.#resolved.set(source, source.resolve(this));
    return this.#resolved.get(source);
  }

  names(): Iterable<string> {
    return new Set(this.#layers.flatMap((layer) => [...layer.keys()]));
  }

  lookup(name: string, terms: readonly Value[], options: ValueMap): readonly Value[] {
    const withVariables = (layer: Layer) => new LayeredScope([...this.#layers, layer], this.#searchPath);
    return runLookup(name, terms, options, { scope: this, searchPath: this.#searchPath, withVariables });
  }
}

/** A layer of variables that are computed when read. */
export const computedLayer = (variables: Readonly<Record<string, () => Value | undefined>>): Layer => ({
  get: (name) => (Object.hasOwn(variables, name) ? variables[name]?.() : undefined),
  keys: () => Object.keys(variables).filter((name) => variables[name]?.() !== undefined),
});
