import { KeelsonError } from "../engine/errors.ts";

/** A reason not to go ahead, or a warning. */
export interface Problem {
  /** The hosts that it concerns; none if it is about the cluster. */
  readonly hosts: readonly string[];
  readonly message: string;
  readonly hint?: string;
}

/** The problem that a KeelsonError stands for. Any other error is thrown on. */
export function problemOf(error: unknown, hosts: readonly string[] = []): Problem {
  if (!(error instanceof KeelsonError)) throw error;
  return { hosts, message: error.message, hint: error.hint };
}

/** A line for each distinct problem, naming all the hosts that have it. */
export function describeProblems(problems: readonly Problem[]): string[] {
  const hostsByText = new Map<string, Set<string>>();
  for (const { hosts, message, hint } of problems) {
    const text = `${message}.${hint ? ` ${hint}` : ""}`;
    const named = hostsByText.get(text) ?? new Set();
    for (const host of hosts) named.add(host);
    hostsByText.set(text, named);
  }
  return [...hostsByText].map(([text, hosts]) => (hosts.size ? `${[...hosts].join(", ")}: ${text}` : text));
}
