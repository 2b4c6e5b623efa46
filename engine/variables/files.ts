import { extname, join } from "node:path";
import { readdirSync } from "../files.ts";
import { readYaml } from "../yaml/parse.ts";
import { isFile, isFolder } from "../yaml/read.ts";
import { layerOf, type Source } from "./deferred.ts";

export const YAML_EXTENSIONS = [".yml", ".yaml", ".json", ""];

export const readVariables = (file: string): Map<string, Source> =>
  layerOf(readYaml(file), "A variables file");

/** The names in a folder, in order, without hidden files and editors' backups. */
export const visibleNames = (folder: string): string[] =>
  readdirSync(folder)
    .filter((name) => !name.startsWith(".") && !name.endsWith("~"))
    .sort();

function filesBelow(folder: string): string[] {
  return visibleNames(folder).flatMap((name) => {
    const path = join(folder, name);
    return isFolder(path) ? filesBelow(path) : YAML_EXTENSIONS.includes(extname(name)) ? [path] : [];
  });
}

/** `stem` as a YAML file, with or without an extension. */
export const findYaml = (stem: string): string | undefined =>
  YAML_EXTENSIONS.map((extension) => stem + extension).find(isFile);

/** The variables in the file `stem`, or in all the files of the folder `stem`. */
export function readVariablesAt(stem: string): Map<string, Source> {
  const files = isFolder(stem) ? filesBelow(stem) : [findYaml(stem) ?? []].flat();
  return new Map(files.flatMap((file) => [...readVariables(file)]));
}
