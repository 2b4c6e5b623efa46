import { randomUUID } from "node:crypto";
import { KeelsonError } from "../../errors.ts";
import type { Host, RunOptions } from "../../transport/host.ts";
import { Script, sh } from "../../transport/script.ts";
import { runOrFail } from "../remote.ts";

/** A question for a host. Its script changes nothing, and exits only to report a failure. */
export interface Query<Answer> {
  readonly script: Script;
  readonly parse: (output: Buffer) => Answer;
}

type Answers<Queries> = {
  -readonly [Index in keyof Queries]: Queries[Index] extends Query<infer Answer> ? Answer : never;
};

/** Stands in for a question that need not be asked. */
export const NO_QUERY: Query<undefined> = { script: sh`:`, parse: () => undefined };

/** Asks any number of questions in one round trip. `purpose` completes "Could not ...". */
export async function ask<const Queries extends readonly Query<unknown>[]>(
  host: Host,
  purpose: string,
  queries: Queries,
  options?: RunOptions,
): Promise<Answers<Queries>> {
  const boundary = randomUUID();
  const script = Script.join(queries.flatMap((query) => [query.script, sh`printf %s ${boundary}`]));
  const output = await runOrFail(host, purpose, script, options);
  let start = 0;
  return queries.map((query) => {
    const end = output.indexOf(boundary, start);
    if (end < 0) throw new KeelsonError(`Could not ${purpose}: the host's answer is incomplete`);
    const answer = output.subarray(start, end);
    start = end + boundary.length;
    return query.parse(answer);
  }) as Answers<Queries>;
}

/** Commands in order, up to the first that fails. `set -e` would not do, as a caller's `||` turns it off. */
export const steps = (commands: readonly Script[]): Script =>
  Script.join(commands.map((command) => sh`{ ${command}\n} || exit`));

export const failWith = (message: Script): Script => sh`{ printf '%s\\n' ${message} >&2; exit 1; }`;
