import { basename, dirname, join } from "node:path";
import { KeelsonError } from "../errors.ts";
import { withHome, type LocalMachine } from "../local-machine.ts";
import { candidates } from "../search-path.ts";
import { wildcardMatcher } from "../wildcard.ts";
import type { LookupContext } from "./lookup.ts";

/** Each place where `name` may be, in order. */
export const placesOf = ({ scope, searchPath }: LookupContext, kind: string, name: string): string[] =>
  name === "" ? [] : candidates(searchPath, kind, withHome(scope.machine, name));

export function locate(context: LookupContext, kind: string, name: string): string {
  const places = placesOf(context, kind, name);
  const found = places.find((place) => context.scope.machine.stat(place));
  if (found !== undefined) return found;
  throw new KeelsonError(`Could not find the file '${name}'`, { hint: `Looked for ${places.join(", ")}.` });
}

/** What is in `folder` and matches one part of a pattern, in order. As in a shell, `*` skips hidden names. */
export function matchesIn(machine: LocalMachine, folder: string, pattern: string): string[] {
  if (!machine.stat(folder)?.isDirectory()) return [];
  const matches = wildcardMatcher(pattern);
  return machine
    .namesIn(folder)
    .filter((name) => matches(name) && (pattern.startsWith(".") || !name.startsWith(".")))
    .sort()
    .map((name) => join(folder, name));
}

/** The paths that match a pattern with wildcards in any of its parts. */
export function glob(machine: LocalMachine, pattern: string): string[] {
  if (!/[*?[]/.test(pattern)) return [pattern];
  const name = basename(pattern);
  return glob(machine, dirname(pattern)).flatMap((folder) => matchesIn(machine, folder, name));
}
