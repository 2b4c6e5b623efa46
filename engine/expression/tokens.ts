import { KeelsonError } from "../errors.ts";
import { MAX_TOKENS } from "../functions/limits.ts";

export interface Token {
  readonly kind: "number" | "name" | "string" | "symbol" | "end";
  /** As written, so a string keeps its quotes and cannot be mistaken for a keyword. */
  readonly text: string;
  readonly start: number;
}

// After a dot, digits are an index: `pair.0.1` holds no decimal number.
const NUMBER = /(?<=\.)\d+|0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+|\d+(?:_\d+)*(?:\.\d+)?(?:[eE][-+]?\d+)?/;
const NAME = /[a-zA-Z_\xc0-\u1fff\u3040-\ud7ff][\w\xc0-\u1fff\u3040-\ud7ff]*/;
const STRING = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/s;
const SYMBOL = /\*\*|\/\/|[=!<>]=|&&|\|\||\S/;
const TOKEN = new RegExp(`(${NUMBER.source})|(${NAME.source})|(${STRING.source})|${SYMBOL.source}`, "gs");

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (const match of source.matchAll(TOKEN)) {
    const kind = match[1] ? "number" : match[2] ? "name" : match[3] ? "string" : "symbol";
    if (tokens.push({ kind, text: match[0], start: match.index }) > MAX_TOKENS) {
      throw new KeelsonError(`An expression can have at most ${MAX_TOKENS} words and symbols`);
    }
  }
  return tokens;
}

const ESCAPES: Partial<Record<string, string>> = {
  n: "\n",
  r: "\r",
  t: "\t",
  f: "\f",
  v: "\v",
  a: "\x07",
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
};

/** Python's escapes, except that `\b` and `\1` to `\9` stay as written, for regular expressions. */
export const stringValue = (token: Token): string =>
  token.text
    .slice(1, -1)
    .replace(/\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-fA-F]{5}|0[0-7]{0,2}|.)/gs, (whole, code: string) => {
      if (code.startsWith("0")) return String.fromCodePoint(parseInt(code, 8));
      return code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? whole);
    });
