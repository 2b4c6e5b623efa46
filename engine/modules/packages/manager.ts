import { setTimeout } from "node:timers/promises";
import { sh, type Script } from "../../transport/script.ts";
import { TaskFailure, type Diff, type Plan, type TaskContext } from "../module.ts";
import { outputText, scriptFailure } from "../remote.ts";

/** A task for a package manager, split so that `package` can choose the manager and observe in one go. */
export interface Request {
  readonly observation: Script;
  decide(output: Buffer): Promise<Plan>;
}

export const NAME_ARG = {
  type: "array",
  items: { type: "string", minLength: 1 },
} as const;

export const LOCK_ARG = {
  type: "integer",
  minimum: 0,
  default: 60,
  description: "Seconds to wait while another program holds the package manager's lock.",
} as const;

const LOCKED = /Could not get lock|already locked by|Failed to obtain rpm transaction lock/;

/** Runs a package manager, again and again while another holds its lock. */
export async function runUnlocked(task: TaskContext, purpose: string, script: Script, lockSeconds: number) {
  const deadline = performance.now() + lockSeconds * 1000;
  for (let attempt = 0; ; attempt += 1) {
    const outcome = await task.host.run(sh`export LC_ALL=C LANGUAGE=\n${script}`, { foreign: true });
    if (outcome.status === 0) return outcome;
    const stderr = outputText(outcome.stderr);
    if (!LOCKED.test(stderr)) throw scriptFailure(purpose, outcome);
    if (performance.now() >= deadline) {
      const message = `Could not ${purpose}: another program held the package lock for ${lockSeconds} s`;
      throw new TaskFailure(
        message,
        { rc: outcome.status, stderr },
        { hint: "Raise 'lock_timeout' to wait longer." },
      );
    }
    if (attempt === 0) task.progress("Waiting for the package lock");
    await setTimeout(Math.min(2000, 250 * 2 ** attempt), undefined, { signal: task.signal });
  }
}

export async function planRequest(request: Request, task: TaskContext, lockSeconds: number): Promise<Plan> {
  const { stdout } = await runUnlocked(task, "look up the packages", request.observation, lockSeconds);
  return request.decide(stdout);
}

export const requireTool = (tool: string): Script =>
  sh`command -v ${tool} || { echo ${`This host has no ${tool}`} >&2; false; }`;

export const isGlob = (text: string): boolean => /[*?]/.test(text);

/** Matches whole names and versions, in which only `*` and `?` are special. */
export function globMatcher(glob: string): (text: string) => boolean {
  if (!isGlob(glob)) return (text) => text === glob;
  const source = glob
    .replaceAll(/[^\w*?]/g, "\\$&")
    .replaceAll("?", ".")
    .replaceAll(/\*+/g, ".*");
  const pattern = new RegExp(`^${source}$`);
  return (text) => pattern.test(text);
}

const listed = (lines: readonly string[]) => lines.map((line) => `${line}\n`).join("");

export const packageDiff = (before: readonly string[], after: readonly string[]): Diff[] => [
  { path: "packages", before: listed(before), after: listed(after) },
];
