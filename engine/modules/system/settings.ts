// A setting is kept in two places: the running kernel, and the files that are read at boot.
import type { Host } from "../../transport/host.ts";
import { sh, type Script } from "../../transport/script.ts";
import type { ValueMap } from "../../values.ts";
import type { Observed } from "../files/observe-path.ts";
import { decideEdit } from "../files/plan-edit.ts";
import type { Change, Diff, TaskContext } from "../module.ts";
import { runOrFail, scriptFailure } from "../remote.ts";
import { editText, type EditLines } from "./lines.ts";

export interface LiveChange {
  /** Completes "Could not ...". */
  readonly purpose: string;
  /** `file` is where the first edit's text can be read, as it will be saved. */
  script(this: void, file: string): Script;
  readonly diff: Diff;
}

export interface LineEdit {
  readonly file: Observed;
  readonly edit: EditLines;
  readonly backup?: boolean;
}

const REFUSED = 90;

/** Makes the live change the condition of a write, and reports its failure as its own, not as the write's. */
function asCondition(host: Host, { purpose, script }: LiveChange) {
  const run: Host["run"] = async (write, options) => {
    const outcome = await host.run(write, options);
    if (outcome.status === REFUSED) throw scriptFailure(purpose, { status: 1, stderr: outcome.stderr });
    return outcome;
  };
  const validate = (staged: string) => sh`( ${script(staged)}\n) </dev/null || exit ${REFUSED}`;
  return { host: { run }, validate };
}

/** The kernel goes first, in the same round trip as the first file, so that what it refuses is never saved. */
export function changeSetting(
  task: TaskContext,
  live: LiveChange | undefined,
  edits: readonly LineEdit[],
): Change | undefined {
  const { checkMode, wantsDiff } = task;
  const writes: Change[] = [];
  for (const { file, edit, backup } of edits) {
    const condition = live && writes.length === 0 ? asCondition(task.host, live) : undefined;
    const { change } = decideEdit(
      { host: condition?.host ?? task.host, checkMode, wantsDiff },
      {
        path: file.path,
        ifMissing: file.status || edit([]).length > 0 ? "create" : "ignore",
        edit: (text) => ({ text: editText(text, edit) }),
        validate: condition?.validate,
        backup,
      },
      file,
    );
    if (change) writes.push(change);
  }
  if (!live && writes.length === 0) return undefined;
  return {
    diffs: [...(live ? [live.diff] : []), ...writes.flatMap(({ diffs = [] }) => diffs)],
    async apply() {
      if (live && writes.length === 0) {
        await runOrFail(task.host, live.purpose, live.script(edits[0]?.file.path ?? ""), {
          foreign: true,
        });
      }
      let result: ValueMap = {};
      for (const write of writes) {
        const backup_file = (await write.apply())?.backup_file;
        if (backup_file) result = { backup_file };
      }
      return result;
    },
  };
}
