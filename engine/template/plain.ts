import type { Program, Statement } from "handlebars/dist/cjs/handlebars/compiler/base.js";
import { placeAt, within } from "./position.ts";

const PLAIN_MUSTACHE = /(\{\{ *[a-zA-Z_]\w*(?:\.[a-zA-Z_]\w*)* *\}\})/;
const KEYWORD = /\b(?:else|this|true|false|null|undefined)\b/;
/** Text that could join the braces beside it, or that Handlebars treats specially. */
const UNPLAIN_TEXT = /\{\{|^\}|[{\\]$|\r(?!\n)|\0/;

/**
 * The tree that Handlebars would give, if the source is only text and dotted names. Most of a playbook's
 * strings are, and this is several times quicker than its parser.
 */
export function parsePlain(source: string): Program | undefined {
  const body: Statement[] = [];
  let start = { line: 1, column: 0 };
  for (const [index, piece] of source.split(PLAIN_MUSTACHE).entries()) {
    if (piece === "") continue;
    const isText = index % 2 === 0;
    if ((isText ? UNPLAIN_TEXT : KEYWORD).test(piece)) return undefined;
    const loc = { start, end: within(start, placeAt(piece, piece.length)) };
    if (isText) body.push({ type: "ContentStatement", value: piece, original: piece, loc });
    else {
      const original = piece.slice(2, -2).trim();
      const parts = original.split(".");
      const path = {
        type: "PathExpression",
        data: false,
        depth: 0,
        parts,
        original,
        loc: { start, end: start },
      } as const;
      body.push({ type: "MustacheStatement", path, params: [], strip: {}, loc });
    }
    start = loc.end;
  }
  return { body };
}
