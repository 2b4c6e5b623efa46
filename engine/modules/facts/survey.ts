import { Script, sh } from "../../transport/script.ts";
import { entriesOf, type ValueMap } from "../../values.ts";

/** What a host answered: a file's text by its path, or a probe's output by its name. Empty if absent. */
export type Survey = (name: string) => string;

/** One family of facts: what to ask the host, and what its answers mean. */
export interface Collector {
  /** The names that select it in `gather_subset`. */
  readonly subsets: readonly string[];
  /** Whether it belongs to the subset `min`. */
  readonly minimal: boolean;
  readonly files?: readonly string[];
  /** Shell code by name. Builtins are nearly free; each program costs every play a millisecond a host. */
  readonly probes?: Readonly<Record<string, Script>>;
  facts(survey: Survey): ValueMap;
}

/** The one text that may imitate a heading. It is read last, and everything after its own is taken whole. */
export const ENVIRONMENT = "/proc/self/environ";

const heading = (name: string) => `\n==> ${name} <==\n`;

/** One `head` reads every file, and the probes label their output in its manner. */
export function surveyScript(collectors: readonly Collector[]): Script {
  const probes = collectors.flatMap(({ probes = {} }) => Object.entries(probes));
  const files = new Set(collectors.flatMap(({ files = [] }) => files));
  if (files.delete(ENVIRONMENT)) files.add(ENVIRONMENT);
  return sh`{
    ${Script.join(probes.map(([name, probe]) => sh`printf %s ${heading(name)}\n${probe}`))}
    echo
    head -n 100000 /dev/null ${[...files]}
  } 2>/dev/null || :`;
}

export function parseSurvey(output: string): Survey {
  const [labelled = "", ...environment] = output.split(heading(ENVIRONMENT));
  const answers = new Map([[ENVIRONMENT, environment.join(heading(ENVIRONMENT))]]);
  const parts = labelled.split(/^==> (.+) <==$/m);
  for (let index = 1; index < parts.length; index += 2) {
    answers.set(parts[index] ?? "", parts[index + 1]?.trim() ?? "");
  }
  return (name) => answers.get(name) ?? "";
}

/** Each line that has any words, as its words. */
export const rowsOf = (text: string): string[][] =>
  text.split("\n").flatMap((line) => (line.trim() === "" ? [] : [line.trim().split(/\s+/)]));

/** Each line that has `separator`, as what stands before and after it. */
export const pairsOf = (text: string, separator: string): [string, string][] =>
  text.split("\n").flatMap((line): [string, string][] => {
    const at = line.indexOf(separator);
    return at < 0 ? [] : [[line.slice(0, at).trim(), line.slice(at + separator.length).trim()]];
  });

/** Prints the first of `programs` that is on the PATH. */
export const firstInstalled = (programs: readonly string[]): Script =>
  sh`for program in ${programs}; do
    if command -v "$program" >/dev/null; then echo "$program"; break; fi
  done`;

/** Prints those of `paths` that exist. */
export const existing = (paths: readonly string[]): Script =>
  sh`for path in ${paths}; do if [ -e "$path" ]; then echo "$path"; fi; done`;

/** The map without the keys that the host had no value for. */
export const defined = (map: ValueMap): ValueMap => Object.fromEntries(entriesOf(map));

/** Facts, and the result that lists them under Ansible's long names. */
export const factsPlan = (facts: ValueMap) => ({
  facts,
  result: {
    ansible_facts: Object.fromEntries(entriesOf(facts).map(([name, value]) => [`ansible_${name}`, value])),
  },
});
