import { basename, dirname, extname, join, sep } from "node:path";
import { KeelsonError } from "../../errors.ts";
import { readdirSync } from "../../files.ts";
import { pythonRegex } from "../../functions/regex.ts";
import { merge } from "../../functions/topics/maps.ts";
import type { Scope } from "../../scope.ts";
import { isMap, type ValueMap } from "../../values.ts";
import { defer, Deferred, layerOf, resolve } from "../../variables/deferred.ts";
import { settle } from "../../variables/lazy.ts";
import { fieldsOf, mapNode } from "../../yaml/node.ts";
import { readYaml } from "../../yaml/parse.ts";
import { isFile } from "../../yaml/read.ts";
import { defineModule } from "../module.ts";

export const setFact = defineModule({
  name: "set_fact",
  summary: "Sets variables for the host, for the rest of the run. Each argument is one variable.",
  openArgs: true,
  args: { cacheable: { type: "boolean", default: false, description: "Also keep them in `ansible_facts`." } },
  plan({ cacheable, ...rest }) {
    const variables: ValueMap = rest;
    const names = Object.keys(variables);
    if (names.length === 0) throw new KeelsonError("set_fact needs at least one variable");
    const invalid = names.find((name) => !/^[A-Za-z_]\w*$/.test(name));
    if (invalid !== undefined) {
      throw new KeelsonError(`'${invalid}' is not a variable name`, {
        hint: "Use letters, digits and underscores.",
      });
    }
    return { variables, facts: cacheable ? variables : undefined, result: { ansible_facts: variables } };
  },
});

export const includeVars = defineModule({
  name: "include_vars",
  summary: "Loads variables for the host from a file or a folder of the project.",
  freeForm: "file",
  args: {
    file: { type: "string", description: "The file, also looked for in `vars/`." },
    dir: { type: "string", description: "A folder whose files are loaded in order of name." },
    name: { type: "string", description: "Put everything into one variable of this name." },
    hash_behaviour: {
      enum: ["replace", "merge"],
      default: "replace",
      description: "With `merge`, a map is merged into the one that its variable already holds.",
    },
    depth: {
      type: "integer",
      minimum: 0,
      default: 0,
      description: "How many levels of `dir` to read; 0 for all.",
    },
    files_matching: { type: "string", description: "A regular expression that file names must match." },
    ignore_files: {
      type: "array",
      items: { type: "string" },
      default: [],
      description: "Expressions for names to skip.",
    },
    extensions: {
      type: "array",
      items: { type: "string" },
      default: ["json", "yaml", "yml"],
      description: "The extensions of variable files.",
    },
    ignore_unknown_extensions: {
      type: "boolean",
      default: false,
      description: "Skip other files and do not fail.",
    },
  },
  plan(args, task) {
    function filesIn(folder: string): string[] {
      const wanted = pythonRegex(args.files_matching ?? "");
      const ignored = args.ignore_files.map((pattern) => pythonRegex(`${pattern}$`));
      const files = readdirSync(folder, { recursive: true, encoding: "utf8" })
        .filter((path) => args.depth === 0 || path.split(sep).length <= args.depth)
        .filter(
          (path) => wanted.test(basename(path)) && !ignored.some((pattern) => pattern.test(basename(path))),
        )
        .sort((a, b) => compare(dirname(a), dirname(b)) || compare(a, b))
        .map((path) => join(folder, path))
        .filter(isFile);
      const isKnown = (file: string) => args.extensions.includes(extname(file).slice(1));
      const unknown = args.ignore_unknown_extensions ? undefined : files.find((file) => !isKnown(file));
      if (unknown)
        throw new KeelsonError(`${unknown} has none of the extensions ${args.extensions.join(", ")}`);
      return files.filter(isKnown);
    }

    if ((args.file === undefined) === (args.dir === undefined))
      throw new KeelsonError("include_vars needs 'file' or 'dir'");
    const found = task.findFile("vars", args.file?.replace(/\n+$/, "") ?? args.dir ?? "");
    const files = args.dir === undefined ? [found] : filesIn(found);
    const fields = new Map(files.flatMap((file) => [...fieldsOf(readYaml(file), "A variables file")]));
    const all = mapNode(fields, { file: found, line: 1, column: 1 });
    const variables = args.name === undefined ? layerOf(all, found) : new Map([[args.name, defer(all)]]);
    for (const [name, source] of args.hash_behaviour === "merge" ? variables : []) {
      const earlier = settle(task.variables.get(name) ?? null);
      if (!isMap(earlier)) continue;
      const merged = (scope: Scope) => {
        const later = resolve(source, scope);
        return isMap(later) ? merge([earlier, later], true, "replace") : later;
      };
      variables.set(name, new Deferred(all.position, merged));
    }
    return {
      includedVariables: variables,
      result: { ansible_included_var_files: files },
    };
  },
});

const compare = (a: string, b: string) => Number(a > b) - Number(a < b);
