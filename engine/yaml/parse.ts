import * as yaml from "yaml";
import { KeelsonError, type Position } from "../errors.ts";
import type { Value } from "../values.ts";
import { listNode, mapNode, oneOrMany, type Node } from "./node.ts";
import { readText } from "./read.ts";
import { plainScalar } from "./scalars.ts";

/** Counted with aliases expanded, so that a small file cannot stand for an enormous value. */
const MAX_VALUES = 5_000_000;
const MAX_DEPTH = 200;
const CORE_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/;
const QUOTE_HINT = `A value that starts with {{ needs quotes around it: "{{ name }}".`;

const SYNTAX_HINTS: Partial<Record<yaml.ErrorCode, string>> = {
  TAB_AS_INDENT: "Indent with spaces.",
  BLOCK_AS_IMPLICIT_KEY: "Check the indentation, and quote any value that contains ': '.",
  MULTIPLE_DOCS: "Remove the second '---'.",
};

const vaultUnsupported = (position: Position) =>
  new KeelsonError("Ansible Vault is not supported", {
    position,
    hint: "Decrypt the value with ansible-vault, and pass it with -e @FILE.",
  });

/** Turns the library's syntax tree into Nodes. Its own conversion loses positions and is not Ansible's dialect. */
class Builder {
  readonly #anchors = new Map<string, { node: Node; size: number }>();
  readonly #locate: (offset: number) => Position;
  readonly #scalar: (text: string) => Value;
  #size = 0;

  constructor(locate: (offset: number) => Position, scalar: (text: string) => Value) {
    this.#locate = locate;
    this.#scalar = scalar;
  }

  build(source: yaml.ParsedNode, depth: number): Node {
    const position = this.#locate(source.range[0]);
    if (depth > MAX_DEPTH) throw new KeelsonError(`Values nest more than ${MAX_DEPTH} deep`, { position });
    if (yaml.isAlias(source)) return this.#alias(source.source, position);
    const sizeBefore = this.#size++;
    let node: Node;
    if (yaml.isMap(source)) node = this.#map(source, position, depth);
    else if (yaml.isSeq(source)) {
      node = listNode(
        source.items.map((item) => this.build(item, depth + 1)),
        position,
      );
    } else {
      const text = String(source.value);
      const typed = source.tag
        ? CORE_TAG.test(source.tag) && !source.tag.endsWith(":str")
        : source.type === "PLAIN";
      // A block scalar's text starts on the line after its | or >.
      const start = source.type?.startsWith("BLOCK")
        ? { ...position, line: position.line + 1, column: 1 }
        : position;
      node = { value: typed ? this.#scalar(text) : text, position: start };
    }
    if (source.tag === "!vault") throw vaultUnsupported(position);
    if (source.tag === "!unsafe") node = literally(node);
    else if (source.tag && !CORE_TAG.test(source.tag)) {
      const hint = "Quote a value that starts with '!'. The only tag beyond YAML's own is !unsafe.";
      throw new KeelsonError(`Unknown YAML tag '${source.tag}'`, { position, hint });
    }
    if (source.anchor) this.#anchors.set(source.anchor, { node, size: this.#size - sizeBefore });
    return node;
  }

  #alias(name: string, position: Position): Node {
    const anchored = this.#anchors.get(name);
    if (!anchored) {
      const hint = "Define the anchor earlier in the file, or quote a value that starts with '*'.";
      throw new KeelsonError(`Unknown alias '*${name}'`, { position, hint });
    }
    this.#size += anchored.size;
    if (this.#size > MAX_VALUES) {
      throw new KeelsonError(`Aliases expand to more than ${MAX_VALUES} values`, { position });
    }
    return anchored.node;
  }

  #map(source: yaml.YAMLMap.Parsed, position: Position, depth: number): Node {
    const merged = new Map<string, Node>();
    const fields = new Map<string, Node>();
    for (const { key, value } of source.items) {
      const keyPosition = this.#locate(key.range[0]);
      if (!yaml.isScalar(key)) {
        throw new KeelsonError("A key must be plain text", { position: keyPosition, hint: QUOTE_HINT });
      }
      const name = String(key.value);
      const field = value ? this.build(value, depth + 1) : { value: null, position: keyPosition };
      const earlier = fields.get(name)?.keyPosition;
      if (earlier) {
        const hint = `It is also on line ${earlier.line}. Keep one of them.`;
        throw new KeelsonError(`The key '${name}' appears twice`, { position: keyPosition, hint });
      }
      if (name !== "<<" || key.type !== "PLAIN") {
        fields.set(name, { ...field, keyPosition });
        continue;
      }
      for (const base of oneOrMany(field)) {
        if (!base.fields) throw new KeelsonError("'<<' can merge only maps", { position: keyPosition });
        for (const [inherited, node] of base.fields) if (!merged.has(inherited)) merged.set(inherited, node);
      }
    }
    return mapNode(merged.size > 0 ? new Map([...merged, ...fields]) : fields, position);
  }
}

const literally = (node: Node): Node => ({
  ...node,
  literal: true,
  items: node.items?.map(literally),
  fields: node.fields && new Map(Array.from(node.fields, ([key, field]) => [key, literally(field)])),
});

const jsonScalar = (text: string): Value =>
  /^-?\d+(\.\d+)?e[-+]?\d+$/i.test(text) ? Number(text) : plainScalar(text);

/** Parses YAML or JSON as Ansible reads it. `file` names the text in errors. */
export function parseYaml(text: string, file: string): Node {
  if (text.startsWith("$ANSIBLE_VAULT;")) throw vaultUnsupported({ file, line: 1, column: 1 });
  const lineCounter = new yaml.LineCounter();
  // The library's check for duplicate keys is quadratic, so the builder does it.
  const options = { schema: "failsafe", uniqueKeys: false, prettyErrors: false, lineCounter };
  const { contents, errors } = yaml.parseDocument(text, options);
  const locate = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: line || 1, column: col || 1 };
  };
  const [error] = errors;
  if (error) {
    const position = locate(error.pos[0]);
    const line = text.split("\n", position.line).at(-1) ?? "";
    const hint = /(:|^\s*-)\s+\{\{/.test(line)
      ? QUOTE_HINT
      : line.includes("\u00a0")
        ? "The line has a no-break space (U+00A0) where a space may belong."
        : SYNTAX_HINTS[error.code];
    const message = error.code === "MULTIPLE_DOCS" ? "A file may hold only one document" : error.message;
    throw new KeelsonError(`Invalid YAML: ${message}`, { position, hint });
  }
  if (!contents) return { value: null, position: locate(0) };
  return new Builder(locate, file.endsWith(".json") ? jsonScalar : plainScalar).build(contents, 0);
}

export const readYaml = (path: string): Node => parseYaml(readText(path), path);
