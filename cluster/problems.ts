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
    const text = `${message}${message.endsWith("?") ? "" : "."}${hint ? ` ${hint}` : ""}`;
    const named = hostsByText.get(text) ?? new Set();
    for (const host of hosts) named.add(host);
    hostsByText.set(text, named);
  }
  return [...hostsByText].map(([text, hosts]) => (hosts.size ? `${[...hosts].join(", ")}: ${text}` : text));
}

/** Collects all that preflight has to say, so that one problem hides as few others as it can. */
export class Findings {
  readonly problems: Problem[] = [];
  readonly warnings: Problem[] = [];

  add(problems: Iterable<Problem>): void {
    for (const problem of problems) this.problems.push(problem);
  }

  /** Does nothing without a message, so that it can take a rule's answer. */
  refuse(hosts: readonly string[], message: string | undefined, hint?: string): void {
    if (message !== undefined) this.problems.push({ hosts, message, hint });
  }

  warn(hosts: readonly string[], message: string, hint?: string): void {
    this.warnings.push({ hosts, message, hint });
  }

  /** What `work` gives, or nothing if it fails with a problem. */
  async attempt<Result>(
    hosts: readonly string[],
    work: () => Result | Promise<Result>,
  ): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      this.problems.push(problemOf(error, hosts));
      return undefined;
    }
  }
}
