import type { LocalMachine } from "../local-machine.ts";
import type { Scope } from "../scope.ts";
import { isMap, own, type Value, type ValueMap } from "../values.ts";

/** What `@key`, `@index`, `@first` and `@last` read. */
export interface Turn {
  readonly key: string | number;
  readonly index: number;
  readonly first: boolean;
  readonly last: boolean;
}

/** The variables inside `{{#each}}` or `{{#with}}`: the block's own, then all those outside it. */
export class Frame implements Scope {
  readonly outer: Scope;
  readonly item: Value;
  readonly turn: Turn | undefined;
  readonly #parameters: readonly string[] | undefined;

  constructor(outer: Scope, item: Value, parameters: readonly string[] | undefined, turn?: Turn) {
    this.outer = outer;
    this.item = item;
    this.turn = turn;
    this.#parameters = parameters;
  }

  /** A block that names its item does not open it, so the item's keys cannot hide a variable. */
  get #fields(): ValueMap | undefined {
    return !this.#parameters && isMap(this.item) ? this.item : undefined;
  }

  get(name: string): Value | undefined {
    if (name === "this" || name === this.#parameters?.[0]) return this.item;
    if (name === this.#parameters?.[1]) return this.turn?.key;
    const field = this.#fields && own(this.#fields, name);
    return field === undefined ? this.outer.get(name) : field;
  }

  names(): Iterable<string> {
    return [...(this.#parameters ?? Object.getOwnPropertyNames(this.#fields ?? {})), ...this.outer.names()];
  }

  get machine(): LocalMachine {
    return this.outer.machine;
  }

  lookup(name: string, terms: readonly Value[], options: ValueMap): readonly Value[] {
    return this.outer.lookup(name, terms, options);
  }
}

/** The scope `levels` blocks further out. */
export const outward = (scope: Scope, levels: number): Scope =>
  levels > 0 && scope instanceof Frame ? outward(scope.outer, levels - 1) : scope;

export function nearestTurn(scope: Scope): Turn | undefined {
  return scope instanceof Frame ? (scope.turn ?? nearestTurn(scope.outer)) : undefined;
}
