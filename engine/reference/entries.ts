// What there is to say about each module, function and lookup, in no particular layout. Text is Markdown.
import { signatureOf, type Definition } from "../functions/definition.ts";
import type { Lookup } from "../lookups/lookup.ts";
import type { Module } from "../modules/module.ts";
import type { Schema } from "../schema/schema.ts";
import { isMap, type Value } from "../values.ts";

export interface Field {
  readonly name: string;
  readonly aliases: readonly string[];
  /** Such as "list of strings", or the choices. */
  readonly type: string;
  readonly required: boolean;
  readonly default: Value | undefined;
  readonly description: string;
}

export interface Entry {
  readonly name: string;
  readonly aliases: readonly string[];
  readonly summary: string;
  /** How a function is written. */
  readonly usage?: string;
  /** Sentences on what sets it apart. */
  readonly notes: readonly string[];
  readonly fields: readonly Field[];
  readonly example?: readonly [source: string, result?: Value];
}

/** A value as it would be typed, as a Markdown code span. */
export const literal = (value: Value): string =>
  code(typeof value === "string" && /^[^\s"]+$/.test(value) ? value : JSON.stringify(value));

export const code = (text: string): string => (text.includes("`") ? `\`\` ${text} \`\`` : `\`${text}\``);

const itemsOf = ({ items }: Schema): Schema | undefined => (isMap(items) ? (items as Schema) : undefined);

function typeOf(schema: Schema): string {
  if (schema.enum) return [...new Set((schema.enum as readonly Value[]).map(literal))].join(", ");
  const items = itemsOf(schema);
  const list = !items ? "list" : items.enum ? `list of ${typeOf(items)}` : `list of ${typeOf(items)}s`;
  const names: Partial<Record<string, string>> = { array: list, object: "map" };
  return [schema.type ?? "any"]
    .flat()
    .map((type) => names[type] ?? type)
    .join(" or ");
}

/** The keys of a map, each followed by the keys inside it as `outer.inner`. */
export function fieldsOf({ properties = {}, required = [] }: Schema, prefix = ""): Field[] {
  return Object.entries(properties as Readonly<Record<string, Schema>>).flatMap(([name, schema]) => [
    {
      name: prefix + name,
      aliases: schema.aliases ?? [],
      type: typeOf(schema),
      required: required.includes(name),
      default: schema.default as Value | undefined,
      description: schema.description ?? "",
    },
    ...fieldsOf(itemsOf(schema) ?? schema, `${prefix}${name}.`),
  ]);
}

export const moduleEntry = ({
  name,
  aliases = [],
  summary,
  schema,
  freeForm,
  oncePerPlay,
}: Module): Entry => ({
  name,
  aliases,
  summary,
  notes: [
    ...(freeForm ? [`Text after \`${name}:\` is its \`${freeForm}\`.`] : []),
    ...(oncePerPlay ? ["It runs once for all the hosts of a batch."] : []),
  ],
  fields: fieldsOf(schema),
});

export const lookupEntry = ({ name, summary, schema, example }: Lookup): Entry => ({
  name,
  aliases: [],
  summary,
  notes: [],
  fields: fieldsOf(schema),
  example: [example],
});

function usageOf(definition: Definition): string {
  const { kind, name, parameters } = definition;
  const [subject, ...others] = parameters;
  const call = signatureOf({ ...definition, parameters: others });
  if (kind === "function") return signatureOf(definition);
  if (kind === "helper") return `{{${[name, ...parameters.map((parameter) => parameter.name)].join(" ")}}}`;
  if (kind === "method") return `${subject?.name}.${call}`;
  return `${subject?.name} ${kind === "test" ? "is" : "|"} ${others.length > 0 ? call : name}`;
}

export const functionEntry = (definition: Definition): Entry => ({
  name: definition.name,
  aliases: definition.aliases ?? [],
  summary: definition.summary,
  usage: usageOf(definition),
  notes: definition.parameters
    .filter(({ type }) => type.startsWith("one of "))
    .map(({ name, type }) => `\`${name}\` is ${type}.`),
  fields: [],
  example: definition.example,
});
