import { isAbsolute, join } from "node:path";
import { KeelsonError } from "../errors.ts";
import { isMap } from "../values.ts";
import { flattened } from "./lists.ts";
import { defineLookup, mergeOptions, textsOf, type Lookup } from "./lookup.ts";
import { placesOf } from "./search.ts";

const NAMES = { type: "array", items: { type: "string" }, default: [] } as const;

const below = (folders: readonly string[], files: readonly string[]): readonly string[] =>
  folders.length === 0
    ? files
    : folders.flatMap((folder) => files.map((file) => (isAbsolute(file) ? file : join(folder, file))));

export const firstFound: Lookup = defineLookup({
  name: "first_found",
  summary: "The path of the first file that exists. A term is a name, a list of names, or a map of options.",
  example: "lookup('first_found', ['Debian.yml', 'default.yml'], paths=['vars'])",
  options: {
    files: { ...NAMES, description: "The names, in place of terms." },
    paths: { ...NAMES, description: "Folders to try each name in." },
    skip: {
      type: "boolean",
      default: false,
      description: "Gives nothing, and does not fail, if none exists.",
    },
    subdir: {
      type: "string",
      default: "files",
      description:
        "The role's or playbook's folder to look in first. `with_first_found` picks it to suit the module.",
    },
  },
  run(terms, given, context) {
    let options = given;
    const names = flattened(terms.length > 0 ? terms : given.files).flatMap((term) => {
      if (!isMap(term)) return below(options.paths, textsOf([term], "first_found"));
      options = mergeOptions(firstFound, given, term);
      return below(options.paths, options.files);
    });
    const places = names.flatMap((name) => placesOf(context, options.subdir, name));
    const found = places.find((place) => context.scope.machine.stat(place));
    if (found !== undefined) return [found];
    if (options.skip) return [];
    throw new KeelsonError(`first_found found none of ${names.join(", ") || "its files"}`, {
      hint: `Set 'skip' to allow that. Looked for ${places.join(", ") || "nothing"}.`,
    });
  },
});
