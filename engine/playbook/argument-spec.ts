import { UndefinedError } from "../errors.ts";
import { defineModule, TaskFailure } from "../modules/module.ts";
import type { Schema } from "../schema/schema.ts";
import { inspect } from "../schema/validate.ts";
import type { Scope } from "../scope.ts";
import { isList, parseBoolean, toText, type Value, type ValueMap } from "../values.ts";
import type { Layer } from "../variables/deferred.ts";
import { settle } from "../variables/lazy.ts";
import { fieldsOf, oneOrMany, type Node } from "../yaml/node.ts";
import type { Context, Task } from "./model.ts";
import { brokenRules, RULE_KEYS } from "./option-rules.ts";
import { checkNode } from "./problems.ts";

const SIZE: Schema = {
  type: "string",
  pattern: "^\\s*\\d*\\.?\\d+\\s*([BbKkMmGgTtPpEeZzYy][A-Za-z]*)?\\s*$",
};
const DOCUMENT: Schema = { type: ["string", "array", "object"] };

/** What Ansible can convert to each type. Text can be a map as JSON or as `key=value` words. */
const TYPES: Readonly<Record<string, Schema>> = {
  str: { type: ["string", "array", "object"] },
  path: { type: "string" },
  int: { type: "integer" },
  float: { type: "number" },
  bool: { type: "boolean" },
  list: { type: "array" },
  dict: { type: ["object", "string"], pattern: "^\\s*\\{|=" },
  raw: {},
  bytes: SIZE,
  bits: SIZE,
  json: DOCUMENT,
  jsonarg: DOCUMENT,
};

const OPTION_KEYS: Schema = {
  type: "object",
  properties: {
    type: { enum: Object.keys(TYPES) },
    elements: { enum: Object.keys(TYPES) },
    required: { type: "boolean" },
    choices: { type: "array" },
    options: { type: "object" },
    no_log: { type: "boolean" },
    aliases: { type: "array" },
    ...RULE_KEYS,
    // As in Ansible, these only document the option.
    default: {},
    description: {},
    version_added: {},
    apply_defaults: {},
  },
  additionalProperties: false,
};

const isSet = (option: Node, key: string) => parseBoolean(option.fields?.get(key)?.value ?? false) ?? false;

const aliasesOf = (option: Node) =>
  oneOrMany(option.fields?.get("aliases")).map(({ value }) => toText(value));

function optionSchema(option: Node): Schema {
  if (option.value !== null) checkNode(OPTION_KEYS, option, "An option", "key");
  const fields = fieldsOf(option, "An option");
  const choices = fields.get("choices")?.value;
  const schemaFor = (type: Value | undefined): Schema => ({
    ...TYPES[toText(type ?? "raw")],
    ...(fields.has("options") && optionsSchema(fields.get("options"))),
    ...(isList(choices) && { enum: type === "str" ? choices.map(toText) : choices }),
  });
  const type = fields.get("type")?.value ?? "str";
  const aliases = aliasesOf(option);
  return type === "list"
    ? { type: "array", items: schemaFor(fields.get("elements")?.value), aliases }
    : { ...schemaFor(type), aliases };
}

function optionsSchema(node: Node | undefined): Schema {
  const options = [...fieldsOf(node, "'options'")];
  return {
    type: "object",
    properties: Object.fromEntries(options.map(([name, option]) => [name, optionSchema(option)])),
    required: options.filter(([, option]) => isSet(option, "required")).map(([name]) => name),
    additionalProperties: false,
  };
}

/** A variable that refers to something undefined counts as not given: the role may define that later. */
function givenValue(scope: Scope, name: string): Value | undefined {
  try {
    const value = scope.get(name);
    return value === undefined ? undefined : settle(value);
  } catch (error) {
    if (error instanceof UndefinedError) return undefined;
    throw error;
  }
}

/** The task that checks a role's variables against one entry point of its meta/argument_specs.yml. */
export function validationTask(spec: Node, params: Layer | undefined, context: Context): Task {
  const optionsNode = fieldsOf(spec, "An argument spec").get("options");
  const options = fieldsOf(optionsNode, "'options'");
  const schema = optionsSchema(optionsNode);
  const names = [...new Set([...options.keys(), ...(params?.keys() ?? [])])];
  const module = defineModule({
    name: "validate_argument_spec",
    summary: "Checks a role's variables.",
    args: {},
    plan(_, task) {
      const given: ValueMap = Object.fromEntries(
        names.map((name) => [name, givenValue(task.variables, name)]),
      );
      for (const [name, option] of options) if (isSet(option, "no_log")) task.mask(toText(given[name] ?? ""));
      const subject = `the role '${context.role?.name}'`;
      const { value, violations } = inspect(schema, given, subject, "option");
      const errors = [
        ...violations.map(({ message }) => message),
        ...brokenRules(spec.value, value, subject),
      ];
      if (errors.length === 0) return {};
      const hint = violations.find((violation) => violation.hint)?.hint;
      throw new TaskFailure(errors.join("; "), { argument_errors: errors }, { hint });
    },
  });
  const title = "Check the role's variables";
  return {
    kind: "task",
    name: title,
    title,
    action: module.name,
    position: spec.position,
    context: { ...context, tags: [...context.tags, "always"] },
    module,
    args: [],
  };
}
