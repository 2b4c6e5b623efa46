import { KeelsonError } from "../../errors.ts";
import { defineModule } from "../module.ts";
import {
  anchorOf,
  editArgs,
  findLine,
  insertionArgs,
  insertionIndex,
  spliceLines,
  splitLines,
  terminated,
  withoutEnding,
  type Anchor,
} from "./lines.ts";
import { planEdit, type Edited } from "./plan-edit.ts";
import { writeOptionsOf } from "./write-file.ts";

interface Rule {
  readonly markers: readonly [begin: string, end: string];
  /** Empty to remove the block. */
  readonly block: string;
  readonly anchor: Anchor;
  readonly spansLines: boolean;
  readonly blankBefore: boolean;
  readonly blankAfter: boolean;
}

/** An anchor that starts with `(?m)` is matched against the whole text. */
function anchorIndex(text: string, lines: readonly string[], { anchor, spansLines }: Rule): number {
  if (typeof anchor === "string" || !spansLines) return insertionIndex(lines, anchor);
  const match = anchor.regex.exec(text);
  if (!match) return lines.length;
  const offset = match.index + (anchor.isAfter ? match[0].length : 0);
  return text.slice(0, offset).split("\n").length - (anchor.isAfter ? 0 : 1);
}

function ensureBlock(text: string, rule: Rule): Edited {
  const { markers, block } = rule;
  const lines = splitLines(text);
  const found = markers.map((marker) => findLine(lines, (line) => withoutEnding(line) === marker));
  const exists = !found.includes(-1);
  const start = exists ? Math.min(...found) : anchorIndex(text, lines, rule);
  const count = exists ? Math.max(...found) + 1 - start : 0;
  if (block === "") {
    return exists
      ? { text: spliceLines(lines, start, count, ""), result: { msg: "Block removed" } }
      : { text, result: { msg: "" } };
  }

  const gap = (isWanted: boolean, neighbour = "") =>
    isWanted && withoutEnding(neighbour) !== "" ? "\n" : "";
  const [before, after] = [
    gap(rule.blankBefore, lines[start - 1]),
    gap(rule.blankAfter, lines[start + count]),
  ];
  const edited = spliceLines(
    lines,
    start,
    count,
    `${before}${markers[0]}\n${terminated(block)}${markers[1]}\n${after}`,
  );
  return { text: edited, result: { msg: edited === text ? "" : "Block inserted" } };
}

export const blockinfile = defineModule({
  name: "blockinfile",
  summary: "Keeps some lines of a file, between two marker lines, as given.",
  args: {
    ...editArgs,
    block: {
      type: "string",
      default: "",
      aliases: ["content"],
      description: "The lines. If empty, the block is removed.",
    },
    marker: {
      type: "string",
      default: "# {mark} ANSIBLE MANAGED BLOCK",
      description: "The line on each side. Every block in a file needs its own.",
    },
    marker_begin: {
      type: "string",
      default: "BEGIN",
      description: "What {mark} stands for above the block.",
    },
    marker_end: { type: "string", default: "END", description: "What {mark} stands for below the block." },
    prepend_newline: { type: "boolean", default: false, description: "Keep a blank line before the block." },
    append_newline: { type: "boolean", default: false, description: "Keep a blank line after the block." },
    ...insertionArgs,
  },
  required: ["path"],
  async plan(args, task) {
    const isPresent = args.state === "present";
    const markerFor = (mark: string) => withoutEnding(args.marker).replaceAll("{mark}", () => mark);
    const markers = [markerFor(args.marker_begin), markerFor(args.marker_end)] as const;
    const block = isPresent ? args.block : "";
    // Any of these would make the block grow with every run.
    if (markers[0] === markers[1] || markers.join("").includes("\n")) {
      throw new KeelsonError("marker must be one line, in which {mark} tells the block's start from its end");
    }
    if (splitLines(block).some((line) => markers.includes(withoutEnding(line)))) {
      throw new KeelsonError("A block cannot hold its own marker");
    }
    const rule: Rule = {
      markers,
      block,
      anchor: anchorOf(args),
      spansLines: /^\(\?[a-z]*m[a-z]*\)/.test(args.insertafter || args.insertbefore || ""),
      blankBefore: args.prepend_newline,
      blankAfter: args.append_newline,
    };
    const ifMissing = !isPresent ? "ignore" : args.create ? "create" : "fail";
    return planEdit(task, {
      ...writeOptionsOf(args),
      path: args.path,
      ifMissing,
      edit: (text) => ensureBlock(text, rule),
    });
  },
});
