import type { ARITHMETIC, COMPARISONS } from "../functions/operators.ts";

export type Operator = keyof typeof ARITHMETIC;
export type Comparison = keyof typeof COMPARISONS;

export interface CallArgument {
  readonly name?: string;
  readonly value: Syntax;
}

/** The tree of an expression. The subject of a filter, test or method is the first of its arguments. */
export type Syntax =
  | { kind: "literal"; value: null | boolean | number | string }
  | { kind: "variable"; name: string }
  | { kind: "list"; items: Syntax[] }
  | { kind: "map"; entries: [Syntax, Syntax][] }
  | { kind: "member"; target: Syntax; key: Syntax; label: string }
  | { kind: "slice"; target: Syntax; start: Syntax; stop: Syntax; stride: Syntax }
  | { kind: "call"; style: "filter" | "test" | "function" | "method"; name: string; args: CallArgument[] }
  | { kind: "not"; operand: Syntax }
  | { kind: "and" | "or"; left: Syntax; right: Syntax }
  | { kind: "arithmetic"; operator: Operator; left: Syntax; right: Syntax }
  | { kind: "compare"; first: Syntax; links: [Comparison, Syntax][] }
  | { kind: "if"; condition: Syntax; whenTrue: Syntax; whenFalse: Syntax | undefined };
