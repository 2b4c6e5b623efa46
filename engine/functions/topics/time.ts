import { KeelsonError } from "../../errors.ts";
import { callable, filter } from "../definition.ts";
import { flag, optional, text } from "../parameters.ts";

const COMPOSITES: Partial<Record<string, string>> = { F: "%Y-%m-%d", T: "%H:%M:%S" };

function strftime(format: string, seconds: number | null, utc: boolean): string {
  const moment = new Date(seconds === null ? Date.now() : seconds * 1000);
  if (Number.isNaN(moment.getTime())) throw new KeelsonError(`${seconds} seconds is not a valid time`);
  const offset = utc ? 0 : -moment.getTimezoneOffset();
  const clock = new Date(moment.getTime() + offset * 60_000);
  const two = (value: number) => String(value).padStart(2, "0");
  const word = (options: Intl.DateTimeFormatOptions) =>
    clock.toLocaleString("en-US", { ...options, timeZone: "UTC" });
  const fields: Partial<Record<string, () => string>> = {
    Y: () => String(clock.getUTCFullYear()),
    y: () => two(clock.getUTCFullYear() % 100),
    m: () => two(clock.getUTCMonth() + 1),
    d: () => two(clock.getUTCDate()),
    H: () => two(clock.getUTCHours()),
    M: () => two(clock.getUTCMinutes()),
    S: () => two(clock.getUTCSeconds()),
    s: () => String(Math.floor(moment.getTime() / 1000)),
    z: () => (offset < 0 ? "-" : "+") + two(Math.floor(Math.abs(offset) / 60)) + two(Math.abs(offset) % 60),
    a: () => word({ weekday: "short" }),
    A: () => word({ weekday: "long" }),
    b: () => word({ month: "short" }),
    B: () => word({ month: "long" }),
    "%": () => "%",
  };
  return format
    .replace(/%(.)/g, (whole, code: string) => COMPOSITES[code] ?? whole)
    .replace(/%(.?)/g, (whole, code: string) => {
      const field = fields[code];
      if (field) return field();
      const hint = `Use ${[...Object.keys(COMPOSITES), ...Object.keys(fields)].map((each) => `%${each}`).join(" ")}.`;
      throw new KeelsonError(`The time format '${whole}' is not supported`, { hint });
    });
}

export const TIME = [
  filter({
    name: "strftime",
    summary: "Fills in a format with the present time, or one given in seconds since 1970.",
    example: ["'%F %T' | strftime(86400, utc=true)", "1970-01-02 00:00:00"],
    parameters: [text("format"), optional(text("second")), flag("utc", false)],
    run: (format, seconds, utc) => strftime(format, seconds === null ? null : Number(seconds), utc),
  }),
  callable({
    name: "now",
    summary: "The present time, as text.",
    example: ["now(utc=true, fmt='%Y') | int > 2000", true],
    parameters: [flag("utc", false), text("fmt", "%F %T")],
    run: (utc, format) => strftime(format, null, utc),
  }),
];
