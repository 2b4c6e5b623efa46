import { randomUUID } from "node:crypto";
import type { Host, RunOptions, RunResult } from "../../transport/host.ts";
import { sh, type Script } from "../../transport/script.ts";
import type { ValueMap } from "../../values.ts";
import type { Change } from "../module.ts";
import { outputText } from "../remote.ts";
import { hostPath } from "../files/paths.ts";

/** No program can know this, so output that starts with it comes from our own script. */
const NOT_STARTED = `${randomUUID()} `;

/** Ends the script, saying that the user's program never ran. `step` is what went wrong instead. */
export const giveUp = (step: "chdir" | "missing" | "denied" | "upload"): Script =>
  sh`{ printf %s ${NOT_STARTED + step}; exit 1; }`;

export const enter = (folder: string | undefined): Script =>
  folder ? sh`CDPATH= cd -P -- ${hostPath(folder === "-" ? "./-" : folder)} || ${giveUp("chdir")}` : sh``;

export interface Execution {
  readonly script: Script;
  /** What the script starts, and where, for messages. */
  readonly program: string;
  readonly chdir?: string;
  readonly stdin?: RunOptions["stdin"];
  readonly stripEnds: boolean;
}

/** All that it takes to report on an execution, even in another process. */
export interface CommandTraits extends Pick<Execution, "program" | "chdir" | "stripEnds"> {
  readonly notStarted: string;
}

export const commandTraits = ({ program, chdir, stripEnds }: Execution): CommandTraits => ({
  program,
  chdir,
  stripEnds,
  notStarted: NOT_STARTED,
});

function startFailure(step: string, { program, chdir }: CommandTraits): ValueMap {
  // The codes are those of errno, which Ansible reports.
  if (step === "missing") {
    return { rc: 2, msg: `Could not run '${program}': there is no such program`, ...outputFields("", "") };
  }
  if (step === "denied") return { rc: 13, msg: `Could not run '${program}': the host will not execute it` };
  if (step === "chdir") return { rc: null, msg: `Could not change to the folder '${chdir}'` };
  return { rc: null, msg: `Could not put '${program}' in the host's temporary folder` };
}

function linesOf(text: string): string[] {
  const lines = text.split(/\r\n|[\r\n]/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export const outputFields = (stdout: string, stderr: string): ValueMap => ({
  stdout,
  stderr,
  stdout_lines: linesOf(stdout),
  stderr_lines: linesOf(stderr),
});

const isoTime = (milliseconds: number) => `${new Date(milliseconds).toISOString().slice(0, -1)}000`;

export const timestamp = (milliseconds: number): string => isoTime(milliseconds).replace("T", " ");

function timingFields(start: number, end: number): ValueMap {
  const hours = Math.floor((end - start) / 3_600_000);
  return {
    start: timestamp(start),
    end: timestamp(end),
    delta: `${hours}${isoTime(end - start).slice(13)}`,
  };
}

/** Reports on a user's program as Ansible does. */
export function commandResult(
  traits: CommandTraits,
  outcome: RunResult,
  start: number,
  end: number,
): ValueMap {
  const { stripEnds, notStarted } = traits;
  const textOf = (output: Buffer) => (stripEnds ? outputText(output) : output.toString());
  const [stdout, stderr] = [textOf(outcome.stdout), textOf(outcome.stderr)];
  if (stdout.startsWith(notStarted)) {
    const failure = startFailure(stdout.slice(notStarted.length), traits);
    return { changed: false, failed: true, ...outputFields("", stderr), ...failure };
  }
  return {
    rc: outcome.status,
    failed: outcome.status !== 0,
    msg: outcome.status === 0 ? "" : "non-zero return code",
    ...outputFields(stdout, stderr),
    ...timingFields(start, end),
  };
}

/** The change that consists of running a user's program. */
export const executing = (host: Host, execution: Execution): Change => ({
  execution,
  async apply() {
    const start = Date.now();
    const outcome = await host.run(execution.script, { stdin: execution.stdin, foreign: true });
    return commandResult(commandTraits(execution), outcome, start, Date.now());
  },
});
