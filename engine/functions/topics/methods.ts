// The only methods that exist. None changes the value that it is called on.
import { KeelsonError } from "../../errors.ts";
import { entriesOf, isList, kindOf, own, toText, type Value } from "../../values.ts";
import { method } from "../definition.ts";
import { braceFormat, pad } from "../format.ts";
import { any, integer, keywords, lazy, list, map, optional, rest, text, textOrList } from "../parameters.ts";
import { characters, equal, keysOf, toKey } from "../semantics.ts";
import { capitalize, isLower, isUpper, join, replace, split, splitLines, strip } from "../strings.ts";

const plain = (name: string, summary: string, sample: string, result: Value, run: (text: string) => Value) =>
  method({ name, summary, example: [`'${sample}'.${name}()`, result], parameters: [text("text")], run });

const stripper = (name: string, sides: "start" | "end" | "both", result: string) =>
  method({
    name,
    summary: `Text without white space, or the given characters, at ${sides === "both" ? "both ends" : `its ${sides}`}.`,
    example: [`'/a/'.${name}('/')`, result],
    parameters: [text("text"), optional(text("chars"))],
    run: (text, unwanted) => strip(text, unwanted, sides),
  });

const affixTest = (name: string, verb: string, check: "startsWith" | "endsWith") =>
  method({
    name,
    summary: `Whether a text ${verb} with another, or with any of a list.`,
    example: [`'aba'.${name}('a')`, true],
    parameters: [text("text"), textOrList("affix")],
    run: (text, affix) => (isList(affix) ? affix : [affix]).some((each) => text[check](toText(each))),
  });

const padder = (name: string, align: string, side: string, result: string) =>
  method({
    name,
    summary: `Text padded on the ${side} to a width.`,
    example: [`'a'.${name}(3, '.')`, result],
    parameters: [text("text"), integer("width"), text("fillchar", " ")],
    run(text, width, fill) {
      if (characters(fill).length !== 1) throw new KeelsonError(`'${name}' pads with exactly one character`);
      return pad(text, width, align, fill);
    },
  });

const positionIn = (text: string, offset: number): number =>
  offset < 0 ? -1 : characters(text.slice(0, offset)).length;

function needle(value: Value): string {
  if (typeof value !== "string") throw new KeelsonError(`Cannot look for ${kindOf(value)} in a string`);
  return value;
}

const reversed = (text: string): string => Array.from(text).reverse().join("");

