import { KeelsonError } from "./errors.ts";

export interface Word {
  readonly text: string;
  readonly start: number;
  /** Present if the word is `key=value`. */
  readonly pair?: readonly [key: string, value: string];
}

// Quotes and mustaches keep their spaces. An unmatched quote, as in a shell comment, is an ordinary character.
const WORD =
  /(?:\{\{.*?\}\}|"(?:\{\{[^{}]*\}\}|\\.|[^"\\{]|\{(?!\{[^{}]*\}\}))*"|'(?:\{\{[^{}]*\}\}|[^'{]|\{(?!\{[^{}]*\}\}))*'|\\.|\S)+/gs;
const ESCAPES: Readonly<Record<string, string>> = {
  n: "\n",
  t: "\t",
  r: "\r",
  "\\": "\\",
  '"': '"',
  "'": "'",
};

function unquote(value: string): string {
  const bare = /^(["']).*\1$/s.test(value) ? value.slice(1, -1) : value;
  return bare.replace(/\{\{.*?\}\}|\\(.)/gs, (whole, escaped?: string) => ESCAPES[escaped ?? ""] ?? whole);
}

/** Splits Ansible's short form of arguments, such as `dest=/tmp/a content="two words"`. */
export function splitWords(text: string): Word[] {
  return Array.from(text.matchAll(WORD), ({ 0: word, index: start }) => {
    const [, key, value = ""] = /^((?:[\w.-]|\{\{.*?\}\})+)=(.*)$/s.exec(word) ?? [];
    return { text: word, start, pair: key === undefined ? undefined : [key, unquote(value)] };
  });
}

/** Text that consists only of `key=value` words. */
export function parseKeyValues(text: string): Record<string, string> {
  const pairs = splitWords(text).map(({ text: word, pair }) => {
    if (pair) return pair;
    throw new KeelsonError(`Expected key=value, not '${word}'`, {
      hint: "Quote a value that contains spaces.",
    });
  });
  return Object.fromEntries(pairs);
}
