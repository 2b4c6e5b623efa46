import type { Value } from "../values.ts";
import { defineLookup, playbookFolder, textsOf, type LookupContext } from "./lookup.ts";

const outputsOf = (terms: readonly Value[], lookup: string, context: LookupContext): string[] =>
  textsOf(terms, lookup).map((code) => {
    const title = `The ${lookup} lookup's command '${code}'`;
    return context.scope.machine.run(title, "/bin/sh", ["-c", "--", code], playbookFolder(context)).stdout;
  });

export const processLookups = [
  defineLookup({
    name: "env",
    summary: "The value of one of Keelson's own environment variables.",
    example: "lookup('env', 'HOME')",
    options: { default: { default: "", description: "The value of a variable that is not set." } },
    run: (terms, options, { scope }) =>
      textsOf(terms, "env").map(
        (name) => scope.machine.environment(name.trim()) ?? (options.default as Value),
      ),
  }),
  defineLookup({
    name: "pipe",
    summary: "The output of shell code that runs in the playbook's folder, without white space at its end.",
    example: "lookup('pipe', 'date +%Y')",
    run: (terms, _, context) => outputsOf(terms, "pipe", context).map((output) => output.trimEnd()),
  }),
  defineLookup({
    name: "lines",
    summary: "Each line of the output of shell code that runs in the playbook's folder.",
    example: "query('lines', 'ls files')",
    run: (terms, _, context) =>
      outputsOf(terms, "lines", context).flatMap((output) =>
        output === "" ? [] : output.replace(/\r?\n$/, "").split(/\r?\n/),
      ),
  }),
];
