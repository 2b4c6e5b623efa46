import { KeelsonError } from "../../errors.ts";
import { expandReplacement, pythonRegex } from "../../functions/regex.ts";
import { defineModule } from "../module.ts";
import {
  anchorOf,
  editArgs,
  findLine,
  insertionArgs,
  insertionIndex,
  matchable,
  spliceLines,
  splitLines,
  withoutEnding,
  type Anchor,
} from "./lines.ts";
import { planEdit, type Edited } from "./plan-edit.ts";
import { writeOptionsOf } from "./write-file.ts";

interface Rule {
  readonly line: string;
  /** Recognises the line to replace. */
  readonly isMatch: ((line: string) => boolean) | undefined;
  /** The pattern whose groups `line` refers to. */
  readonly backrefs: RegExp | undefined;
  readonly anchor: Anchor;
  readonly first: boolean;
}

/** Where `wanted` stands, which may be several lines. */
function indexOfLines(lines: readonly string[], wanted: readonly string[]): number {
  const bare = lines.map(withoutEnding);
  return bare.findLastIndex((_, start) => wanted.every((line, offset) => bare[start + offset] === line));
}

function ensureLine(text: string, { line, isMatch, backrefs, anchor, first }: Rule): Edited {
  const lines = splitLines(text);
  const wanted = line.split(/\r?\n/);
  const unchanged = { text, result: { msg: "" } };
  const matched = isMatch ? findLine(lines, isMatch, first) : -1;
  const present = indexOfLines(lines, wanted);
  if (wanted.length > 1 && present >= 0 && matched < present + wanted.length) return unchanged;

  const index = matched >= 0 ? matched : present;
  const old = lines[index];
  if (old !== undefined) {
    const groups = backrefs?.exec(matchable(old));
    const content = groups ? withoutEnding(expandReplacement(groups, line)) : line;
    const replacement = content + (old.endsWith("\r\n") ? "\r\n" : "\n");
    if (replacement === old) return unchanged;
    return { text: spliceLines(lines, index, 1, replacement), result: { msg: "line replaced" } };
  }
  if (backrefs) return unchanged;
  return {
    text: spliceLines(lines, insertionIndex(lines, anchor, first), 0, `${line}\n`),
    result: { msg: "line added" },
  };
}

function removeLines(text: string, isMatch: (line: string) => boolean): Edited {
  const lines = splitLines(text);
  const kept = lines.filter((line) => !isMatch(line));
  const found = lines.length - kept.length;
  return { text: kept.join(""), result: { found, msg: found > 0 ? `${found} line(s) removed` : "" } };
}

export const lineinfile = defineModule({
  name: "lineinfile",
  summary: "Makes sure that one line is in a file, or that matching lines are not.",
  args: {
    ...editArgs,
    line: { type: "string", aliases: ["value"], description: "The line." },
    regexp: {
      type: "string",
      aliases: ["regex"],
      description: "A regular expression for the line to replace (the last match), or the lines to remove.",
    },
    search_string: { type: "string", description: "Plain text to look for, in place of regexp." },
    backrefs: {
      type: "boolean",
      default: false,
      description: "line refers to regexp's groups, as \\1. Without a match, nothing is added.",
    },
    firstmatch: {
      type: "boolean",
      default: false,
      description: "Take each pattern's first match, not its last.",
    },
    ...insertionArgs,
  },
  required: ["path"],
  async plan(args, task) {
    const { path, regexp, search_string: search, firstmatch: first } = args;
    if (regexp !== undefined && search !== undefined)
      throw new KeelsonError("Give regexp or search_string, not both");
    if ((regexp ?? search) === "")
      task.warn(`An empty pattern matches every line of ${path}. If that is meant, write '^'.`);
    const line = args.line === undefined ? undefined : withoutEnding(args.line);
    const regex = regexp === undefined ? undefined : pythonRegex(regexp);
    let isMatch: Rule["isMatch"];
    if (regex) isMatch = (candidate) => regex.test(matchable(candidate));
    else if (search !== undefined) isMatch = (candidate) => matchable(candidate).includes(search);
    const request = { ...writeOptionsOf(args), path, backupField: "backup" };

    if (args.state === "absent") {
      if (!isMatch && line === undefined)
        throw new KeelsonError("'state: absent' needs line, regexp or search_string");
      const isUnwanted = isMatch ?? ((candidate: string) => withoutEnding(candidate) === line);
      return planEdit(task, {
        ...request,
        ifMissing: "ignore",
        edit: (text) => removeLines(text, isUnwanted),
      });
    }
    if (line === undefined) throw new KeelsonError("lineinfile needs 'line'");
    if (args.backrefs && !regex) throw new KeelsonError("backrefs needs regexp");
    const rule = {
      line,
      isMatch,
      backrefs: args.backrefs ? regex : undefined,
      anchor: anchorOf(args),
      first,
    };
    const ifMissing = args.create ? "create" : "fail";
    return planEdit(task, { ...request, ifMissing, edit: (text) => ensureLine(text, rule) });
  },
});
