import type { Properties, Schema, Shape } from "../schema/schema.ts";
import type { Scope } from "../scope.ts";
import type { SearchPath } from "../search-path.ts";
import type { Value, ValueMap } from "../values.ts";
import type { Layer } from "../variables/deferred.ts";

export interface LookupContext {
  readonly scope: Scope;
  readonly searchPath: SearchPath;
  withVariables(this: void, layer: Layer): Scope;
}

/** A source of values on the operator's machine, used as `lookup('NAME', ...)` or as a `with_NAME` loop. */
export interface Lookup {
  readonly name: string;
  readonly summary: string;
  readonly schema: Schema;
  run(terms: readonly Value[], options: ValueMap, context: LookupContext): readonly Value[];
}

export function defineLookup<const Options extends Properties>(definition: {
  readonly name: string;
  readonly summary: string;
  readonly options?: Options;
  run(this: void, terms: readonly Value[], options: Shape<Options>, context: LookupContext): readonly Value[];
}): Lookup {
  const { name, summary, options = {}, run } = definition;
  const schema: Schema = { type: "object", properties: options, additionalProperties: false };
  return { name, summary, schema, run: run as unknown as Lookup["run"] };
}
