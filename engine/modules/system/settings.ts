// A kernel setting is kept in two places: the running kernel, and the files that are read at boot.
import { sh, type Script } from "../../transport/script.ts";
import type { Observed } from "../files/observe-path.ts";
import { decideEdit } from "../files/plan-edit.ts";
import type { Query } from "../files/query.ts";
import { TaskFailure, type Change, type Diff, type TaskContext } from "../module.ts";
import { runSteps, type Step } from "./scripts.ts";

export const textQuery = (script: Script): Query<string> => ({
  script,
  parse: (output) => output.toString(),
});

export interface LiveChange extends Step {
  readonly diff: Diff;
}

export interface LineEdit {
  readonly file: Observed;
  edit(this: void, lines: readonly string[]): readonly string[];
}

function editText(text: string, edit: LineEdit["edit"]): string {
  const before = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  const after = edit(before);
  const isSame = after.length === before.length && after.every((line, index) => line === before[index]);
  return isSame ? text : after.map((line) => `${line}\n`).join("");
}

/** The lines with `wanted` in place of all that match, or at the end if none does. */
export function replaceLines(
  lines: readonly string[],
  matches: (line: string) => boolean,
  wanted: readonly string[],
) {
  const first = lines.findIndex(matches);
  return lines.filter((line) => !matches(line)).toSpliced(first < 0 ? lines.length : first, 0, ...wanted);
}

const REFUSED = 90;

/** The kernel goes first, in the same round trip as the first file, so that what it refuses is never saved. */
export function changeSetting(
  task: TaskContext,
  live: LiveChange | undefined,
  edits: readonly LineEdit[],
): Change | undefined {
  const writes: Change[] = [];
  for (const { file, edit } of edits) {
    const { change } = decideEdit(
      task,
      {
        path: file.path,
        ifMissing: file.status || edit([]).length > 0 ? "create" : "ignore",
        edit: (text) => ({ text: editText(text, edit) }),
        validate:
          live && writes.length === 0
            ? () => sh`{ ${live.script}\n} </dev/null || exit ${REFUSED}`
            : undefined,
      },
      file,
    );
    if (change) writes.push(change);
  }
  if (!live && writes.length === 0) return undefined;
  return {
    diffs: [...(live ? [live.diff] : []), ...writes.flatMap(({ diffs = [] }) => diffs)],
    async apply() {
      if (live && writes.length === 0) return runSteps(task.host, [live]);
      try {
        for (const write of writes) await write.apply();
      } catch (error) {
        if (!live || !(error instanceof TaskFailure) || error.result.rc !== REFUSED) throw error;
        const message = error.message.replace(/^Could not write [^:]*/, () => `Could not ${live.purpose}`);
        throw new TaskFailure(message, { ...error.result, rc: 1 });
      }
    },
  };
}
