import { TOPICS } from "../functions/library.ts";
import { LOOKUPS } from "../lookups/lookups.ts";
import type { Module } from "../modules/module.ts";
import { code, functionEntry, literal, lookupEntry, moduleEntry, type Entry, type Field } from "./entries.ts";
import { blocks, links, page, sentences, table } from "./markdown.ts";

const alsoCalled = (aliases: readonly string[]) =>
  aliases.length > 0 ? `Also called ${aliases.map(code).join(", ")}.` : "";
const prose = ({ summary, notes, aliases }: Entry) => sentences(summary, ...notes, alsoCalled(aliases));

const fieldCells = (field: Field) => [
  code(field.name),
  field.type,
  field.required ? "required" : field.default === undefined ? "" : literal(field.default),
  sentences(field.description, alsoCalled(field.aliases)),
];

function exampleOf({ example }: Entry): string {
  if (!example) return "";
  const [source, result] = example;
  return (
    code(source.replaceAll("\n", "\\n")) +
    (result === undefined ? "" : ` gives ${code(JSON.stringify(result))}`)
  );
}

const section = (entry: Entry, noun: string) =>
  blocks(
    `## ${entry.name}`,
    prose(entry),
    exampleOf(entry),
    table([noun, "Type", "Default", "Meaning"], entry.fields.map(fieldCells)),
  );

function catalogue(entries: readonly Entry[], noun: string): string {
  const sorted = entries.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return blocks(links(sorted.map(({ name }) => name)), ...sorted.map((entry) => section(entry, noun)));
}

const topic = (title: string, entries: readonly Entry[]) =>
  blocks(
    `## ${title}`,
    table(
      ["Function", "Gives", "Example"],
      entries.map((entry) => [code(entry.usage ?? entry.name), prose(entry), exampleOf(entry)]),
    ),
  );

/** The reference pages, by file name. */
export const referencePages = (modules: readonly Module[]): Record<string, string> => ({
  "modules.md": page(
    "Modules",
    "Names, arguments and results are Ansible's. An argument that is not listed is an error.",
    catalogue(modules.map(moduleEntry), "Argument"),
  ),
  "functions.md": page(
    "Functions",
    "These are shown as [expressions](templates.md#expressions). All but the methods are also\n[helpers](templates.md#helpers), whose first argument is the subject.",
    links(Object.keys(TOPICS)),
    ...Object.entries(TOPICS).map(([title, definitions]) => topic(title, definitions.map(functionEntry))),
  ),
  "lookups.md": page(
    "Lookups",
    "Each is used as `lookup('NAME', TERMS..., OPTION=VALUE)`, as `query(...)` or as a `with_NAME` loop.\n[Templates and expressions](templates.md#lookups) has the rules that they share.",
    catalogue(Array.from(LOOKUPS.values(), lookupEntry), "Option"),
  ),
});
