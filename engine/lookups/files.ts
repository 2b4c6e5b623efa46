import { basename, dirname } from "node:path";
import { templateOfFile, templateVariables } from "../template/file.ts";
import { entriesOf, type ValueMap } from "../values.ts";
import { nested } from "../variables/deferred.ts";
import { defineLookup, textsOf } from "./lookup.ts";
import { locate, matchesIn, placesOf } from "./search.ts";

export const fileLookups = [
  defineLookup({
    name: "file",
    summary: "The text of a file, which is looked for in `files` folders.",
    example: "lookup('file', 'motd')",
    options: {
      lstrip: { type: "boolean", default: false, description: "Drops white space at the start." },
      rstrip: { type: "boolean", default: true, description: "Drops white space at the end." },
    },
    run: (terms, { lstrip, rstrip }, context) =>
      textsOf(terms, "file")
        .map((name) => context.scope.machine.readText(locate(context, "files", name)))
        .map((text) => (lstrip ? text.trimStart() : text))
        .map((text) => (rstrip ? text.trimEnd() : text)),
  }),
  defineLookup({
    name: "template",
    summary: "The rendered text of a template, which is looked for in `templates` folders.",
    example: "lookup('template', 'site.conf', template_vars={'port': 80})",
    options: {
      template_vars: { type: "object", default: {}, description: "More variables for the template." },
      convert_data: { type: "boolean", enum: [false], description: "The result is always text." },
    },
    run: (terms, { template_vars }, context) =>
      textsOf(terms, "template").map((name) => {
        const { scope, withVariables } = context;
        const file = locate(context, "templates", name);
        const defaults = entriesOf(templateVariables(name, file)).filter(
          ([variable]) => variable !== "ansible_managed" || scope.get(variable) === undefined,
        );
        const inner = withVariables(new Map([...defaults, ...entriesOf(template_vars as ValueMap)]));
        return nested(file, () => templateOfFile(file, scope.machine.readText(file)).render(inner));
      }),
  }),
  defineLookup({
    name: "fileglob",
    summary:
      "The files that match a pattern, from the first `files` folder with any. Only the name can have wildcards.",
    example: "query('fileglob', 'conf.d/*.conf')",
    run(terms, _, context) {
      const { machine } = context.scope;
      return textsOf(terms, "fileglob").flatMap((pattern) => {
        for (const folder of placesOf(context, "files", dirname(pattern))) {
          const files = matchesIn(machine, folder, basename(pattern)).filter((path) =>
            machine.stat(path)?.isFile(),
          );
          if (files.length > 0) return files;
        }
        return [];
      });
    },
  }),
];
