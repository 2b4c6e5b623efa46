import { at, UndefinedError } from "../errors.ts";
import { memo } from "../memo.ts";
import { findFile, search, type SearchPath } from "../search-path.ts";
import { isList, toText, type Value } from "../values.ts";
import { defer, Deferred, evaluate, type Layer } from "../variables/deferred.ts";
import type { Node } from "../yaml/node.ts";
import type { Play } from "./model.ts";
import type { Project } from "./project.ts";

/** One entry of `vars_files`: a file's name, or a list of names of which the first found counts. */
export function loadVarsFile(
  entry: Node,
  searchPath: SearchPath,
  project: Project,
): Play["varsFiles"][number] {
  const read = (value: Value): Layer => {
    const names = (isList(value) ? value : [value]).map(toText);
    const name = names.find((candidate) => search(searchPath, "vars", candidate)) ?? names.at(-1) ?? "";
    return project.variablesAt(at(entry.position, () => findFile(searchPath, "vars", name)));
  };
  const source = defer(entry);
  if (!(source instanceof Deferred)) {
    const layer = read(source);
    return () => layer;
  }
  const layers = new Map<string, Layer>();
  return (scope, hasFacts) => {
    try {
      const value = evaluate(source, scope());
      return memo(layers, toText(value), () => read(value));
    } catch (error) {
      if (error instanceof UndefinedError && !hasFacts) return undefined;
      throw error;
    }
  };
}
