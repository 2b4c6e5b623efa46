import type { Host, RunOptions, RunResult } from "../transport/host.ts";
import type { Script } from "../transport/script.ts";
import { TaskFailure } from "./module.ts";

/** Output as results carry it: text, without the final line breaks. */
export function outputText(output: Buffer): string {
  let end = output.length;
  while (output[end - 1] === 0x0a || output[end - 1] === 0x0d) end -= 1;
  return output.toString("utf8", 0, end);
}

/** apt and git print progress and warnings before their error. git ends a failure of ssh with a vaguer one. */
export const causeIn = (said: string): string =>
  /^(?:E|error|fatal): (?!Could not read from remote).*/im.exec(said)?.[0] ?? /\S.*/.exec(said)?.[0] ?? "";

/** The failure of one of a module's own scripts, in the host's words. `purpose` completes "Could not ...". */
export function scriptFailure(
  purpose: string,
  { status, stdout, stderr }: Omit<RunResult, "stdout"> & { readonly stdout?: Buffer },
): TaskFailure {
  const said = outputText(stderr);
  return new TaskFailure(`Could not ${purpose}: ${causeIn(said) || `it ended with status ${status}`}`, {
    rc: status,
    stdout: stdout && outputText(stdout),
    stderr: said,
  });
}

/** Runs a script that has to succeed, and returns its output. A failure omits that, as it may hold secrets. */
export async function runOrFail(host: Host, purpose: string, script: Script, options?: RunOptions) {
  const { stdout, ...outcome } = await host.run(script, options);
  if (outcome.status !== 0) throw scriptFailure(purpose, outcome);
  return stdout;
}
