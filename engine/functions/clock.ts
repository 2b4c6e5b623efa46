// There is no date type. A time is text as Python prints one, which also sorts correctly.
import type { ValueMap } from "../values.ts";

const TIME_TEXT = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(\.\d{6})?(\+00:00)?$/;

export interface Reading {
  /** Its UTC fields are what the clock shows. */
  readonly clock: Date;
  /** Otherwise it is in no zone, and counts as local. */
  readonly isUtc: boolean;
}

export function readingOf(text: string): Reading | undefined {
  const [, day, time, fraction = "", zone] = TIME_TEXT.exec(text) ?? [];
  if (day === undefined) return undefined;
  const clock = new Date(`${day}T${time}${fraction}Z`);
  return Number.isNaN(clock.getTime()) ? undefined : { clock, isUtc: zone !== undefined };
}

export const timeText = ({ clock, isUtc }: Reading): string =>
  clock
    .toISOString()
    .replace("T", " ")
    .replace(/(\.\d+)Z/, (_, fraction: string) => (fraction === ".000" ? "" : `${fraction}000`)) +
  (isUtc ? "+00:00" : "");

export const secondsSince1970 = ({ clock, isUtc }: Reading): number =>
  new Date(clock.toISOString().slice(0, isUtc ? undefined : -1)).getTime() / 1000;

const FIELDS = new Map<string, (clock: Date) => number>([
  ["year", (clock) => clock.getUTCFullYear()],
  ["month", (clock) => clock.getUTCMonth() + 1],
  ["day", (clock) => clock.getUTCDate()],
  ["hour", (clock) => clock.getUTCHours()],
  ["minute", (clock) => clock.getUTCMinutes()],
  ["second", (clock) => clock.getUTCSeconds()],
]);

/** `time.year` and its like. */
export function timeField(text: string, name: string): number | undefined {
  const reading = readingOf(text);
  return reading && FIELDS.get(name)?.(reading.clock);
}

export const DAY_MS = 86_400_000;

/** Python's timedelta. Undefined unless both are times, and both in a zone or both in none. */
export function timeBetween(later: string, earlier: string): ValueMap | undefined {
  const [to, from] = [readingOf(later), readingOf(earlier)];
  if (!to || !from || to.isUtc !== from.isUtc) return undefined;
  const span = to.clock.getTime() - from.clock.getTime();
  const days = Math.floor(span / DAY_MS);
  const rest = span - days * DAY_MS;
  return { days, seconds: Math.floor(rest / 1000), microseconds: (rest % 1000) * 1000 };
}
