import { didYouMean, KeelsonError } from "../errors.ts";
import type { Definition, Kind } from "./definition.ts";
import { LOGIC } from "./topics/logic.ts";

/** Every function, by the topic under which a reference page lists it. */
export const TOPICS: Readonly<Record<string, readonly Definition[]>> = {
  "Defaults and logic": LOGIC,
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

const withoutCollection = (name: string): string => name.replace(/^ansible\.(builtin|legacy|utils)\./, "");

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
