import type { Host, RunOptions, RunResult } from "../transport/host.ts";
import type { Script } from "../transport/script.ts";
import { TaskFailure } from "./module.ts";

/** Output as results carry it: text, without the final line breaks. */
export function outputText(output: Buffer): string {
  let end = output.length;
  while (output[end - 1] === 0x0a || output[end - 1] === 0x0d) end -= 1;
  return output.toString("utf8", 0, end);
}

/** The failure of one of a module's own scripts. `purpose` completes "Could not ...". */
export function scriptFailure(purpose: string, { status, stdout, stderr }: RunResult): TaskFailure {
  return new TaskFailure(`Could not ${purpose}`, {
    rc: status,
    stdout: outputText(stdout),
    stderr: outputText(stderr),
  });
}

/** Runs a script that has to succeed, and returns its output. */
export async function runOrFail(host: Host, purpose: string, script: Script, options?: RunOptions) {
  const outcome = await host.run(script, options);
  if (outcome.status !== 0) throw scriptFailure(purpose, outcome);
  return outcome.stdout;
}
