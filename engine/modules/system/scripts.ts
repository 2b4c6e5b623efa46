import type { Host } from "../../transport/host.ts";
import { Script, sh } from "../../transport/script.ts";
import type { Query } from "../files/query.ts";
import { scriptFailure } from "../remote.ts";

export const textQuery = (script: Script): Query<string> => ({
  script,
  parse: (output) => output.toString(),
});

/** Several questions for one round trip. A question that fails fails them all. */
export function questions<Name extends string>(asked: Readonly<Record<Name, Script | undefined | false>>) {
  const entries = Object.entries<Script | undefined | false>(asked);
  return {
    script: Script.join(entries.map(([, script]) => sh`{ ${script || sh`:`}\n} || exit; printf '\\0'`)),
    /** Each question's output. It is empty for one that was not asked. */
    answers(output: Buffer): Record<Name, string> {
      const texts = output.toString().split("\0");
      const answers = entries.map(([name], index) => [name, texts[index] ?? ""]);
      return Object.fromEntries(answers) as Record<Name, string>;
    },
  };
}

export interface Step {
  /** Completes "Could not ...". */
  readonly purpose: string;
  readonly script: Script;
}

interface StepOptions {
  /** For the one step that reads it. */
  readonly stdin?: string;
  /** Runs last, to see what the steps made. */
  readonly report?: Script;
}

/** Runs steps in one round trip, up to the first that fails, and returns the output of `report`. */
export async function runSteps(host: Host, steps: readonly Step[], { stdin, report }: StepOptions = {}) {
  const scripts = steps.map(({ script }) => sh`{ ${script}\n} >&2 || exit; printf .`);
  const { status, stdout, stderr } = await host.run(Script.join([...scripts, report ?? sh`:`]), { stdin });
  if (status === 0) return stdout.subarray(steps.length);
  const purpose = steps[stdout.length]?.purpose ?? "see the outcome";
  throw scriptFailure(purpose, { status, stderr });
}
