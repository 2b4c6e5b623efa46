import { randomUUID } from "node:crypto";
import type { Host, RunOptions } from "../../transport/host.ts";
import { sh, type Script } from "../../transport/script.ts";
import type { ValueMap } from "../../values.ts";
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

function startFailure(step: string, { program, chdir }: Execution): ValueMap {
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

function timingFields(start: number, end: number): ValueMap {
  const hours = Math.floor((end - start) / 3_600_000);
  return {
    start: isoTime(start).replace("T", " "),
    end: isoTime(end).replace("T", " "),
    delta: `${hours}${isoTime(end - start).slice(13)}`,
  };
}

/** Runs a user's program, and reports on it as Ansible does. */
export async function execute(host: Host, execution: Execution): Promise<ValueMap> {
  const { script, stdin, stripEnds } = execution;
  const start = Date.now();
  const outcome = await host.run(script, { stdin, foreign: true });
  const textOf = (output: Buffer) => (stripEnds ? outputText(output) : output.toString());
  const [stdout, stderr] = [textOf(outcome.stdout), textOf(outcome.stderr)];
  if (stdout.startsWith(NOT_STARTED)) {
    const failure = startFailure(stdout.slice(NOT_STARTED.length), execution);
    return { changed: false, failed: true, ...outputFields("", stderr), ...failure };
  }
  return {
    rc: outcome.status,
    failed: outcome.status !== 0,
    msg: outcome.status === 0 ? "" : "non-zero return code",
    ...outputFields(stdout, stderr),
    ...timingFields(start, Date.now()),
  };
}
