import { entriesOf, isMap, type Value, type ValueMap } from "../../engine/values.ts";
import { readText } from "../../engine/yaml/read.ts";
import { override, textAt } from "../config/overrides.ts";
import { localPath } from "../local-files.ts";
import { problemOf, type Problem } from "../problems.ts";

/** Each host's settings, with the contents of every registry's `ca` that names a file. */
export function withCaFiles(given: ReadonlyMap<string, ValueMap>, folder: string) {
  const problems: Problem[] = [];
  function filled(host: string, entry: Value): Value {
    const ca = textAt(entry, "ca");
    if (!isMap(entry) || !ca || ca.includes("-----BEGIN")) return entry;
    try {
      return { ...entry, ca: readText(localPath(ca, folder)) };
    } catch (error) {
      problems.push(problemOf(error, [host]));
      return override(entry, { ca: null });
    }
  }
  const entries = [...given].map(([host, settings]): [string, ValueMap] => {
    if (!isMap(settings.registries)) return [host, settings];
    const registries = entriesOf(settings.registries).map(
      ([name, entry]) => [name, filled(host, entry)] as const,
    );
    return [host, { ...settings, registries: Object.fromEntries(registries) }];
  });
  return { given: new Map(entries), problems };
}
