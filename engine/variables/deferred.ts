import { at, KeelsonError, type Position } from "../errors.ts";
import type { Scope } from "../scope.ts";
import { compileTemplate, isTemplate } from "../template/template.ts";
import { toText, type Value } from "../values.ts";
import { fieldsOf, itemsOf, type Node } from "../yaml/node.ts";
import { lazyMap, settle } from "./lazy.ts";

/**
 * A value that holds templates. Only loading the user's files makes one, and a plain string is never rendered,
 * which is why data cannot become a template however it travels.
 */
export class Deferred {
  readonly position: Position;
  readonly resolve: (scope: Scope) => Value;

  constructor(position: Position, resolve: (scope: Scope) => Value) {
    this.position = position;
    this.resolve = resolve;
  }
}

export type Source = Value | Deferred;

/** One level of variable precedence. A Map is one. */
export interface Layer {
  get(name: string): Source | undefined;
  keys(): Iterable<string>;
}

export const resolve = (source: Source, scope: Scope): Value =>
  source instanceof Deferred ? source.resolve(scope) : source;

/** The value with nothing left lazy, fit to keep or to pass to a module. */
export const evaluate = (source: Source, scope: Scope): Value =>
  source instanceof Deferred ? settle(source.resolve(scope)) : source;

export const isTemplateNode = (node: Node): boolean =>
  typeof node.value === "string" && !node.literal && isTemplate(node.value);

const MAX_NESTING = 64;
let nesting = 0;

/** Runs one step of resolving a template. Variables that refer to each other end here. */
export function nested<Result>(subject: string, work: () => Result): Result {
  if (nesting >= MAX_NESTING) {
    const hint = `Variables and templates may refer to each other at most ${MAX_NESTING} deep.`;
    throw new KeelsonError(`${subject} is defined in terms of itself`, { hint });
  }
  nesting += 1;
  try {
    return work();
  } finally {
    nesting -= 1;
  }
}

function deferText(text: string, position: Position): Deferred {
  const template = at(position, () => compileTemplate(text, position));
  const subject = `'${text}'`;
  return new Deferred(position, (scope) =>
    at(position, () => nested(subject, () => template.evaluate(scope))),
  );
}

function deferList(node: Node, nodes: readonly Node[]): Source {
  const items = nodes.map(defer);
  if (!items.some((item) => item instanceof Deferred)) return node.value;
  return new Deferred(node.position, (scope) => items.map((item) => resolve(item, scope)));
}

function deferMap(node: Node, fields: ReadonlyMap<string, Node>): Source {
  const entries = Array.from(fields, ([key, field]): [Source, Source] => [
    !node.literal && isTemplate(key) ? deferText(key, field.keyPosition ?? node.position) : key,
    defer(field),
  ]);
  if (!entries.flat().some((part) => part instanceof Deferred)) return node.value;
  return new Deferred(node.position, (scope) => {
    const sources = new Map(entries.map(([key, source]) => [toText(resolve(key, scope)), source]));
    return lazyMap(sources, (source) => resolve(source, scope));
  });
}

/** Parses the templates in a node. Parts that hold none are shared as they are. */
export function defer(node: Node): Source {
  if (node.items) return deferList(node, node.items);
  if (node.fields) return deferMap(node, node.fields);
  return isTemplateNode(node) ? deferText(toText(node.value), node.position) : node.value;
}

/** The variables that a map, or a list of maps, defines. */
export function layerOf(node: Node | undefined, subject: string): Map<string, Source> {
  const maps = node?.items ? itemsOf(node, subject) : [node];
  return new Map(
    maps.flatMap((map) => Array.from(fieldsOf(map, subject), ([name, field]) => [name, defer(field)])),
  );
}
