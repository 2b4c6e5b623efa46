// Jobs and variables in a crontab's lines.
import { KeelsonError } from "../../../errors.ts";
import { replaceLines } from "../lines.ts";

/** Ansible's, so that either tool finds the jobs of the other. */
const MARKER = "#Ansible: ";

const jobNameIn = (line: string) => (line.startsWith(MARKER) ? line.slice(MARKER.length) : undefined);
const variableIn = (line: string) => /^\s*([^\s#=]+)\s*=/.exec(line)?.[1];

export const namesIn = (lines: readonly string[]) => ({
  jobs: lines.flatMap((line) => jobNameIn(line) ?? []),
  envs: lines.flatMap((line) => variableIn(line) ?? []),
});

/** The lines with the job once under its marker, or with no `job`, not at all. */
export function withJob(lines: readonly string[], name: string, job: string | undefined): string[] {
  const marker = MARKER + name;
  const isMarked = (index: number) => lines[index - 1]?.startsWith(MARKER);
  const isOurs = (line: string, index: number) =>
    line === marker || (lines[index - 1] === marker && !line.startsWith(MARKER));
  const wanted = job === undefined ? [] : [marker, job];
  const first = lines.indexOf(marker);
  if (first >= 0) return lines.filter((line, index) => !isOurs(line, index)).toSpliced(first, 0, ...wanted);
  // A job that someone wrote by hand is adopted, so that it does not run twice.
  const twin = lines.findIndex((line, index) => line === job && !isMarked(index));
  return twin < 0 ? [...lines, ...wanted] : lines.toSpliced(twin, 0, marker);
}

/** cron has no escapes: a value ends at the next quote of the kind that began it. */
export function declaration(name: string, value: string): string {
  const quote = ['"', "'"].find((each) => !value.includes(each));
  if (!quote) throw new KeelsonError(`cron cannot hold the value of ${name}, which has both kinds of quote`);
  return `${name}=${quote}${value}${quote}`;
}

interface Neighbour {
  readonly insertafter?: string;
  readonly insertbefore?: string;
}

export function withVariable(
  lines: readonly string[],
  name: string,
  wanted: string | undefined,
  { insertafter, insertbefore }: Neighbour,
): string[] {
  const isOurs = (line: string) => variableIn(line) === name;
  if (wanted === undefined) return replaceLines(lines, isOurs, []);
  if (lines.some(isOurs)) return lines.map((line) => (isOurs(line) ? wanted : line));
  const neighbour = insertafter || insertbefore;
  const at = neighbour ? lines.findIndex((line) => variableIn(line) === neighbour) : 0;
  if (at < 0) throw new KeelsonError(`The crontab has no variable ${neighbour} to put ${name} beside`);
  return lines.toSpliced(insertafter ? at + 1 : at, 0, wanted);
}

const TIME_FIELDS = {
  minute: { least: 0, most: 59, names: undefined },
  hour: { least: 0, most: 23, names: undefined },
  day: { least: 1, most: 31, names: undefined },
  month: { least: 1, most: 12, names: /^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/i },
  weekday: { least: 0, most: 7, names: /^(sun|mon|tue|wed|thu|fri|sat)/i },
};

type TimeField = keyof typeof TIME_FIELDS;

/** Nothing else checks a file in /etc/cron.d, and one bad field has cron ignore all its jobs. */
function timeField(field: TimeField, given: string): string {
  const { least, most, names } = TIME_FIELDS[field];
  const isValue = (word: string) =>
    /^\d+$/.test(word) ? Number(word) >= least && Number(word) <= most : names?.test(word);
  const isRange = (range: string) => {
    const match = /^(?:\*|(\w+)(?:-(\w+))?|(\w+)?~(\w+)?)(?:\/0*[1-9]\d*)?$/.exec(range);
    return match?.slice(1).every((word: string | undefined) => word === undefined || isValue(word));
  };
  if (given.trim().split(",").every(isRange)) return given.trim();
  throw new KeelsonError(`${JSON.stringify(given)} is not a valid '${field}'`, {
    hint: `Write *, a number from ${least} to ${most}, a range, a step such as */2, or a list of those.`,
  });
}

export function scheduleOf(args: Readonly<Record<TimeField, string>> & { special_time?: string }): string {
  const fields = (Object.keys(TIME_FIELDS) as TimeField[]).map((field) => timeField(field, args[field]));
  if (!args.special_time) return fields.join(" ");
  if (fields.every((field) => field === "*")) return `@${args.special_time}`;
  throw new KeelsonError("'special_time' cannot be combined with a minute, hour, day, month or weekday");
}
