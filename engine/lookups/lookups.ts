import { didYouMean, KeelsonError } from "../errors.ts";
import type { Value, ValueMap } from "../values.ts";
import { fileLookups } from "./files.ts";
import { firstFound } from "./first-found.ts";
import { listLookups } from "./lists.ts";
import { checkOptions, type Lookup, type LookupContext } from "./lookup.ts";
import { password } from "./password.ts";
import { processLookups } from "./process.ts";
import { sequence } from "./sequence.ts";
import { variableLookups } from "./variables.ts";

export const LOOKUPS: ReadonlyMap<string, Lookup> = new Map(
  [...listLookups, sequence, ...fileLookups, firstFound, password, ...processLookups, ...variableLookups].map(
    (lookup) => [lookup.name, lookup],
  ),
);

export function lookupNamed(name: string): Lookup {
  const lookup = LOOKUPS.get(name.replace(/^(ansible\.(builtin|legacy)|community\.general)\./, ""));
  if (lookup) return lookup;
  const hint = didYouMean(name, LOOKUPS.keys()) ?? `The lookups are ${[...LOOKUPS.keys()].join(", ")}.`;
  throw new KeelsonError(`There is no lookup '${name}'`, { hint });
}

export function runLookup(name: string, terms: readonly Value[], given: ValueMap, context: LookupContext) {
  const lookup = lookupNamed(name);
  return lookup.run(terms, checkOptions(lookup, given), context);
}
