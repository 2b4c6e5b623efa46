import { resolve } from "node:path";
import { at, KeelsonError } from "../../engine/errors.ts";
import { parseKeyValues } from "../../engine/key-values.ts";
import { expandHome } from "../../engine/search-path.ts";
import { layerOf, type Layer } from "../../engine/variables/deferred.ts";
import { readVariables } from "../../engine/variables/files.ts";
import { nodeOf } from "../../engine/yaml/node.ts";
import { parseYaml } from "../../engine/yaml/parse.ts";
import { isFile, readText } from "../../engine/yaml/read.ts";

const ORIGIN = { file: "--extra-vars", line: 1, column: 1 };

const fileNamedBy = (argument: string) => resolve(expandHome(argument.slice(1)));

function variablesIn(argument: string) {
  if (argument.startsWith("@")) return readVariables(fileNamedBy(argument));
  if (!argument.includes("=") && isFile(argument)) {
    throw new KeelsonError(`Expected variables, not '${argument}'`, {
      hint: `To read that file, write -e @${argument}`,
    });
  }
  const node = /^\s*([[{]|\w+:\s)/.test(argument)
    ? parseYaml(argument, ORIGIN.file)
    : nodeOf(
        at(ORIGIN, () => parseKeyValues(argument)),
        ORIGIN,
      );
  return layerOf(node, "Extra variables");
}

export const extraVariables = (given: readonly string[]): Layer =>
  new Map(given.flatMap((argument) => [...variablesIn(argument)]));

/** A limit with each `@file` replaced by the hosts that the file lists. */
export const expandLimit = (limit: string): string =>
  limit.replace(/(?<=^|,)@[^,]+/g, (term) => readText(fileNamedBy(term)).trim().split(/\s+/).join(","));
