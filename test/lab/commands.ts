import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

export interface CommandOptions {
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string | Uint8Array;
  /** Gives the command this process's terminal instead of capturing its output. */
  live?: boolean;
  /** Kills the command outright when aborted; its status is then 137. */
  signal?: AbortSignal;
  /** Called with all the output so far, whenever there is more. */
  onOutput?: (output: string) => void;
}

export interface Outcome {
  status: number;
  stdout: string;
  stderr: string;
  /** Both streams, in the order in which they arrived. */
  output: string;
}

/** Runs a program to its end, whatever its status. */
export async function attempt([program, ...args]: string[], options: CommandOptions = {}): Promise<Outcome> {
  const { env, cwd, input, live, signal, onOutput } = options;
  const child = spawn(program!, args, {
    env: { ...process.env, ...env },
    cwd,
    stdio: live ? "inherit" : "pipe",
  });
  signal?.addEventListener("abort", () => child.kill("SIGKILL"));
  // A program is free to exit without reading its input.
  child.stdin?.on("error", () => {}).end(input);

  const captured = { stdout: "", stderr: "", output: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream]?.setEncoding("utf8").on("data", (text: string) => {
      captured[stream] += text;
      captured.output += text;
      onOutput?.(captured.output);
    });
  }
  const [code, killedBy] = (await once(child, "close")) as [number | null, NodeJS.Signals];
  return { status: code ?? 128 + constants.signals[killedBy], ...captured };
}

/** The trimmed standard output of a command that had to succeed. */
export function outputOf(command: string, { status, stdout, output }: Outcome) {
  if (status !== 0) throw new Error(`${command} exited with status ${status}:\n${output}`);
  return stdout.trim();
}

/** Runs a program that must succeed, and gives its trimmed standard output. */
export const run = async (argv: string[], options?: CommandOptions) =>
  outputOf(argv.join(" "), await attempt(argv, options));

/** Polls until `condition` holds. `what` completes "Gave up waiting for". */
export async function waitFor(what: string, condition: () => unknown, seconds = 120) {
  const deadline = Date.now() + seconds * 1000;
  for (let pause = 20; !(await condition()); pause = Math.min(pause * 1.5, 500)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what} after ${seconds} s`);
    await sleep(pause);
  }
}
