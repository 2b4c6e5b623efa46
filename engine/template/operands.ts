// Compiles what stands inside a mustache, onto the same evaluators and functions that expressions use.
import type { Mustache, Operand, Path, SubExpression } from "handlebars/dist/cjs/handlebars/compiler/base.js";
import { didYouMean, KeelsonError } from "../errors.ts";
import { compile, orEmpty } from "../expression/compile.ts";
import { parseExpression } from "../expression/parse.ts";
import { step } from "../functions/access.ts";
import { bind } from "../functions/definition.ts";
import { findFunction } from "../functions/library.ts";
import { MAX_NESTING } from "../functions/limits.ts";
import { missing, variable, type Evaluator } from "../functions/missing.ts";
import { isList } from "../values.ts";
import { Frame, nearestTurn, outward } from "./frame.ts";
import { isExpression } from "./spelling.ts";

const TURN_FIELDS = ["index", "key", "first", "last"] as const;

/** Where in the template a piece of it stands. */
export interface Nesting {
  /** Enclosing `each` and `with` blocks, which is how far `../` can climb. */
  readonly frames: number;
  /** Enclosing blocks and parentheses of every sort. */
  readonly depth: number;
}

export function deeper({ frames, depth }: Nesting, opensFrame = false): Nesting {
  if (depth >= MAX_NESTING) throw new KeelsonError(`The template nests more than ${MAX_NESTING} deep`);
  return { frames: opensFrame ? frames + 1 : frames, depth: depth + 1 };
}

/** Handlebars reads some of Jinja's lists and arithmetic as paths, which would give a wrong value. */
function refuseLookalike({ original, parts, loc }: Path): void {
  const bracketed = loc.end.column - loc.start.column > original.length;
  if (bracketed && parts.join() === original && isExpression(`[${original}]`)) {
    throw new KeelsonError(`Handlebars has no list such as [${original}]`, {
      hint: `Write (expr ${JSON.stringify(`[${original}]`)}).${original && ` For a key, write this.[${original}].`}`,
    });
  }
  if (parts.length > 1 && original.endsWith(parts.join("/")) && !original.startsWith("this/")) {
    throw new KeelsonError(`Separate the keys of '${original}' with dots`);
  }
  if (!bracketed && /^[-$:?]|-$/.test(original)) throw new KeelsonError(`'${original}' is not a name`);
}

/** The value that a path starts from, and how many of its parts that took. */
function pathStart({ original, parts, depth, data }: Path, { frames }: Nesting): [Evaluator, number] {
  const [name, second] = parts;
  if (depth > frames) throw new KeelsonError(`'${original}' climbs out of more blocks than there are`);
  if (data && name === "root" && second !== undefined) {
    return [(scope) => variable(outward(scope, frames), second), 2];
  }
  if (data) {
    const field = TURN_FIELDS.find((each) => each === name);
    if (!field) {
      const hint =
        didYouMean(name ?? "", TURN_FIELDS) ?? "There are @index, @key, @first, @last and @root.name.";
      throw new KeelsonError(`Unknown '${original}'`, { hint });
    }
    const outside = missing(`'${original}' exists only inside {{#each}}`);
    return [(scope) => nearestTurn(outward(scope, depth))?.[field] ?? outside, 1];
  }
  if (depth < frames && (name === undefined || /^(\.\.\/)*(this[./]|\.\/)/.test(original))) {
    return [(scope) => (outward(scope, depth) as Frame).item, 0];
  }
  if (name === undefined) throw new KeelsonError(`'${original}' exists only inside {{#each}} and {{#with}}`);
  return [(scope) => variable(outward(scope, depth), name), 1];
}

function compilePath(path: Path, nesting: Nesting): Evaluator {
  refuseLookalike(path);
  const [start, taken] = pathStart(path, nesting);
  if (taken === path.parts.length) return start;
  const steps = path.parts
    .map((name, index) => ({ name, label: `'${path.parts.slice(0, index).join(".") || "this"}'` }))
    .slice(taken);
  return (scope) => {
    let value = start(scope);
    for (const { name, label } of steps) {
      value = name === "length" && isList(value) ? value.length : step(value, name, label);
    }
    return value;
  };
}

export function compileCall(
  { type, path, params, hash }: Mustache | SubExpression,
  nesting: Nesting,
): Evaluator {
  const name = String(path.original);
  if (name === "expr") {
    const [source, ...others] = params;
    // Only text that stands in the template may be code; a variable's value is data.
    if (source?.type !== "StringLiteral" || others.length > 0 || hash) {
      throw new KeelsonError("'expr' takes one expression, in quotes", {
        hint: 'Write {{expr "count + 1"}}.',
      });
    }
    const tree = parseExpression(String(source.value));
    return compile(type === "MustacheStatement" ? orEmpty(tree) : tree);
  }
  if (["if", "unless", "each", "with"].includes(name)) {
    const hint = `Write {{#${name} ...}}...{{/${name}}}, or choose between two values with 'ternary'.`;
    throw new KeelsonError(`'${name}' is a block`, { hint });
  }
  // For the same reason, a string that arrives where a map was expected must not choose a lookup plugin.
  const kind = name === "lookup" && params[0]?.type === "StringLiteral" ? "function" : "helper";
  return bind(findFunction(kind, name), [
    ...params.map((operand) => ({ evaluate: compileOperand(operand, nesting) })),
    ...(hash?.pairs ?? []).map(({ key, value }) => ({ name: key, evaluate: compileOperand(value, nesting) })),
  ]);
}

export function compileOperand(operand: Operand, nesting: Nesting): Evaluator {
  if (operand.type === "PathExpression") return compilePath(operand, nesting);
  if (operand.type === "SubExpression") return compileCall(operand, deeper(nesting));
  const { value } = operand;
  return value === undefined ? () => missing("The value is undefined") : () => value;
}
