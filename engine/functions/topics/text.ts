import { quote } from "../../transport/script.ts";
import { isNumeric } from "../semantics.ts";
import { KeelsonError } from "../../errors.ts";
import { kindOf } from "../../values.ts";
import { filter, test } from "../definition.ts";
import { pad, percentFormat } from "../format.ts";
import { limitCharacters } from "../limits.ts";
import { any, asText, choice, flag, integer, keywords, optional, rest, text } from "../parameters.ts";
import { capitalize, isLower, isUpper, join, replace, split, splitLines, strip } from "../strings.ts";
import { wrap } from "../wrap.ts";

const COMMENT_STYLES = {
  plain: ["", "# ", ""],
  erlang: ["", "% ", ""],
  c: ["", "// ", ""],
  cblock: ["/*", " * ", " */"],
  xml: ["<!--", " - ", "-->"],
} as const;

const HTML: Partial<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&#34;",
  "'": "&#39;",
};

const converter = (name: string, summary: string, example: [string, string], run: (text: string) => string) =>
  filter({
    name,
    summary,
    example: [`${example[0]} | ${name}`, example[1]],
    parameters: [asText("text")],
    run,
  });

export const TEXT = [
  converter("lower", "Text in lower case.", ["'Node'", "node"], (text) => text.toLowerCase()),
  converter("upper", "Text in upper case.", ["'Node'", "NODE"], (text) => text.toUpperCase()),
  converter(
    "capitalize",
    "Text with only its first letter in upper case.",
    ["'a NODE'", "A node"],
    capitalize,
  ),
  converter("title", "Text with each word capitalised.", ["'a NODE'", "A Node"], (text) =>
    text.replace(/[^-\s({[<]+/g, capitalize),
  ),
  converter("quote", "Text as one word for a POSIX shell.", ["'a b'", "'a b'"], quote),
  {
    ...converter("escape", "Text made safe for HTML and XML.", ["'a<b'", "a&lt;b"], (text) =>
      text.replace(/[&<>"']/g, (character) => HTML[character] ?? character),
    ),
    aliases: ["e", "forceescape"],
  },
  filter({
    name: "safe",
    summary: "The value unchanged, since nothing is escaped unless you ask.",
    example: ["'<b>' | safe", "<b>"],
    parameters: [any("value")],
    run: (value) => value,
  }),
  filter({
    name: "trim",
    summary: "Text without white space, or the given characters, at its ends.",
    example: ["' a ' | trim", "a"],
    parameters: [asText("text"), optional(text("chars"))],
    run: (text, characters) => strip(text, characters, "both"),
  }),
  filter({
    name: "replace",
    summary: "Replaces each occurrence of a text, or the first `count`.",
    example: ["'a-b-c' | replace('-', '_')", "a_b_c"],
    parameters: [asText("text"), text("old"), text("new"), optional(integer("count"))],
    run: (text, old, replacement, count) => replace(text, old, replacement, count ?? -1),
  }),
  filter({
    name: "split",
    summary: "Cuts text at a separator, or at white space.",
    example: ["'a,b' | split(',')", ["a", "b"]],
    parameters: [text("text"), optional(text("sep")), integer("maxsplit", -1)],
    run: split,
  }),
  filter({
    name: "format",
    summary: "Fills in a format with Python's %s, %d, %f, %x, %o and %(name)s.",
    example: ["'%s-%02d' | format('node', 7)", "node-07"],
    parameters: [text("format"), rest(any("values")), keywords("named")],
    run: (format, values, named) => percentFormat(format, values, values.length > 0 ? undefined : named),
  }),
  filter({
    name: "indent",
    summary: "Indents each line but the first and the empty ones, by a number of spaces or by a text.",
    example: [String.raw`'a\nb' | indent(2)`, "a\n  b"],
    parameters: [text("text"), any("width", 4), flag("first", false), flag("blank", false)],
    run(text, width, first, blank) {
      if (typeof width === "object") throw new KeelsonError(`'indent' cannot indent by ${kindOf(width)}`);
      const margin = isNumeric(width) ? pad("", Number(width), "<") : width;
      const lines = splitLines(`${text}\n`);
      limitCharacters(lines.length * margin.length);
      return lines
        .map((line, index) => ((index === 0 ? first : blank || line) ? margin + line : line))
        .join("\n");
    },
  }),
  filter({
    name: "center",
    summary: "Text in the middle of a field of spaces.",
    example: ["'ab' | center(6)", "  ab  "],
    parameters: [asText("text"), integer("width", 80)],
    // In a field of odd width, Python puts the spare space on the left.
    run: (text, width) =>
      pad(text.length < width && width % 2 && text.length % 2 === 0 ? ` ${text}` : text, width, "^"),
  }),
  filter({
    name: "truncate",
    summary:
      "Shortens text that is more than `leeway` over a length, at the end of a word unless `killwords`.",
    example: ["'one two three four' | truncate(11)", "one two..."],
    parameters: [
      text("text"),
      integer("length", 255),
      flag("killwords", false),
      text("end", "..."),
      integer("leeway", 5),
    ],
    run(text, length, killWords, end, leeway) {
      if (length < end.length) throw new KeelsonError(`'truncate' needs a length of at least ${end.length}`);
      const characters = Array.from(text);
      if (characters.length <= length + leeway) return text;
      const kept = characters.slice(0, length - end.length).join("");
      return (killWords ? kept : kept.replace(/ [^ ]*$/, "")) + end;
    },
  }),
  filter({
    name: "wordcount",
    summary: "The number of words in a text.",
    example: ["'one two' | wordcount", 2],
    parameters: [asText("text")],
    run: (text) => text.match(/[\p{L}\p{N}_]+/gu)?.length ?? 0,
  }),
  filter({
    name: "comment",
    summary: "Text as a comment block.",
    example: ["'Managed' | comment", "#\n# Managed\n#"],
    parameters: [
      text("text"),
      choice("style", ["plain", "erlang", "c", "cblock", "xml"], "plain"),
      optional(text("decoration")),
      optional(text("prefix")),
      optional(text("postfix")),
    ],
    run(text, style, givenDecoration, prefix, postfix) {
      const [beginning, usual, end] = COMMENT_STYLES[style];
      const decoration = givenDecoration ?? usual;
      const bare = decoration.trimEnd();
      const lines = text
        .split("\n")
        .map((line, index, all) => (line || index === all.length - 1 ? decoration + line : bare));
      const head = [beginning, prefix ?? bare].filter(Boolean);
      return join([...head, ...lines, postfix ?? bare, ...(end ? [end] : [])], "\n");
    },
  }),
  test({
    name: "lower",
    summary: "Whether a text has letters, all in lower case.",
    example: ["'node1' is lower", true],
    parameters: [asText("text")],
    run: isLower,
  }),
  test({
    name: "upper",
    summary: "Whether a text has letters, all in upper case.",
    example: ["'Node1' is upper", false],
    parameters: [asText("text")],
    run: isUpper,
  }),
  filter({
    name: "wordwrap",
    summary: "Text with its lines broken to fit a width.",
    example: ["'one two three' | wordwrap(8)", "one two\nthree"],
    parameters: [
      text("text"),
      integer("width", 79),
      flag("break_long_words", true),
      optional(text("wrapstring")),
      flag("break_on_hyphens", true),
    ],
    run: (text, width, long, newline, hyphens) =>
      join(
        splitLines(text).map((line) => join(wrap(line, width, long, hyphens), newline ?? "\n")),
        newline ?? "\n",
      ),
  }),
];
