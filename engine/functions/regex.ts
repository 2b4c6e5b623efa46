// Python's regular expressions and replacement strings, on JavaScript's engine.
import { KeelsonError, messageOf } from "../errors.ts";
import { cached, limitCharacters } from "./limits.ts";

const WORD = String.raw`\p{L}\p{N}_`;
const CONTROLS: Partial<Record<string, string>> = { a: "\x07", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const ESCAPE = String.raw`\\(?:x\p{AHex}{2}|u\p{AHex}{4}|U\p{AHex}{8}|0[0-7]{0,2}|[0-3][0-7]{2}|\d\d?|.)`;
const SET_TOKEN = new RegExp(`(${ESCAPE}|.)(?:-(${ESCAPE}|.))?`, "gsu");
const TOKEN = new RegExp(
  String.raw`${ESCAPE}|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?(?:#[^)]*\)|P=\w+\)|P<\w+>|<?[=!]|[-a-zA-Z]*:|.)` +
    String.raw`|(?:[*+?]|\{(?:\d+|\d*,\d*)\})[?+]?|.`,
  "gsu",
);
const VERBOSE_TOKEN = new RegExp(`#[^\\n]*|${TOKEN.source}`, TOKEN.flags);

const literal = (character: string): string =>
  /^\w$/.test(character) ? character : `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** A character, or an escape that means the same inside a set as outside. */
function atom(token: string, flags: string): string {
  if (!token.startsWith("\\")) return literal(token);
  const name = token.slice(1);
  if (/^[xuU]./.test(name)) return `\\u{${name.slice(1)}}`;
  if (/^[0-7]+$/.test(name)) return literal(String.fromCodePoint(parseInt(name, 8)));
  if (/^[sS]$/.test(name) || (flags.includes("a") && /^[dDwW]$/.test(name))) return token;
  if (/^[dD]$/.test(name)) return name === "d" ? "\\p{Nd}" : "\\P{Nd}";
  if (name === "w") return WORD;
  const character = name === "b" ? "\b" : CONTROLS[name];
  if (character === undefined && /^[a-z\d]*$/i.test(name)) throw new Error(`bad escape ${token}`);
  return literal(character ?? name);
}

function characterSet(token: string, flags: string): string {
  const negated = token.startsWith("[^");
  const body = token.slice(negated ? 2 : 1, -1);
  if (body === "") throw new Error("unterminated character set");
  let nonWord = false;
  const members = body.replace(SET_TOKEN, (_, from: string, to: string | undefined) => {
    if (to !== undefined) return `${atom(from, flags)}-${atom(to, flags)}`;
    if (from !== "\\W" || flags.includes("a")) return atom(from, flags);
    nonWord = true;
    return "";
  });
  // A set cannot hold the complement of several Unicode properties.
  if (nonWord) return negated ? `(?:(?![${members}])[${WORD}])` : `(?:[${members}]|[^${WORD}])`;
  return `[${negated ? "^" : ""}${members}]`;
}

function escape(token: string, flags: string): string {
  const word = flags.includes("a") ? "\\w" : `[${WORD}]`;
  if (token === "\\A") return "^";
  if (token === "\\Z" || token === "\\z") return "$";
  if (token === "\\b") return `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
  if (token === "\\B") return `(?:(?<=${word})(?=${word})|(?<!${word})(?!${word}))`;
  return /^\\[1-9]\d?$/.test(token) ? `(?:${token})` : characterSet(`[${token}]`, flags);
}

