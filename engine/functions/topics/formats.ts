import jmespath from "jmespath";
import { Document, isCollection, isPair, parseAllDocuments, visit, type ScalarTag } from "yaml";
import { KeelsonError, messageOf } from "../../errors.ts";
import { entriesOf, isList, isMap, OMIT, toText, type Value, type ValueMap } from "../../values.ts";
import { settle } from "../../variables/lazy.ts";
import { parseYaml } from "../../yaml/parse.ts";
import { plainScalar } from "../../yaml/scalars.ts";
import { filter } from "../definition.ts";
import { pad } from "../format.ts";
import { any, flag, integer, list, optional, text } from "../parameters.ts";
import { compare } from "../semantics.ts";
import { join } from "../strings.ts";

const itemsToWrite = (items: readonly Value[]) => items.filter((item) => item !== OMIT);

function entriesToWrite(map: ValueMap, sortKeys: boolean): [string, Value][] {
  const entries = entriesOf(map).filter(([, value]) => value !== OMIT);
  return sortKeys ? entries.sort(([a], [b]) => compare(a, b)) : entries;
}

/** Lays JSON out as Python does, so that a file written by Ansible does not change. */
function writeJson(
  root: Value,
  indent: number | null,
  sortKeys: boolean,
  separators: readonly Value[] | null,
): string {
  const [comma = "", colon = ""] = separators?.map(toText) ?? [indent === null ? ", " : ",", ": "];
  const write = (value: Value, depth: number): string => {
    if (!isList(value) && !isMap(value)) return JSON.stringify(value);
    const parts = isList(value)
      ? itemsToWrite(value).map((item) => write(item, depth + 1))
      : entriesToWrite(value, sortKeys).map(
          ([key, item]) => JSON.stringify(key) + colon + write(item, depth + 1),
        );
    const margin = (level: number) =>
      indent === null || parts.length === 0 ? "" : `\n${pad("", indent * level, "<")}`;
    const inside = margin(depth + 1) + join(parts, comma + margin(depth + 1)) + margin(depth);
    return isList(value) ? `[${inside}]` : `{${inside}}`;
  };
  return write(root, 0);
}

const escapeNonAscii = (json: string): string =>
  json.replace(/[\x7f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** What the `to_json` filter gives by default. */
export const toJson = (value: Value): string => escapeNonAscii(writeJson(value, null, false, null));

const jsonWriter = (name: string, summary: string, result: string, nice: boolean) =>
  filter({
    name,
    aliases: nice ? [] : ["tojson"],
    summary,
    example: [`{'b': 1, 'a': 2} | ${name}`, result],
    parameters: [
      any("value"),
      nice ? integer("indent", 4) : optional(integer("indent")),
      flag("sort_keys", nice),
      flag("ensure_ascii", true),
      optional(list("separators")),
    ],
    run(value, indent, sortKeys, ascii, separators) {
      if (separators && separators.length !== 2) throw new KeelsonError("'separators' must be a pair");
      const json = writeJson(value, indent, sortKeys, separators);
      return ascii ? escapeNonAscii(json) : json;
    },
  });

/** Maps keep their order even where keys look like numbers, which objects do not. */
function inOrder(value: Value, sortKeys: boolean): unknown {
  if (isList(value)) return itemsToWrite(value).map((item) => inOrder(item, sortKeys));
  if (!isMap(value)) return value;
  return new Map(entriesToWrite(value, sortKeys).map(([key, item]) => [key, inOrder(item, sortKeys)]));
}

/** YAML 1.1 reads `1e-7` as text, and `1.0e-7` as a number. */
const EXPONENT: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  test: /^-?\d\.0e[-+]\d+$/,
  identify: (value) => typeof value === "number" && /^-?\de/.test(String(value)),
  resolve: Number,
  stringify: ({ value }) => String(value).replace("e", ".0e"),
};

const yamlWriter = (name: string, summary: string, result: string, nice: boolean) =>
  filter({
    name,
    summary,
    example: [`{'a': [1, 2]} | ${name}`, result],
    parameters: [
      any("value"),
      integer("indent", nice ? 4 : 2),
      optional(integer("width")),
      flag("sort_keys", true),
      any("default_flow_style", nice ? false : null),
      flag("explicit_start", false),
    ],
    run(value, indent, width, sortKeys, flow, explicitStart) {
      if (indent < 2 || indent > 9) throw new KeelsonError("'indent' must be from 2 to 9");
      const document = new Document(inOrder(value, sortKeys), {
        compat: "yaml-1.1",
        customTags: (tags) => [EXPONENT, ...tags],
      });
      visit(document, {
        Collection(_, node) {
          const innermost = () => !node.items.some((item) => isCollection(isPair(item) ? item.value : item));
          node.flow = flow === null ? innermost() : Boolean(flow);
        },
        Scalar(_, node) {
          if (typeof node.value !== "string") return;
          if (plainScalar(node.value) !== node.value || node.value === "=" || node.value === "<<") {
            node.type = "QUOTE_SINGLE";
          }
        },
      });
      return document.toString({
        indent,
        indentSeq: false,
        lineWidth: width ?? 0,
        singleQuote: true,
        flowCollectionPadding: false,
        directives: explicitStart || null,
      });
    },
  });

/** As in YAML files, a whole number that is too long to hold exactly stays text. */
const quoteLongIntegers = (json: string): string =>
  /\d{16}/.test(json)
    ? json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
        /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
      )
    : json;

