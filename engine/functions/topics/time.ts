import { KeelsonError } from "../../errors.ts";
import { own } from "../../values.ts";
import { readingOf, secondsSince1970, timeText, type Reading } from "../clock.ts";
import { callable, filter, method } from "../definition.ts";
import { flag, map, optional, text } from "../parameters.ts";
import { formatTime, parseTime } from "../time-format.ts";

function reading(time: string): Reading {
  const found = readingOf(time);
  if (found) return found;
  throw new KeelsonError(`'${time}' is not a time`, { hint: "Make one with to_datetime or now()." });
}

const SAMPLE = "('2030-01-02 03:04:05' | to_datetime)";

export const TIME = [
  filter({
    name: "strftime",
    summary: "Fills in a format with the present time, or one given in seconds since 1970.",
    example: ["'%F %T' | strftime(86400, utc=true)", "1970-01-02 00:00:00"],
    parameters: [text("format"), optional(text("second")), flag("utc", false)],
    run: (format, seconds, utc) =>
      formatTime(format, seconds === null ? Date.now() / 1000 : Number(seconds), utc),
  }),
  callable({
    name: "now",
    summary: "The present time.",
    example: ["now(utc=true).year > 2000", true],
    parameters: [flag("utc", false), text("fmt", "%F %T")],
    run: (utc, format) => formatTime(format, Date.now() / 1000, utc),
  }),
  filter({
    name: "to_datetime",
    summary:
      "The time that a text holds. A time has `.year` to `.second`; one less another has `.days` and `.seconds`.",
    example: [`(${SAMPLE} - ('1/1/30' | to_datetime('%d/%m/%y'))).days`, 1],
    parameters: [text("text"), text("format", "%Y-%m-%d %H:%M:%S")],
    run: (text, format) => timeText(parseTime(text, format)),
  }),
  method({
    name: "strftime",
    summary: "A time in a format.",
    example: [`${SAMPLE}.strftime('%d %b')`, "02 Jan"],
    parameters: [text("time"), text("format")],
    run(time, format) {
      const found = reading(time);
      // Only these depend on the zone. Without them, a time that summer time skips stays as written.
      return /%[sz]/.test(format)
        ? formatTime(format, secondsSince1970(found), found.isUtc)
        : formatTime(format, found.clock.getTime() / 1000, true);
    },
  }),
  method({
    name: "timestamp",
    summary: "A time in seconds since 1970.",
    example: ["('1970-01-02Z' | to_datetime('%F%z')).timestamp()", 86_400],
    parameters: [text("time")],
    run: (time) => secondsSince1970(reading(time)),
  }),
  method({
    name: "isoformat",
    summary: "A time as ISO 8601 writes it.",
    example: [`${SAMPLE}.isoformat()`, "2030-01-02T03:04:05"],
    parameters: [text("time")],
    run: (time) => timeText(reading(time)).replace(" ", "T"),
  }),
  method({
    name: "weekday",
    summary: "A time's day of the week, from 0 for Monday.",
    example: [`${SAMPLE}.weekday()`, 2],
    parameters: [text("time")],
    run: (time) => (reading(time).clock.getUTCDay() + 6) % 7,
  }),
  method({
    name: "total_seconds",
    summary: "The difference of two times in seconds.",
    example: [`(${SAMPLE} - ('2030-01-02' | to_datetime('%F'))).total_seconds()`, 11_045],
    parameters: [map("difference")],
    run(difference) {
      const part = (name: string) => Number(own(difference, name));
      const total = part("days") * 86_400 + part("seconds") + part("microseconds") / 1e6;
      if (Number.isNaN(total)) throw new KeelsonError("'total_seconds' needs the difference of two times");
      return total;
    },
  }),
];
