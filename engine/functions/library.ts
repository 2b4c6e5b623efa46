import { didYouMean, KeelsonError } from "../errors.ts";
import type { Definition, Kind } from "./definition.ts";
import { ENCODINGS } from "./topics/encodings.ts";
import { FORMATS } from "./topics/formats.ts";
import { LISTS } from "./topics/lists.ts";
import { LOCAL_FILES } from "./topics/local-files.ts";
import { LOGIC } from "./topics/logic.ts";
import { LOOKUPS } from "./topics/lookups.ts";
import { MAPS } from "./topics/maps.ts";
import { METHODS } from "./topics/methods.ts";
import { NETWORKS } from "./topics/networks.ts";
import { NUMBERS } from "./topics/numbers.ts";
import { ORDERING } from "./topics/ordering.ts";
import { PASSWORDS } from "./topics/passwords.ts";
import { PATHS } from "./topics/paths.ts";
import { PATTERNS } from "./topics/patterns.ts";
import { RANDOM } from "./topics/random.ts";
import { RESULTS } from "./topics/results.ts";
import { selectionFilters } from "./topics/selection.ts";
import { TEXT } from "./topics/text.ts";
import { TIME } from "./topics/time.ts";
import { TYPES } from "./topics/types.ts";
import { VERSIONS } from "./topics/versions.ts";

/** Every function, by the topic under which a reference page lists it. */
export const TOPICS: Readonly<Record<string, readonly Definition[]>> = {
  "Defaults and logic": LOGIC,
  Types: TYPES,
  Numbers: NUMBERS,
  Text: TEXT,
  "Regular expressions": PATTERNS,
  Lists: LISTS,
  "Sorting and grouping": ORDERING,
  "Mapping and selecting": selectionFilters(findFunction),
  Maps: MAPS,
  "JSON and YAML": FORMATS,
  "Encodings and hashes": ENCODINGS,
  Passwords: PASSWORDS,
  "Paths and URLs": PATHS,
  "Local files": LOCAL_FILES,
  Versions: VERSIONS,
  "Addresses and networks": NETWORKS,
  "Task results": RESULTS,
  Time: TIME,
  Chance: RANDOM,
  Lookups: LOOKUPS,
  Methods: METHODS,
};

const byKind: Record<Kind, Map<string, Definition>> = {
  filter: new Map(),
  test: new Map(),
  function: new Map(),
  method: new Map(),
  helper: new Map(),
};

for (const definition of Object.values(TOPICS).flat()) {
  const { kind } = definition;
  for (const name of [definition.name, ...(definition.aliases ?? [])]) {
    byKind[kind].set(name, definition);
    // Helpers share one namespace. A filter wins a name such as `string`, and `is_string` reaches the test.
    if (kind === "test") byKind.helper.set(`is_${name}`, definition);
    if (kind === "test" ? !byKind.helper.has(name) : kind !== "method") byKind.helper.set(name, definition);
  }
}

const withoutCollection = (name: string): string =>
  name.replace(/^(ansible\.(builtin|legacy|utils|netcommon)|community\.general)\./, "");

export const hasFunction = (kind: Kind, name: string): boolean => byKind[kind].has(withoutCollection(name));

function suggest(kind: Kind, name: string): string | undefined {
  if (kind !== "helper" && hasFunction("test", name)) return `It is a test: write 'value is ${name}'.`;
  if (kind !== "helper" && hasFunction("filter", name)) return `It is a filter: write 'value | ${name}'.`;
  return didYouMean(withoutCollection(name), byKind[kind].keys());
}

export function findFunction(kind: Kind, name: string): Definition {
  const definition = byKind[kind].get(withoutCollection(name));
  if (!definition) throw new KeelsonError(`Unknown ${kind} '${name}'`, { hint: suggest(kind, name) });
  return definition;
}
