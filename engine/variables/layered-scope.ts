import type { LocalMachine } from "../local-machine.ts";
import { runLookup } from "../lookups/lookups.ts";
import { memo } from "../memo.ts";
import type { Scope } from "../scope.ts";
import type { SearchPath } from "../search-path.ts";
import { BECOME_PASSWORD, LOGIN_PASSWORD } from "../transport/target.ts";
import { toText, type Value, type ValueMap } from "../values.ts";
import { Deferred, type Layer, type Source } from "./deferred.ts";
import { lazyMap } from "./lazy.ts";

export const PASSWORD_VARIABLES: ReadonlySet<string> = new Set([...LOGIN_PASSWORD, ...BECOME_PASSWORD]);

/** Variables seen through layers, the last of which wins. It remembers what it resolves, so it is short-lived. */
export class LayeredScope implements Scope {
  readonly machine: LocalMachine;
  readonly #layers: readonly Layer[];
  readonly #searchPath: SearchPath;
  readonly #mask: (secret: string) => void;
  #resolved: Map<Deferred, Value> | undefined;

  constructor(
    layers: readonly Layer[],
    searchPath: SearchPath,
    mask: (secret: string) => void,
    machine: LocalMachine,
  ) {
    this.machine = machine;
    this.#mask = mask;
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
    if (source === undefined) return name === "vars" ? this.asMap() : undefined;
    const value =
      source instanceof Deferred
        ? memo((this.#resolved ??= new Map<Deferred, Value>()), source, () => source.resolve(this))
        : source;
    if (PASSWORD_VARIABLES.has(name)) this.#mask(toText(value));
    return value;
  }

  /** Every variable but `hostvars`, which would make the map contain itself. */
  asMap(): ValueMap {
    const names = {
      get: (name: string) => (name !== "hostvars" && this.source(name) !== undefined ? name : undefined),
      keys: () => [...this.names()].filter((name) => name !== "hostvars"),
    };
    return lazyMap(names, (name) => this.get(name) ?? null);
  }

  names(): Iterable<string> {
    return new Set(this.#layers.flatMap((layer) => [...layer.keys()]));
  }

  lookup(name: string, terms: readonly Value[], options: ValueMap): readonly Value[] {
    const withVariables = (layer: Layer) =>
      new LayeredScope([...this.#layers, layer], this.#searchPath, this.#mask, this.machine);
    return runLookup(name, terms, options, {
      scope: this,
      searchPath: this.#searchPath,
      withVariables,
      mask: this.#mask,
    });
  }
}

/** A layer of variables that are computed when read. */
export const computedLayer = (variables: Readonly<Record<string, () => Value | undefined>>): Layer => ({
  get: (name) => (Object.hasOwn(variables, name) ? variables[name]?.() : undefined),
  keys: () => Object.keys(variables).filter((name) => variables[name]?.() !== undefined),
});
