import { at, didYouMean, KeelsonError, type Position } from "../errors.ts";
import type { Value } from "../values.ts";
import { defer, type Source } from "../variables/deferred.ts";
import { nodeOf } from "../yaml/node.ts";
import { parseYaml } from "../yaml/parse.ts";
import { addHosts } from "./host-range.ts";
import type { Inventory } from "./inventory.ts";

const HEADER = /^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:[#;].*)?$/;
const QUOTED = /"((?:\\.|[^"\\])*)"|'([^']*)'/g;
const NUMBER = /^([-+]?(0|[1-9]\d{0,14}|\d+\.\d+)|0x[\da-f]{1,12}|0o[0-7]{1,16})$/i;
const PYTHON_WORDS = new Map<string, Value>([
  ["True", true],
  ["False", false],
  ["None", null],
]);

/** Ansible reads a value as a Python literal where it can, so `yes` and `0644` stay text, and `80,443` is a list. */
function literal(text: string): Value | undefined {
  if (NUMBER.test(text)) return Number(text);
  const [, double, single] = /^(?:"([^"]*)"|'([^']*)')$/.exec(text) ?? [];
  const word = double ?? single ?? PYTHON_WORDS.get(text);
  if (word !== undefined) return word;
  const skeleton = text.replace(QUOTED, "0");
  const atoms = skeleton.match(/[^\s,:[\]{}]+/g) ?? [];
  if (!atoms.every((atom) => NUMBER.test(atom) || PYTHON_WORDS.has(atom))) return undefined;
  // YAML would read the address `[::1]` as a list.
  if (skeleton.includes(":") && !skeleton.includes("{")) return undefined;
  const isBracketed = /^[[{]/.test(text);
  if (!isBracketed && !/^[^:]+,[^:]*$/.test(skeleton)) return undefined;
  const yaml = text.replace(/"(?:\\.|[^"\\])*"|'[^']*'|None/g, (part) => (part === "None" ? "null" : part));
  try {
    return parseYaml(isBracketed ? yaml : `[${yaml}]`, "").value;
  } catch {
    return undefined;
  }
}

/** As in Ansible, a comment can follow a literal, but is part of any other text. */
function valueOf(text: string): Value {
  const uncommented = text.replace(/("[^"]*"|'[^']*')|\s+#.*/g, "$1");
  const value = literal(uncommented);
  return value === undefined ? text : value;
}

/** A host line's words, split as a shell would, up to any comment. */
function hostWords(line: string): string[] {
  const words: string[] = [];
  for (const [word] of line.matchAll(/(?:"(?:\\.|[^"\\])*"|'[^']*'|\{\{.*?\}\}|\S)+/g)) {
    if (/^[#;]/.test(word)) break;
    if (/["']/.test(word.replace(QUOTED, ""))) throw new KeelsonError("A quote is not closed");
    words.push(
      word.replace(QUOTED, (_, double?: string, single?: string) => single ?? unescape(double ?? "")),
    );
  }
  return words;
}

const unescape = (text: string) => text.replace(/\\(["\\])/g, "$1");

/** Errors do not repeat the text, which may be part of a password. */
function variable(assignment: string, position: Position): [string, Source] {
  const [, key, value = ""] = /^([^=\s]+)\s*=\s*(.*)$/.exec(assignment) ?? [];
  if (key === undefined) {
    throw new KeelsonError("Expected key=value", {
      hint: "Quote a value that contains spaces.",
    });
  }
  return [key, defer(nodeOf(valueOf(value), position))];
}

/** Adds the groups of an INI inventory. `origin` holds the variables that say where its hosts came from. */
export function addIniInventory(
  inventory: Inventory,
  text: string,
  file: string,
  origin: readonly [string, Source][],
) {
  const declared = new Set(inventory.allGroupNames());
  const mentioned = new Map<string, Position>();
  let [group, kind] = ["ungrouped", "hosts"];

  function readHeader(header: RegExpExecArray, position: Position): void {
    [, group = "", kind = "hosts"] = header;
    if (!["hosts", "vars", "children"].includes(kind)) {
      throw new KeelsonError(`Unknown section [${group}:${kind}]`, { hint: "Use ':vars' or ':children'." });
    }
    if (kind === "vars") mentioned.set(group, position);
    else declared.add(group);
    inventory.addGroup(group);
  }

  function readLine(line: string, position: Position): void {
    const header = HEADER.exec(line);
    if (header) return readHeader(header, position);
    if (kind === "vars") return inventory.addGroup(group, [variable(line, position)]);
    const [name = "", ...assignments] = hostWords(line);
    if (kind === "hosts") {
      return addHosts(inventory, name, group, [
        ...origin,
        ...assignments.map((word) => variable(word, position)),
      ]);
    }
    if (assignments.length > 0) throw new KeelsonError(`Expected one group's name, not '${line}'`);
    mentioned.set(name, position);
    inventory.addChild(group, name);
  }

  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const position = { file, line: index + 1, column: 1 };
    if (!/^\s*([#;]|$)/.test(line)) at(position, () => readLine(line.trim(), position));
  }
  for (const [name, position] of mentioned) {
    const hint = didYouMean(name, declared) ?? `Add a section [${name}].`;
    if (!declared.has(name)) throw new KeelsonError(`There is no group '${name}'`, { position, hint });
  }
}
