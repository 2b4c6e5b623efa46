import { isList, isMap, toText, type Value } from "../../values.ts";
import { filter, test } from "../definition.ts";
import { listOf } from "../missing.ts";
import { any, listWithGaps } from "../parameters.ts";
import { isNumeric } from "../semantics.ts";

const isType = (
  name: string,
  meaning: string,
  sample: string,
  run: (value: Value) => boolean,
  ...aliases: string[]
) =>
  test({
    name,
    aliases,
    summary: `Whether a value is ${meaning}.`,
    example: [`${sample} is ${name}`, true],
    parameters: [any("value")],
    run,
  });

function pythonType(value: Value): string {
  if (typeof value === "number") return Number.isInteger(value) ? "int" : "float";
  if (typeof value === "object") return value === null ? "NoneType" : isList(value) ? "list" : "dict";
  return typeof value === "string" ? "str" : "bool";
}

export const TYPES = [
  filter({
    name: "string",
    summary: "A value as text, with Python's True, False and None.",
    example: ["true | string", "True"],
    parameters: [any("value")],
    run: (value) =>
      value === null ? "None" : value === true ? "True" : value === false ? "False" : toText(value),
  }),
  filter({
    name: "list",
    summary: "A list's items, a map's keys or a text's characters, as a list.",
    example: ["{'a': 1} | list", ["a"]],
    parameters: [listWithGaps("value")],
    run: listOf,
  }),
  filter({
    name: "type_debug",
    summary: "Python's name for a value's type.",
    example: ["{} | type_debug", "dict"],
    parameters: [any("value")],
    run: pythonType,
  }),
  isType("none", "null", "none", (value) => value === null),
  isType("boolean", "true or false", "false", (value) => typeof value === "boolean"),
  isType("true", "the boolean true", "true", (value) => value === true),
  isType("false", "the boolean false", "false", (value) => value === false),
  isType("number", "a number or a boolean", "1.5", isNumeric),
  isType("integer", "a whole number", "2", Number.isInteger),
  isType("float", "a number with a fraction", "1.5", (value) => pythonType(value) === "float"),
  isType("string", "text", "'a'", (value) => typeof value === "string"),
  isType("mapping", "a map", "{}", isMap),
  isType(
    "iterable",
    "a list, a map or text",
    "[]",
    (value) => value !== null && !isNumeric(value),
    "sequence",
  ),
];