function readYamlText(text: string): Value {
  try {
    return parseYaml(text, "").value;
  } catch (cause) {
    // The position is one in the text, not in a file of the user's.
    if (!(cause instanceof KeelsonError)) throw cause;
    throw new KeelsonError(`${cause.message} (line ${cause.position?.line ?? 1} of the text)`, { cause });
  }
}

export const parseJson = (text: string): Value => JSON.parse(quoteLongIntegers(text)) as Value;

export const FORMATS = [
  jsonWriter("to_json", "A value as JSON on one line.", '{"b": 1, "a": 2}', false),
  jsonWriter(
    "to_nice_json",
    "A value as indented JSON with sorted keys.",
    '{\n    "a": 2,\n    "b": 1\n}',
    true,
  ),
  yamlWriter(
    "to_yaml",
    "A value as YAML, with its innermost lists and maps on one line.",
    "a: [1, 2]\n",
    false,
  ),
  yamlWriter("to_nice_yaml", "A value as YAML, one item a line.", "a:\n  - 1\n  - 2\n", true),
  filter({
    name: "from_json",
    summary: "The value that a JSON text holds.",
    example: [`'{"a": [1]}' | from_json`, { a: [1] }],
    parameters: [text("text")],
    run(text) {
      try {
        return parseJson(text);
      } catch (cause) {
        throw new KeelsonError(`Invalid JSON: ${messageOf(cause)}`, { cause });
      }
    },
  }),
  filter({
    name: "from_yaml",
    summary: "The value that a YAML text holds; any other value is unchanged.",
    example: ["'a: [1]' | from_yaml", { a: [1] }],
    parameters: [any("text")],
    run: (text) => (typeof text === "string" ? readYamlText(text) : text),
  }),
  filter({
    name: "from_yaml_all",
    summary: "The value of each document in a YAML text.",
    example: [String.raw`'a\n---\nb' | from_yaml_all`, ["a", "b"]],
    parameters: [text("text")],
    run: (text) =>
      parseAllDocuments(text, { schema: "failsafe", uniqueKeys: false }).map(({ range }, index, all) =>
        readYamlText(text.slice(index === 0 ? 0 : range[0], all[index + 1]?.range[0])),
      ),
  }),
  filter({
    name: "pprint",
    summary: "A value laid out for people to read.",
    example: ["{'b': 1, 'a': 2} | pprint", '{\n  "a": 2,\n  "b": 1\n}'],
    parameters: [any("value")],
    run: (value) => writeJson(value, 2, true, null),
  }),
  filter({
    name: "json_query",
    summary: "What a JMESPath query selects from a value.",
    example: ["[{'a': 1}, {'a': 2}] | json_query('[?a > `1`].a')", [2]],
    parameters: [any("value"), text("query")],
    run(value, query) {
      const data = settle(value);
      try {
        // A query can name what objects inherit, which JSON leaves behind.
        return JSON.parse(JSON.stringify(jmespath.search(data, query)) ?? "null") as Value;
      } catch (cause) {
        throw new KeelsonError(`The query '${query}' failed: ${messageOf(cause)}`, { cause });
      }
    },
  }),
];