function translateToken(token: string, flags: string): string {
  if (token.startsWith("\\")) return escape(token, flags);
  if (token === "[") throw new Error("unterminated character set");
  if (token.startsWith("[")) return characterSet(token, flags);
  if (token.startsWith("(?#")) return "";
  if (token.startsWith("(?P=")) return `\\k<${token.slice(4, -1)}>`;
  if (token.startsWith("(?P<")) return token.replace("P", "");
  if (/^\(\?(?!:|<?[=!])|.\+$/.test(token)) throw new Error(`'${token}' is not supported`);
  if (/^\{./.test(token)) return token.replace("{,", "{0,");
  // For Python only \n ends a line, and $ also matches before the last one.
  if (token === ".") return flags.includes("s") ? "[^]" : "[^\\n]";
  if (token === "^") return flags.includes("m") ? "(?<=^|\\n)" : "^";
  if (token === "$") return flags.includes("m") ? "(?=\\n|$)" : "(?=\\n?$)";
  return /^[(|)*+?]/.test(token) ? token : literal(token);
}

function translate(pattern: string, givenFlags: string): RegExp {
  const [inline = ""] = /^(?:\(\?[aimsux]+\))*/.exec(pattern) ?? [];
  const flags = givenFlags + inline;
  const verbose = flags.includes("x");
  let source = pattern
    .slice(inline.length)
    .replace(verbose ? VERBOSE_TOKEN : TOKEN, (token) =>
      verbose && /^[#\s]/.test(token) ? "" : translateToken(token, flags),
    );
  if (flags.includes("f")) source = `^(?:${source})$`;
  return new RegExp(source, ["g", "i", "y"].filter((flag) => flags.includes(flag)).join("") + "u");
}

const compile = cached((key) => {
  const colon = key.indexOf(":");
  const pattern = key.slice(colon + 1);
  try {
    return translate(pattern, key.slice(0, colon));
  } catch (cause) {
    const reason = messageOf(cause).replace(/^Invalid regular expression: .*: /s, "");
    throw new KeelsonError(`Invalid regular expression '${pattern}': ${reason}`, { cause });
  }
});

/**
 * Compiles a pattern in Python's syntax. `flags` holds any of Python's `a`, `i`, `m`, `s` and `x`,
 * JavaScript's `g` and `y`, and `f` to match only the full text.
 */
export function pythonRegex(pattern: string, flags = ""): RegExp {
  const regex = compile(`${flags}:${pattern}`);
  // These keep a position between uses, so they cannot be shared.
  return regex.global || regex.sticky ? new RegExp(regex) : regex;
}

/** A group's text by number or name; null if the group took no part in the match. */
export function groupOf(match: RegExpMatchArray, reference: string): string | null {
  const numbered = /^\d+$/.test(reference);
  if (numbered ? Number(reference) >= match.length : !Object.hasOwn(match.groups ?? {}, reference)) {
    throw new KeelsonError(`The regular expression has no group '${reference}'`, {
      hint: numbered ? "Before a digit, write a group as \\g<1>." : undefined,
    });
  }
  return (numbered ? match[Number(reference)] : match.groups?.[reference]) ?? null;
}

/** Python's `match.expand`: fills in `\1`, `\g<name>` and escapes such as `\n`. A `$` is plain text. */
export const expandReplacement = (match: RegExpMatchArray, replacement: string): string =>
  replacement.replace(
    /\\(?:(0[0-7]{0,2}|[0-3][0-7]{2})|(\d\d?)|g<(\w+)>|(.?))/gs,
    (whole, ...[octal, number, name, other = ""]: (string | undefined)[]) => {
      if (octal !== undefined) return String.fromCodePoint(parseInt(octal, 8));
      const reference = number ?? name;
      if (reference !== undefined) return groupOf(match, reference) ?? "";
      const character = other === "\\" ? other : other === "b" ? "\b" : CONTROLS[other];
      if (character !== undefined || /[^a-z]/i.test(other)) return character ?? whole;
      throw new KeelsonError(`Bad escape '${whole}' in the replacement`, {
        hint: "Write a backslash as \\\\.",
      });
    },
  );

/** Python's `re.subn`: replaces the first `limit` matches, or all if it is 0, and counts them. */
export function pythonReplace(
  text: string,
  regex: RegExp,
  replacement: string,
  limit = 0,
): { text: string; count: number } {
  let result = "";
  let end = 0;
  let count = 0;
  for (const match of text.matchAll(regex.global ? regex : new RegExp(regex, `${regex.flags}g`))) {
    result += text.slice(end, match.index) + expandReplacement(match, replacement);
    limitCharacters(result.length);
    end = match.index + match[0].length;
    if (++count === limit) break;
  }
  return { text: result + text.slice(end), count };
}
