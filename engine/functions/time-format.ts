// strftime's formats, for writing times and for reading them.
import { KeelsonError } from "../errors.ts";
import { DAY_MS, type Reading } from "./clock.ts";

const COMPOSITES: Partial<Record<string, string>> = { F: "%Y-%m-%d", T: "%H:%M:%S" };
const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

const expanded = (format: string) =>
  format.replace(/%(.)/g, (whole, code: string) => COMPOSITES[code] ?? whole);

function unsupported(code: string, known: object): KeelsonError {
  const hint = `Use ${[...Object.keys(COMPOSITES), ...Object.keys(known)].map((each) => `%${each}`).join(" ")}.`;
  return new KeelsonError(`The time format '%${code}' is not supported`, { hint });
}

export function formatTime(format: string, seconds: number, utc: boolean): string {
  const moment = new Date(Math.round(seconds * 1000));
  if (Number.isNaN(moment.getTime())) throw new KeelsonError(`${seconds} seconds is not a valid time`);
  const offset = utc ? 0 : -moment.getTimezoneOffset();
  const clock = new Date(moment.getTime() + offset * 60_000);
  const padded = (value: number, width = 2, fill = "0") => String(value).padStart(width, fill);
  const [year, hour] = [clock.getUTCFullYear(), clock.getUTCHours()];
  const [month = "", weekday = ""] = [MONTHS[clock.getUTCMonth()], WEEKDAYS[clock.getUTCDay()]];
  const fields: Partial<Record<string, string>> = {
    Y: String(year),
    y: padded(year % 100),
    m: padded(clock.getUTCMonth() + 1),
    d: padded(clock.getUTCDate()),
    e: padded(clock.getUTCDate(), 2, " "),
    j: padded(Math.floor((clock.getTime() - Date.UTC(year, 0)) / DAY_MS) + 1, 3),
    H: padded(hour),
    I: padded(hour % 12 || 12),
    p: hour < 12 ? "AM" : "PM",
    M: padded(clock.getUTCMinutes()),
    S: padded(clock.getUTCSeconds()),
    f: padded(clock.getUTCMilliseconds() * 1000, 6),
    s: String(Math.floor(moment.getTime() / 1000)),
    z: (offset < 0 ? "-" : "+") + padded(Math.floor(Math.abs(offset) / 60)) + padded(Math.abs(offset) % 60),
    w: String(clock.getUTCDay()),
    u: String(clock.getUTCDay() || 7),
    a: weekday.slice(0, 3),
    A: weekday,
    b: month.slice(0, 3),
    B: month,
    "%": "%",
  };
  return expanded(format).replace(/%(.?)/g, (_, code: string) => {
    const field = fields[code];
    if (field === undefined) throw unsupported(code, fields);
    return field;
  });
}

const anyOf = (names: readonly string[], length?: number) =>
  names.map((name) => name.slice(0, length)).join("|");
const SIXTY = "[0-5]\\d|\\d";
const TWELVE = "1[0-2]|0?[1-9]";

const PATTERNS: Partial<Record<string, string>> = {
  Y: "\\d{4}",
  y: "\\d\\d",
  m: TWELVE,
  d: "3[01]|[12]\\d|0?[1-9]",
  H: "2[0-3]|[01]?\\d",
  I: TWELVE,
  p: "[AP]M",
  M: SIXTY,
  S: SIXTY,
  f: "\\d{1,6}",
  z: "Z|[+-]\\d\\d:?\\d\\d",
  Z: "UTC|GMT",
  a: anyOf(WEEKDAYS, 3),
  A: anyOf(WEEKDAYS),
  b: anyOf(MONTHS, 3),
  B: anyOf(MONTHS),
  "%": "%",
};

/** A time with an offset is moved to UTC, so that any two compare correctly as text. */
export function parseTime(text: string, format: string): Reading {
  const codes: string[] = [];
  const source = expanded(format).replace(/%(.?)|(\s+)|\W/g, (whole, code?: string, blanks?: string) => {
    if (code === undefined) return blanks ? "\\s+" : `\\${whole}`;
    if (!PATTERNS[code]) throw unsupported(code, PATTERNS);
    codes.push(code);
    return `(${PATTERNS[code]})`;
  });
  const match = new RegExp(`^${source}$`, "i").exec(text);
  if (!match) throw new KeelsonError(`'${text}' is not a time in the format '${format}'`);
  const {
    Y,
    y,
    m,
    d = 1,
    H,
    I,
    p,
    M = 0,
    S = 0,
    f = 0,
    z,
    b,
    B,
  } = Object.fromEntries(codes.map((code, index) => [code, match[index + 1]?.toUpperCase()]));
  const year = y === undefined ? Number(Y ?? 1900) : Number(y) + (Number(y) < 69 ? 2000 : 1900);
  const month = m ? Number(m) - 1 : MONTHS.findIndex((name) => name.toUpperCase().startsWith(b ?? B ?? ""));
  const hour = I === undefined ? Number(H ?? 0) : (Number(I) % 12) + (p === "PM" ? 12 : 0);
  const clock = new Date(0);
  clock.setUTCFullYear(year, month, Number(d));
  if (clock.getUTCMonth() !== month) throw new KeelsonError(`'${text}' is not a day of the calendar`);
  const [, sign = "", hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)/.exec(z ?? "") ?? [];
  const offset = Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
  clock.setUTCHours(hour, Number(M) - offset, Number(S), Number(String(f).padEnd(3, "0").slice(0, 3)));
  return { clock, isUtc: z !== undefined };
}
