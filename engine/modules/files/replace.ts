import { pythonRegex, pythonReplace } from "../../functions/regex.ts";
import { defineModule } from "../module.ts";
import { editArgs } from "./lines.ts";
import { planEdit, type Edited } from "./plan-edit.ts";
import { writeOptionsOf } from "./write-file.ts";

interface Bounds {
  readonly after: RegExp | undefined;
  readonly before: RegExp | undefined;
}

/** From the first `after` to the next `before`. Without `after`, from the start to the last `before`. */
function sectionOf(text: string, { after, before }: Bounds): [start: number, end: number] | undefined {
  const opening = after?.exec(text);
  if (opening === null) return undefined;
  const start = opening ? opening.index + opening[0].length : 0;
  if (!before) return [start, text.length];
  let end: number | undefined;
  for (let from = start; from <= text.length; from = end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1)) {
    before.lastIndex = from;
    const closing = before.exec(text);
    if (!closing) break;
    end = closing.index;
    if (after) break;
  }
  return end === undefined ? undefined : [start, end];
}

function replaceWithin(text: string, bounds: Bounds, regex: RegExp, replacement: string): Edited {
  const section = sectionOf(text, bounds);
  if (!section) return { text, result: { rc: 0, msg: "Nothing in the file matches after and before" } };
  const [start, end] = section;
  const replaced = pythonReplace(text.slice(start, end), regex, replacement);
  const edited = text.slice(0, start) + replaced.text + text.slice(end);
  return {
    text: edited,
    result: { rc: 0, msg: edited === text ? "" : `${replaced.count} replacements made` },
  };
}

export const replace = defineModule({
  name: "replace",
  summary: "Replaces every match of a regular expression in a file.",
  args: {
    ...editArgs,
    regexp: { type: "string", description: "What to replace. `^` and `$` match at every line." },
    replace: {
      type: "string",
      default: "",
      description: "The new text, in which \\1 or \\g<name> is a group.",
    },
    after: { type: "string", description: "Replace only after the first match of this regular expression." },
    before: {
      type: "string",
      description: "Replace only before this: its next match after `after`, or else its last.",
    },
  },
  required: ["path", "regexp"],
  async plan(args, task) {
    const { path, regexp, after, before } = args;
    const regex = pythonRegex(regexp, "mg");
    const bounds = {
      after: after ? pythonRegex(after, "s") : undefined,
      before: before ? pythonRegex(before, "sg") : undefined,
    };
    return planEdit(task, {
      ...writeOptionsOf(args),
      path,
      // A pattern that names carriage returns is there to deal with them.
      showsCarriageReturns: /\r|\\r|\\x0d/i.test(regexp),
      edit: (text) => replaceWithin(text, bounds, regex, args.replace),
    });
  },
});
