import { at, didYouMean, KeelsonError, type Position } from "../errors.ts";
import { parseKeyValues, splitWords, type Word } from "../key-values.ts";
import { LOOKUPS } from "../lookups/lookups.ts";
import type { Module } from "../modules/module.ts";
import { isMap } from "../values.ts";
import { fieldsOf, mapNode, nodeOf, textOf, type Fields, type Node } from "../yaml/node.ts";
import { shortName, type Catalog } from "./catalog.ts";
import { isWholeMustache } from "./conditions.ts";
import { without } from "./context.ts";
import { TASK_KEYWORDS } from "./keywords.ts";

/** A task's keys, sorted by what they are. */
export interface TaskParts {
  readonly action: string;
  readonly actionPosition: Position;
  /** What follows the action's name. */
  readonly given: Node;
  readonly keywords: Fields;
  readonly withLookup: readonly [name: string, terms: Node] | undefined;
}

const DIRECTIVES = ["include_tasks", "import_tasks", "include_role", "import_role", "meta"];
const ACTION_KEYS = ["action", "local_action"];
const KEYWORDS = Object.keys(TASK_KEYWORDS.properties ?? {});

/** `action: copy dest=x` and `action: {module: copy, dest: x}`: the name, what follows it, and more arguments. */
function unwrapAction(node: Node): [string, Node, Fields?] {
  const named = node.fields?.get("module") ?? node;
  const [, action = "", rest = ""] =
    /^\s*((?:\{\{.*?\}\}|\S)*)\s*(.*)$/s.exec(textOf(named, "The action")) ?? [];
  const words = { ...named, value: rest };
  if (!node.fields) return [action, words];
  const args = new Map([
    ...without(node.fields, "module", "args"),
    ...fieldsOf(node.fields.get("args"), "'args'"),
  ]);
  return rest === "" ? [action, mapNode(args, node.position)] : [action, words, args];
}

export function splitTask(node: Node, catalog: Catalog): TaskParts {
  const keywords = new Map<string, Node>();
  const actions: [string, Node][] = [];
  let withLookup: TaskParts["withLookup"];
  for (const [key, field] of fieldsOf(node, "A task")) {
    const position = field.keyPosition;
    if (KEYWORDS.includes(key)) keywords.set(key, field);
    else if (key.startsWith("with_") && LOOKUPS.has(key.slice(5))) {
      if (withLookup ?? node.fields?.has("loop"))
        throw new KeelsonError("A task can have only one loop", { position });
      withLookup = [key.slice(5), field];
    } else if (catalog.has(key) || [...DIRECTIVES, ...ACTION_KEYS].includes(shortName(key)))
      actions.push([key, field]);
    else {
      const loops = Array.from(LOOKUPS.keys(), (name) => `with_${name}`);
      const module = [...(node.fields?.keys() ?? [])].find((name) => catalog.has(name));
      const isArgument = module && catalog.module(module, node.position).schema.properties?.[key];
      const known = [...KEYWORDS, ...DIRECTIVES, ...loops, ...catalog.names(), "block"];
      const hint = isArgument
        ? `It is an argument: indent it under '${module}'.`
        : didYouMean(shortName(key), known);
      throw new KeelsonError(`There is no module or task keyword '${key}'`, { position, hint });
    }
  }
  const [first, second] = actions;
  if (!first) throw new KeelsonError("This task names no module", { position: node.position });
  if (second) {
    throw new KeelsonError(`This task has two modules, '${first[0]}' and '${second[0]}'`, {
      position: second[1].keyPosition,
      hint: "Start the second task with '- '.",
    });
  }
  const [key, field] = first;
  if (key === "local_action") keywords.set("delegate_to", nodeOf("localhost", field.position));
  const [action, given, more] = ACTION_KEYS.includes(key) ? unwrapAction(field) : first;
  if (more) {
    const args = new Map([...fieldsOf(keywords.get("args"), "'args'"), ...more]);
    keywords.set("args", mapNode(args, field.position));
  }
  return {
    action: shortName(action),
    actionPosition: field.keyPosition ?? node.position,
    given,
    keywords,
    withLookup,
  };
}

export type Signature = Pick<Module, "schema" | "freeForm">;

/** Takes the `key=value` words that are arguments out of a free-form text, and leaves the rest as written. */
function splitFreeForm(text: string, freeForm: string, { properties = {} }: Signature["schema"]) {
  const isArgument = ({ pair, start }: Word) => {
    const schema = pair && Object.hasOwn(properties, pair[0]) ? properties[pair[0]] : undefined;
    return isMap(schema) && schema["type"] !== "array" && (pair?.[0] !== freeForm || start === 0);
  };
  const words = splitWords(text).filter(isArgument);
  const rest = words.reduceRight(
    (left, word) =>
      left.slice(0, word.start).replace(/[ \t]+$/, "") + left.slice(word.start + word.text.length),
    text,
  );
  const args = Object.fromEntries(words.flatMap(({ pair }) => (pair ? [pair] : [])));
  return rest.trim() === "" ? args : { ...args, [freeForm]: words.length > 0 ? rest.trimStart() : rest };
}

/** The arguments as a map, from any of the ways to write them; or else the one template that gives them all. */
export function argumentsOf(given: Node, action: string, { schema, freeForm }: Signature): Node {
  if (given.fields) return given;
  if (given.value === null) return mapNode(new Map(), given.position);
  const text = textOf(given, `The arguments of ${action}`);
  if (freeForm === undefined && isWholeMustache(text) && splitWords(text).every(({ pair }) => !pair))
    return given;
  const args = at(given.position, () =>
    freeForm ? splitFreeForm(text, freeForm, schema) : parseKeyValues(text),
  );
  return mapNode(
    new Map(Object.entries(args).map(([key, value]) => [key, { ...given, value }])),
    given.position,
  );
}
