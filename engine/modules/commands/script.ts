import { basename } from "node:path";
import { KeelsonError, messageOf } from "../../errors.ts";
import { readFile } from "../../files.ts";
import { Script, sh } from "../../transport/script.ts";
import { defineModule } from "../module.ts";
import { enter, executing, giveUp } from "./execute.ts";
import { GUARD_ARGS, isGuarded, reasonToSkip } from "./guards.ts";
import { splitWords, wordsOf } from "./words.ts";

/** What the kernel would run the file with. Naming it ourselves works where /tmp is mounted noexec. */
function interpreterOf(contents: Buffer): string[] {
  const start = contents.toString("utf8", 0, 256);
  if (start.startsWith("\x7fELF")) return [];
  const [, program = "/bin/sh", argument] = /^\uFEFF?#![ \t]*(\S+)[ \t]*(.*)/.exec(start) ?? [];
  return argument ? [program, argument.trimEnd()] : [program];
}

/** Saves standard input as `name` in a private folder, runs it there, and removes the folder. */
const runUploaded = (name: string, interpreter: readonly string[], shellArguments: string) => sh`
  keelson_folder=$(mktemp -d) || ${giveUp("upload")}
  trap 'rm -rf -- "$keelson_folder"' EXIT
  trap 'exit 143' HUP INT TERM
  keelson_file=$keelson_folder/${name}
  cat >"$keelson_file" ${interpreter.length === 0 ? sh`&& chmod 700 "$keelson_file"` : sh``} || ${giveUp("upload")}
  (eval ${sh`${interpreter} "$keelson_file"${Script.raw(shellArguments)}`.source}) </dev/null`;

export const script = defineModule({
  name: "script",
  summary: "Sends one of the project's scripts to the host and runs it.",
  freeForm: "cmd",
  args: {
    cmd: { type: "string", description: "The script's path, then its arguments as shell code." },
    executable: { type: "string", description: "The interpreter, in place of the script's `#!` line." },
    ...GUARD_ARGS,
  },
  required: ["cmd"],
  async plan({ cmd, executable, ...guards }, task) {
    const { host, checkMode } = task;
    const first = wordsOf(cmd).next().value;
    if (!first) throw new KeelsonError("script needs the path of a script");
    const skip = await reasonToSkip(host, guards, checkMode);
    if (skip) return { result: { skipped: true, msg: `${skip.path} ${skip.finding}` } };

    const path = task.findFile("files", first.word);
    const contents = await readFile(path).catch((cause: unknown) => {
      throw new KeelsonError(`Could not read the script '${path}': ${messageOf(cause)}`, { cause });
    });
    const interpreter = executable ? splitWords(executable) : interpreterOf(contents);
    const run = runUploaded(basename(path), interpreter, cmd.slice(first.end));
    return {
      change: {
        unpredictable: !isGuarded(guards),
        ...executing(host, {
          script: sh`${enter(guards.chdir)}${run}`,
          program: first.word,
          chdir: guards.chdir,
          stdin: contents,
          stripEnds: false,
        }),
      },
    };
  },
});