export const METHODS = [
  plain("lower", "Text in lower case.", "Node", "node", (text) => text.toLowerCase()),
  plain("upper", "Text in upper case.", "Node", "NODE", (text) => text.toUpperCase()),
  plain("capitalize", "Text with only its first letter in upper case.", "a NODE", "A node", capitalize),
  plain("title", "Text with each run of letters capitalised.", "a_b", "A_B", (text) =>
    text.replace(/\p{L}+/gu, capitalize),
  ),
  plain("splitlines", "A text's lines.", "a\\nb\\n", ["a", "b"], splitLines),
  plain("isdigit", "Whether a text is all digits.", "42", true, (text) => /^\p{Nd}+$/u.test(text)),
  plain("isnumeric", "Whether a text is all numerals.", "4.2", false, (text) => /^\p{N}+$/u.test(text)),
  plain("isalpha", "Whether a text is all letters.", "a1", false, (text) => /^\p{L}+$/u.test(text)),
  plain("isalnum", "Whether a text is all letters and digits.", "a1", true, (text) =>
    /^[\p{L}\p{N}]+$/u.test(text),
  ),
  plain("isspace", "Whether a text is all white space.", " ", true, (text) => /^\s+$/.test(text)),
  plain("islower", "Whether a text has letters, all in lower case.", "a1", true, isLower),
  plain("isupper", "Whether a text has letters, all in upper case.", "a1", false, isUpper),
  stripper("strip", "both", "a"),
  stripper("lstrip", "start", "a/"),
  stripper("rstrip", "end", "/a"),
  affixTest("startswith", "starts", "startsWith"),
  affixTest("endswith", "ends", "endsWith"),
  padder("ljust", "<", "right", "a.."),
  padder("rjust", ">", "left", "..a"),
  method({
    name: "zfill",
    summary: "Text padded with zeros to a width.",
    example: ["'7'.zfill(3)", "007"],
    parameters: [text("text"), integer("width")],
    run: (text, width) => pad(text, width, "=", "0"),
  }),
  method({
    name: "removeprefix",
    summary: "Text without a prefix, if it has it.",
    example: ["'v1.36'.removeprefix('v')", "1.36"],
    parameters: [text("text"), text("prefix")],
    run: (text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text),
  }),
  method({
    name: "removesuffix",
    summary: "Text without a suffix, if it has it.",
    example: ["'a.yml'.removesuffix('.yml')", "a"],
    parameters: [text("text"), text("suffix")],
    run: (text, suffix) => (text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text),
  }),
  method({
    name: "split",
    summary: "Cuts text at a separator, or at white space.",
    example: ["'a=b=c'.split('=', 1)", ["a", "b=c"]],
    parameters: [text("text"), optional(text("sep")), integer("maxsplit", -1)],
    run: split,
  }),
  method({
    name: "rsplit",
    summary: "Like `split`, but counts `maxsplit` from the end.",
    example: ["'a=b=c'.rsplit('=', 1)", ["a=b", "c"]],
    parameters: [text("text"), optional(text("sep")), integer("maxsplit", -1)],
    run: (text, separator, limit) =>
      split(reversed(text), separator && reversed(separator), limit)
        .map(reversed)
        .reverse(),
  }),
  method({
    name: "partition",
    summary: "What comes before the first separator, the separator, and what comes after it.",
    example: ["'a=b=c'.partition('=')", ["a", "=", "b=c"]],
    parameters: [text("text"), text("sep")],
    run(text, separator) {
      const [before = "", after] = split(text, separator, 1);
      return after === undefined ? [before, "", ""] : [before, separator, after];
    },
  }),
  method({
    name: "replace",
    summary: "Replaces each occurrence of a text, or the first `count`.",
    example: ["'a-b-c'.replace('-', '_', 1)", "a_b-c"],
    parameters: [text("text"), text("old"), text("new"), integer("count", -1)],
    run: replace,
  }),
  method({
    name: "join",
    summary: "A list's items with this text between them.",
    example: ["','.join(['a', 'b'])", "a,b"],
    parameters: [text("separator"), list("items")],
    run: (separator, items) => join(items.map(toText), separator),
  }),
  method({
    name: "format",
    summary: "Fills in {}, {0} and {name}, each with an optional width, precision and type.",
    example: ["'{}-{n:02d}'.format('node', n=7)", "node-07"],
    parameters: [text("format"), rest(any("values")), keywords("named")],
    run: braceFormat,
  }),
  method({
    name: "find",
    summary: "Where a text first holds another, or -1.",
    example: ["'a.b.c'.find('.')", 1],
    parameters: [text("text"), text("sub")],
    run: (text, part) => positionIn(text, text.indexOf(part)),
  }),
  method({
    name: "rfind",
    summary: "Where a text last holds another, or -1.",
    example: ["'a.b.c'.rfind('.')", 3],
    parameters: [text("text"), text("sub")],
    run: (text, part) => positionIn(text, text.lastIndexOf(part)),
  }),
  method({
    name: "index",
    summary: "Where a list first holds an item, or a text another; an error if nowhere.",
    example: ["['a', 'b'].index('b')", 1],
    parameters: [textOrList("container"), any("value")],
    run(container, value) {
      const index = isList(container)
        ? container.findIndex((item) => equal(item, value))
        : positionIn(container, container.indexOf(needle(value)));
      if (index < 0) throw new KeelsonError(`'index' did not find '${toText(value)}'`);
      return index;
    },
  }),
  method({
    name: "count",
    summary: "How often a list holds an item, or a text another.",
    example: ["'a.b.c'.count('.')", 2],
    parameters: [textOrList("container"), any("value")],
    run(container, value) {
      if (isList(container)) return container.filter((item) => equal(item, value)).length;
      return value === "" ? characters(container).length + 1 : container.split(needle(value)).length - 1;
    },
  }),
  method({
    name: "keys",
    summary: "A map's keys.",
    example: ["{'a': 1}.keys()", ["a"]],
    parameters: [map("map")],
    run: keysOf,
  }),
  method({
    name: "values",
    summary: "A map's values.",
    example: ["{'a': 1}.values()", [1]],
    parameters: [map("map")],
    run: (map) => entriesOf(map).map(([, value]) => value),
  }),
  method({
    name: "items",
    summary: "A map's pairs of key and value.",
    example: ["{'a': 1}.items()", [["a", 1]]],
    parameters: [map("map")],
    run: entriesOf,
  }),
  method({
    name: "get",
    summary: "The value of a key, or `default` if the map lacks it.",
    example: ["{'a': 1}.get('b', 2)", 2],
    parameters: [map("map"), any("key"), lazy("default", null)],
    run(map, key, fallback) {
      const value = own(map, toKey(key));
      return value === undefined ? fallback() : value;
    },
  }),
];
