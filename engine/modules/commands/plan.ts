import type { Shape } from "../../schema/schema.ts";
import { sh, type Script } from "../../transport/script.ts";
import type { Value } from "../../values.ts";
import type { Plan, TaskContext } from "../module.ts";
import { enter, executing, outputFields } from "./execute.ts";
import { GUARD_ARGS, isGuarded, reasonToSkip } from "./guards.ts";

/** The arguments that `command` and `shell` share. */
export const COMMAND_ARGS = {
  ...GUARD_ARGS,
  stdin: { type: "string", description: "Text for the command's standard input." },
  stdin_add_newline: { type: "boolean", default: true, description: "Adds a line break to `stdin`." },
  strip_empty_ends: {
    type: "boolean",
    default: true,
    description: "Drops the line breaks at the end of `stdout` and `stderr`.",
  },
} as const;

interface Command {
  /** The command as the result shows it. */
  readonly cmd: Value;
  readonly program: string;
  readonly script: Script;
}

export async function planCommand(
  { cmd, program, script }: Command,
  args: Shape<typeof COMMAND_ARGS>,
  { host, checkMode }: TaskContext,
): Promise<Plan> {
  const notRun = { cmd, rc: 0, start: null, end: null, delta: null };
  const skip = await reasonToSkip(host, args, checkMode);
  if (skip) {
    const msg = `${checkMode ? "Would" : "Did"} not run command since '${skip.path}' ${skip.finding}`;
    return { result: { ...notRun, msg, ...outputFields(`skipped, since ${skip.path} ${skip.finding}`, "") } };
  }
  const { chdir, stdin, stdin_add_newline, strip_empty_ends } = args;
  return {
    result: { ...notRun, msg: "Would have run, but for check mode", ...outputFields("", "") },
    change: {
      unpredictable: !isGuarded(args),
      ...executing(host, {
        script: sh`${enter(chdir)}\n${script}`,
        program,
        chdir,
        stdin: stdin && stdin_add_newline ? `${stdin}\n` : stdin,
        stripEnds: strip_empty_ends,
      }),
    },
  };
}
