// Compiles Handlebars' tree into closures, which is many times cheaper than the JavaScript it would generate.
import type {
  Block,
  Mustache,
  Place,
  Program,
  Statement,
} from "handlebars/dist/cjs/handlebars/compiler/base.js";
import { didYouMean, KeelsonError, type Position } from "../errors.ts";
import { limitCharacters } from "../functions/limits.ts";
import { present } from "../functions/missing.ts";
import { keysOf, truthy } from "../functions/semantics.ts";
import type { Scope } from "../scope.ts";
import { isList, isMap, kindOf, OMIT, own, toText, type Value } from "../values.ts";
import { Frame } from "./frame.ts";
import { compileCall, compileOperand, deeper, type Nesting } from "./operands.ts";
import { locate, Misplaced } from "./position.ts";
import { refuseJinjaTag } from "./spelling.ts";

/** Compiled code is shared by every use of the same text, so each use brings its own origin. */
export type Piece<Result> = (scope: Scope, origin: Position | undefined) => Result;

const BLOCKS = ["if", "unless", "each", "with", "raw"];

const located =
  <Result>(place: Place, piece: Piece<Result>): Piece<Result> =>
  (scope, origin) => {
    try {
      return piece(scope, origin);
    } catch (error) {
      if (error instanceof KeelsonError) error.position ??= locate(origin, place);
      throw error;
    }
  };

function compiling<Result>(place: Place, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof KeelsonError ? new Misplaced(error, place) : error;
  }
}

export const textOf = (value: Value): string => (value === OMIT ? "" : toText(value));

export function compileMustache(mustache: Mustache, nesting: Nesting): Piece<Value> {
  const { start } = mustache.loc;
  const evaluate = compiling(start, () =>
    mustache.params.length > 0 || mustache.hash
      ? compileCall(mustache, nesting)
      : compileOperand(mustache.path, nesting),
  );
  return located(start, (scope) => present(evaluate(scope)));
}

function framesOf(subject: Value, scope: Scope, names: readonly string[] | undefined): Frame[] {
  if (subject === null) return [];
  if (!isList(subject) && !isMap(subject)) {
    throw new KeelsonError(`{{#each}} needs a list or a map, not ${kindOf(subject)}`);
  }
  const entries: (readonly [string | number, Value])[] = isList(subject)
    ? subject.map((item, index) => [index, item])
    : keysOf(subject).map((key) => [key, own(subject, key) ?? null]);
  return entries.map(
    ([key, item], index) =>
      new Frame(scope, item, names, { key, index, first: index === 0, last: index === entries.length - 1 }),
  );
}

function compileBlock(block: Block, nesting: Nesting): Piece<string> {
  const name = String(block.path.original);
  const names = block.program?.blockParams;
  const [operand, ...others] = block.params;
  if (!BLOCKS.includes(name)) {
    const hint =
      didYouMean(name, BLOCKS) ?? "The blocks are if, unless, each and with, as in {{#if (eq a b)}}.";
    throw new KeelsonError(`Unknown block '${name}'`, { hint });
  }
  if (block.inverse && "blockParams" in block.inverse) {
    throw new KeelsonError("Inverted blocks are not supported", { hint: "Write {{#unless value}}." });
  }
  if (name === "raw") return compileRaw(block);
  if (!operand || others.length > 0 || block.hash) {
    const hint = `Put a call in parentheses, as in {{#${name} (helper a b)}}.`;
    throw new KeelsonError(`{{#${name}}} takes exactly one value`, { hint });
  }
  if (names && names.length > (name === "each" ? 2 : name === "with" ? 1 : 0)) {
    throw new KeelsonError(`{{#${name}}} has too many names after 'as'`);
  }
  const subject = compileOperand(operand, nesting);
  const body = compileProgram(block.program, deeper(nesting, name === "each" || name === "with"));
  const otherwise = compileProgram(block.inverse, deeper(nesting));
  return (scope, origin) => {
    const value = present(subject(scope));
    if (name === "each") {
      const frames = framesOf(value, scope, names);
      if (frames.length === 0) return otherwise(scope, origin);
      let text = "";
      for (const frame of frames) limitCharacters((text += body(frame, origin)).length);
      return text;
    }
    if (truthy(value) === (name === "unless")) return otherwise(scope, origin);
    return body(name === "with" ? new Frame(scope, value, names) : scope, origin);
  };
}

function compileRaw({ program, params, inverse }: Block): Piece<string> {
  const texts = (program?.body ?? []).map((part) => (part.type === "ContentStatement" ? part.value : null));
  if (texts.includes(null) || params.length > 0 || inverse) {
    throw new KeelsonError("A raw block takes four braces", { hint: "Write {{{{raw}}}}...{{{{/raw}}}}." });
  }
  const text = texts.join("");
  return () => text;
}

function compileStatement(statement: Statement, nesting: Nesting): string | Piece<Value> {
  const { start } = statement.loc;
  switch (statement.type) {
    case "ContentStatement":
      refuseJinjaTag(statement.original, start);
      return statement.value;
    case "CommentStatement":
      return "";
    case "MustacheStatement":
      return compileMustache(statement, nesting);
    case "BlockStatement":
      return located(
        start,
        compiling(start, () => compileBlock(statement, nesting)),
      );
    default: {
      const hint = 'Include another file with {{lookup "template" "name"}}.';
      throw new Misplaced(new KeelsonError("Partials and decorators are not supported", { hint }), start);
    }
  }
}

export function compileProgram(program: Program | undefined, nesting: Nesting): Piece<string> {
  const pieces = (program?.body ?? []).map((statement) => compileStatement(statement, nesting));
  return (scope, origin) => {
    let text = "";
    for (const piece of pieces) text += typeof piece === "string" ? piece : textOf(piece(scope, origin));
    limitCharacters(text.length);
    return text;
  };
}
