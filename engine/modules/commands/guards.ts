import type { Host } from "../../transport/host.ts";
import { sh, type Script } from "../../transport/script.ts";
import { TaskFailure } from "../module.ts";
import { outputText } from "../remote.ts";
import { enter } from "./execute.ts";
import { globPattern } from "./words.ts";

export const GUARD_ARGS = {
  chdir: { type: "string", description: "The folder to run in." },
  creates: { type: "string", description: "A path or glob. Nothing runs if it exists." },
  removes: { type: "string", description: "A path or glob. Nothing runs unless it exists." },
} as const;

export interface Guards {
  readonly chdir?: string;
  readonly creates?: string;
  readonly removes?: string;
}

const printIfMatched = (pattern: string | undefined, word: string): Script =>
  pattern
    ? sh`for path in ${globPattern(pattern)}; do
        if [ -e "$path" ] || [ -L "$path" ]; then echo ${word}; break; fi
      done`
    : sh``;

export const isGuarded = ({ creates, removes }: Guards): boolean => Boolean(creates || removes);

/** Why `creates` or `removes` says that there is nothing to do, if one does. */
export async function reasonToSkip(host: Host, guards: Guards, checkMode: boolean) {
  if (!isGuarded(guards)) return undefined;
  const { chdir, creates, removes } = guards;
  const { status, stdout, stderr } = await host.run(sh`${enter(chdir)}
    ${printIfMatched(creates, "creates")}
    ${printIfMatched(removes, "removes")}`);
  if (status !== 0) {
    // In check mode, the task that makes the folder may only have pretended to.
    if (checkMode) return undefined;
    throw new TaskFailure(`Could not change to the folder '${chdir}'`, { stderr: outputText(stderr) });
  }
  if (stdout.includes("creates")) return { path: creates, finding: "exists" };
  if (removes && !stdout.includes("removes")) return { path: removes, finding: "does not exist" };
  return undefined;
}
