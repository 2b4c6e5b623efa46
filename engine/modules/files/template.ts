import { basename } from "node:path";
import type { Scope } from "../../scope.ts";
import { search } from "../../search-path.ts";
import { readTemplate, templateVariables } from "../../template/file.ts";
import { own, type ValueMap } from "../../values.ts";
import { isFile } from "../../yaml/read.ts";
import { defineModule } from "../module.ts";
import { contentsFrom, localStats } from "./contents.ts";
import { destinationArgs, destinationOf, fileRequest } from "./destination.ts";
import { planFile } from "./plan-file.ts";

const withDefaults = (scope: Scope, defaults: ValueMap): Scope => ({
  get(name) {
    const value = scope.get(name);
    return value === undefined ? own(defaults, name) : value;
  },
  names: () => [...scope.names(), ...Object.keys(defaults)],
  lookup: (name, terms, options) => scope.lookup(name, terms, options),
  machine: scope.machine,
});

export const template = defineModule({
  name: "template",
  summary: "Renders one of the project's Handlebars templates into a file on the host.",
  args: {
    src: { type: "string", description: "The template, which is looked for in `templates` folders." },
    ...destinationArgs,
    newline_sequence: {
      type: "string",
      enum: ["\n", "\r\n", "\r", "\\n", "\\r\\n", "\\r"],
      default: "\n",
      description: "What ends each line, however the template was saved.",
    },
  },
  required: ["src", "dest"],
  precheck({ src }, searchPath) {
    // A missing file is left to the run: an earlier task may make it.
    const file = typeof src === "string" ? search(searchPath, "templates", src) : undefined;
    if (file !== undefined && isFile(file)) readTemplate(file);
  },
  async plan(args, task) {
    const to = destinationOf(args);
    const file = task.findFile("templates", args.src);
    const scope = withDefaults(task.variables, {
      ...templateVariables(args.src, file),
      template_destpath: args.dest,
    });
    const rendered = readTemplate(file).render(scope);
    const newline = args.newline_sequence.replace("\\r", "\r").replace("\\n", "\n");
    const text = newline === "\n" ? rendered : rendered.replace(/\r?\n/g, newline);
    const request = fileRequest(to, basename(file), to.preservesMode ? localStats(file).mode : undefined);
    const plan = await planFile(task, request, contentsFrom(text));
    return { ...plan, result: { ...plan.result, src: file } };
  },
});
