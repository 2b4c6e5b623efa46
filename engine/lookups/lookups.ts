import { didYouMean, KeelsonError } from "../errors.ts";
import type { Schema } from "../schema/schema.ts";
import { validate } from "../schema/validate.ts";
import type { Value, ValueMap } from "../values.ts";
import { listLookups } from "./lists.ts";
import type { Lookup, LookupContext } from "./lookup.ts";

export const LOOKUPS: ReadonlyMap<string, Lookup> = new Map(
  listLookups.map((lookup) => [lookup.name, lookup]),
);

export function lookupNamed(name: string): Lookup {
  const lookup = LOOKUPS.get(name.replace(/^ansible\.(builtin|legacy)\./, ""));
  if (lookup) return lookup;
  const hint = didYouMean(name, LOOKUPS.keys()) ?? `The lookups are ${[...LOOKUPS.keys()].join(", ")}.`;
  throw new KeelsonError(`There is no lookup '${name}'`, { hint });
}

export function runLookup(name: string, terms: readonly Value[], given: ValueMap, context: LookupContext) {
  const lookup = lookupNamed(name);
  const options = validate<Schema, ValueMap>(lookup.schema, given, `The ${lookup.name} lookup`, "option");
  return lookup.run(terms, options, context);
}
