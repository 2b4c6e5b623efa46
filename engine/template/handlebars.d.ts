// Handlebars' parser alone loads in a third of the time of the whole package, whose compiler we do not use.
declare module "handlebars/dist/cjs/handlebars/compiler/base.js" {
  export interface Place {
    /** From 1. */
    readonly line: number;
    /** From 0. */
    readonly column: number;
  }

  interface Located {
    readonly loc: { readonly start: Place; readonly end: Place };
  }

  export interface Path extends Located {
    readonly type: "PathExpression";
    /** Starts with `@`. */
    readonly data: boolean;
    /** How many `../` it starts with. */
    readonly depth: number;
    readonly parts: readonly string[];
    /** As written, less any square brackets. */
    readonly original: string;
  }

  export interface Literal extends Located {
    readonly type: `${"String" | "Number" | "Boolean" | "Null" | "Undefined"}Literal`;
    readonly value?: string | number | boolean | null;
    readonly original?: string | number | boolean | null;
  }

  export interface Call extends Located {
    readonly path: Path | Literal;
    readonly params: readonly Operand[];
    readonly hash?: { readonly pairs: readonly { readonly key: string; readonly value: Operand }[] };
  }

  export interface SubExpression extends Call {
    readonly type: "SubExpression";
  }

  export type Operand = Path | Literal | SubExpression;

  /** Whether a tag has a `~` at its start and at its end. */
  export interface Strip {
    readonly open?: boolean;
    readonly close?: boolean;
  }

  export interface Mustache extends Call {
    readonly type: "MustacheStatement";
    readonly strip: Strip;
  }

  export interface Block extends Call {
    readonly type: "BlockStatement";
    readonly program?: Program;
    readonly inverse?: Program;
    readonly openStrip: Strip;
    readonly inverseStrip?: Strip;
    readonly closeStrip?: Strip;
  }

  export interface Content extends Located {
    readonly type: "ContentStatement";
    /** After whitespace control. */
    value: string;
    readonly original: string;
  }

  interface Other extends Located {
    readonly strip?: Strip;
    readonly type: "CommentStatement" | `Partial${"" | "Block"}Statement` | `Decorator${"" | "Block"}`;
  }

  export type Statement = Mustache | Block | Content | Other;

  export interface Program {
    readonly body: readonly Statement[];
    /** The key exists, even without names, on just the program that follows an opening tag. */
    readonly blockParams?: readonly string[];
    /** Holds just the block of an `{{else if}}`. */
    readonly chained?: boolean;
  }

  export function parseWithoutProcessing(source: string): Program;

  /** After a syntax error, the lexer is left where it stopped. */
  export const parser: { readonly lexer: { readonly matched: string; readonly match: string } };
}
