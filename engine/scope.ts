import type { LocalMachine } from "./local-machine.ts";
import type { Value, ValueMap } from "./values.ts";

/** The variables that a template or expression can see. */
export interface Scope {
  /**
   * A variable's value, or undefined if there is none. Values resolve lazily, so this call, or reading a key
   * of the map that it returns, may throw UndefinedError. Maps may be proxies: use `own` and `entriesOf`.
   */
  get(name: string): Value | undefined;
  /** Every visible name, for suggestions. */
  names(): Iterable<string>;
  /** The values that a lookup plugin, such as `file` or `env`, gives for these terms. */
  lookup(name: string, terms: readonly Value[], options: ValueMap): readonly Value[];
  readonly machine: LocalMachine;
}
