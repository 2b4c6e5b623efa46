import { KeelsonError } from "../../errors.ts";
import { quote, Script } from "../../transport/script.ts";

const BLANKS = /(?:[ \t\r\n]|\\\n)*/y;
const PIECE = /([^ \t\r\n'"\\]+)|'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\\n|\\([^])/y;

function matchAt(pattern: RegExp, text: string, index: number) {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/**
 * The words of `text` by the rules of Python's shlex, each with the index of its end. As in a shell, a
 * backslash before a line break joins the lines. The shlex package would also rewrite `$'...'` and `$"..."`.
 */
export function* wordsOf(text: string): Generator<{ word: string; end: number }, undefined> {
  const skipBlanks = (index: number) => index + (matchAt(BLANKS, text, index)?.[0].length ?? 0);
  for (let end = skipBlanks(0); end < text.length; end = skipBlanks(end)) {
    let word = "";
    for (let piece; (piece = matchAt(PIECE, text, end)); end += piece[0].length) {
      const [, plain, single, double, escaped] = piece;
      word += plain ?? single ?? double?.replaceAll(/\\(["\\])/g, "$1") ?? escaped ?? "";
    }
    if (text[end] === "\\") throw new KeelsonError("The command ends in a backslash that escapes nothing");
    if (text[end] === "'" || text[end] === '"') {
      throw new KeelsonError(`The command's ${text[end]} at character ${end + 1} is never closed`);
    }
    yield { word, end };
  }
}

export const splitWords = (text: string): string[] => Array.from(wordsOf(text), ({ word }) => word);

/** Shell source for `text` in which only a leading `~` or `~user`, and what `quoteRest` spares, expands. */
export function withHome(text: string, quoteRest: (rest: string) => string = quote): Script {
  const home = /^~(?:[a-z_][\w.-]*)?(?:\/|$)/i.exec(text)?.[0] ?? "";
  return Script.raw(home !== "" && home === text ? home : home + quoteRest(text.slice(home.length)));
}

/** A shell pattern in which only `*`, `?`, `[...]` and a leading `~` are special. */
export const globPattern = (pattern: string): Script =>
  withHome(pattern, (rest) => rest.replaceAll(/[^*?[\]!-]+/g, quote));
