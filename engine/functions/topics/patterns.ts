import { KeelsonError } from "../../errors.ts";
import { filter, test } from "../definition.ts";
import { asText, choice, flag, integer, rest, text } from "../parameters.ts";
import { groupOf, pythonRegex, pythonReplace } from "../regex.ts";

const IGNORE_CASE = flag("ignorecase", false);
const MULTILINE = flag("multiline", false);
const ANCHORS = { search: "", match: "y", fullmatch: "f" };

const compile = (pattern: string, ignoreCase: boolean, multiline: boolean, flags = ""): RegExp =>
  pythonRegex(pattern, flags + (ignoreCase ? "i" : "") + (multiline ? "m" : ""));

const matcher = (name: "match" | "search", where: string, result: boolean) =>
  test({
    name,
    summary: `Whether a pattern matches ${where} a text.`,
    example: [`'node12' is ${name}('[0-9]+')`, result],
    parameters: [asText("text"), text("pattern"), IGNORE_CASE, MULTILINE],
    run: (text, pattern, ignoreCase, multiline) =>
      compile(pattern, ignoreCase, multiline, ANCHORS[name]).test(text),
  });

function groupName(reference: string): string {
  const [, number, name] = /^\\(?:(\d+)|g<(\w+)>)$/.exec(reference) ?? [];
  const group = number ?? name;
  if (group === undefined) {
    throw new KeelsonError(`'${reference}' does not name a group`, { hint: "Write \\1 or \\g<name>." });
  }
  return group;
}

export const PATTERNS = [
  filter({
    name: "regex_replace",
    summary: "Replaces each match, or the first `count`; `\\1` and `\\g<name>` stand for groups.",
    example: [String.raw`'node12' | regex_replace('(\d+)', '-\1')`, "node-12"],
    parameters: [
      text("text"),
      text("pattern"),
      text("replacement", ""),
      IGNORE_CASE,
      MULTILINE,
      integer("count", 0),
      integer("mandatory_count", 0),
    ],
    run(text, pattern, replacement, ignoreCase, multiline, limit, expected) {
      const result = pythonReplace(text, compile(pattern, ignoreCase, multiline, "g"), replacement, limit);
      if (expected !== 0 && result.count !== expected) {
        throw new KeelsonError(
          `'${pattern}' should match ${expected} times, but matches ${result.count} times`,
        );
      }
      return result.text;
    },
  }),
  filter({
    name: "regex_search",
    summary: "The first match, or a list of the groups asked for, or null if nothing matches.",
    example: [String.raw`'v1.36.4' | regex_search('\d+\.\d+')`, "1.36"],
    parameters: [asText("text"), text("pattern"), rest(text("groups")), IGNORE_CASE, MULTILINE],
    run(text, pattern, references, ignoreCase, multiline) {
      const groups = references.map(groupName);
      const match = compile(pattern, ignoreCase, multiline).exec(text);
      return match && (groups.length > 0 ? groups.map((group) => groupOf(match, group)) : match[0]);
    },
  }),
  filter({
    name: "regex_findall",
    summary: "Every match or, if the pattern has groups, what they hold.",
    example: [String.raw`'a1 b22' | regex_findall('\d+')`, ["1", "22"]],
    parameters: [text("text"), text("regex"), MULTILINE, IGNORE_CASE],
    run: (text, pattern, multiline, ignoreCase) =>
      Array.from(text.matchAll(compile(pattern, ignoreCase, multiline, "g")), ([whole, ...taken]) => {
        const groups = taken.map((group: string | undefined) => group ?? "");
        return groups.length > 1 ? groups : (groups[0] ?? whole);
      }),
  }),
  filter({
    name: "regex_escape",
    summary: "A pattern that matches exactly this text.",
    example: ["'a.b' | regex_escape", String.raw`a\.b`],
    parameters: [text("text"), choice("re_type", ["python", "posix_basic"], "python")],
    run: (text, type) =>
      text.replace(type === "python" ? /[()[\]{}?*+\-|^$\\.&~# \t\n\r\v\f]/g : /[\].[^$*\\]/g, "\\$&"),
  }),
  matcher("match", "at the start of", false),
  matcher("search", "anywhere in", true),
  test({
    name: "regex",
    summary: "Whether a pattern matches a text anywhere, at its start, or in full.",
    example: ["'node12' is regex('node', match_type='fullmatch')", false],
    parameters: [
      asText("text"),
      text("pattern"),
      IGNORE_CASE,
      MULTILINE,
      choice("match_type", ["search", "match", "fullmatch"], "search"),
    ],
    run: (text, pattern, ignoreCase, multiline, type) =>
      compile(pattern, ignoreCase, multiline, ANCHORS[type]).test(text),
  }),
];
