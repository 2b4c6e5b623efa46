// docs/resources.md
import { code, literal } from "../../engine/reference/entries.ts";
import { blocks, links, page, sentences, table } from "../../engine/reference/markdown.ts";
import { PROJECT, VARS_FROM } from "../resources/inputs.ts";
import {
  duration,
  GROUP,
  kubernetesVersion,
  reference,
  statusFields,
  VERSION,
  type Resource,
} from "../resources/schema.ts";
import { schemaOf, type ApiSchema } from "./api-schema.ts";

/** Types that several fields have. Each is described once, and the fields link to it. */
const SHARED: Readonly<Record<string, ApiSchema>> = {
  Reference: reference("Another object. A reference never leaves its namespace."),
  Project: PROJECT,
  VarsSource: VARS_FROM.items,
  Condition: statusFields("").conditions.items,
  Duration: duration("Whole numbers of `d`, `h`, `m` and `s`, such as `1h30m`."),
  Version: kubernetesVersion("A Kubernetes version with its patch number, such as `1.36.4`."),
};

const shapeOf = ({ properties, pattern }: ApiSchema) => JSON.stringify(properties) ?? pattern;
const SHARED_BY_SHAPE = new Map(Object.entries(SHARED).map(([name, schema]) => [shapeOf(schema), name]));
const sharedName = (schema: ApiSchema) => SHARED_BY_SHAPE.get(shapeOf(schema));

function typeOf(schema: ApiSchema): string {
  const shared = sharedName(schema);
  if (shared) return links([shared]);
  if (schema.enum) return schema.enum.map(literal).join(", ");
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (schema.additionalProperties) return `map of ${typeOf(schema.additionalProperties)}`;
  if (schema.type === "object" && !schema.properties) return "variables";
  if (schema["x-kubernetes-int-or-string"]) return "integer or percentage";
  return schema.format ?? schema.type ?? "any";
}

function range(least: number | undefined, most: number | undefined, unit = ""): string {
  if (most !== undefined) return least ? `${least} to ${most}${unit}.` : `At most ${most}${unit}.`;
  return least ? `At least ${least}${unit}.` : "";
}

/** A rule that the description states is not repeated. */
const rulesOf = (schema: ApiSchema): string[] => [
  range(schema.minimum, schema.maximum),
  range(schema.minLength, schema.maxLength, " characters"),
  range(schema.minItems, schema.maxItems, " items"),
  schema.pattern ? `Matches ${code(schema.pattern)}.` : "",
  ...(schema["x-kubernetes-validations"] ?? [])
    .filter(({ message }) => !schema.description?.includes(message))
    .map(({ message }) => `${message.charAt(0).toUpperCase()}${message.slice(1)}.`),
];

/** Without those that a shared type's own section gives. */
function ownRulesOf(schema: ApiSchema): string[] {
  const shared = SHARED[sharedName(schema) ?? ""];
  const given = shared ? rulesOf(shared) : [];
  return rulesOf(schema).filter((rule) => !given.includes(rule));
}

const itemRulesOf = ({ items }: ApiSchema) =>
  (items ? ownRulesOf(items) : []).filter(Boolean).map((rule) => `Each item: ${rule}`);

function rowsInside(schema: ApiSchema, path: string): string[][] {
  if (sharedName(schema)) return [];
  if (schema.items) return rowsInside(schema.items, `${path}[]`);
  if (schema.additionalProperties) return rowsInside(schema.additionalProperties, `${path}.NAME`);
  return rowsOf(schema, `${path}.`);
}

const rowsOf = ({ properties = {}, required = [] }: ApiSchema, prefix = ""): string[][] =>
  Object.entries(properties).flatMap(([name, field]) => [
    [
      code(prefix + name),
      typeOf(field),
      field.default !== undefined ? literal(field.default) : required.includes(name) ? "required" : "",
      field.description ?? "",
      sentences(...ownRulesOf(field), ...itemRulesOf(field)),
    ],
    ...rowsInside(field, prefix + name),
  ]);

const described = (heading: string, schema: ApiSchema) =>
  blocks(
    heading,
    sentences(schema.description ?? "", ...rulesOf(schema)),
    table(["Field", "Type", "Default", "Meaning", "Rules"], rowsOf(schema)),
  );

const kindSection = (resource: Resource) =>
  blocks(
    `## ${resource.kind}`,
    `${resource.description} For kubectl: ${[resource.plural, ...resource.shortNames].map(code).join(", ")}.`,
    ...Object.entries(schemaOf(resource).properties ?? {}).map(([part, schema]) =>
      described(`### ${resource.kind} ${part}`, schema),
    ),
  );

export const resourcesPage = (resources: readonly Resource[]): string =>
  page(
    "Resources",
    `Every kind is namespaced and has \`apiVersion: ${GROUP}/${VERSION}\`. \`kubectl get keelson\` lists them all.\nThe API server enforces the rules. A field of the type "variables" is a map with any keys and values.`,
    links([...resources.map(({ kind }) => kind), "Shared types"]),
    ...resources.map(kindSection),
    "## Shared types",
    ...Object.entries(SHARED).map(([name, schema]) => described(`### ${name}`, schema)),
  );
