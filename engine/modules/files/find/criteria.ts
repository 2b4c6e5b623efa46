// find's arguments, as tests.
import { TextDecoder } from "node:util";
import { KeelsonError } from "../../../errors.ts";
import { pythonRegex } from "../../../functions/regex.ts";
import { wildcardMatcher } from "../../../wildcard.ts";
import { splitLines } from "../lines.ts";
import { parseMode } from "../mode.ts";
import type { Status } from "../status.ts";
import type { FindArgs } from "./args.ts";

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const BYTES = { b: 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40 };
const STAMPS = { atime: "accessed", ctime: "changed", mtime: "modified" } as const;

/** "At least this much" or, with a minus sign, "at most". */
function bound(name: string, text: string | undefined, units: Readonly<Record<string, number>>) {
  if (text === undefined) return () => true;
  const [, sign, digits, unit] = /^(-?)(\d+)([a-z]?)$/.exec(text.trim().toLowerCase()) ?? [];
  const limit = Number(digits) * (unit ? Number(units[unit]) : 1);
  if (Number.isNaN(limit)) {
    const known = Object.keys(units).join(", ");
    throw new KeelsonError(`${name} must be a whole number with one of the units ${known}, not '${text}'`);
  }
  return (amount: number) => (sign ? amount <= limit : amount >= limit);
}

function startMatcher(pattern: string) {
  const regex = pythonRegex(pattern, "y");
  return (text: string) => {
    regex.lastIndex = 0;
    return regex.test(text);
  };
}

/** In Python's wildcards, a backslash is plain text. */
const globMatcher = (pattern: string) =>
  wildcardMatcher(/[*?[]/.test(pattern) ? pattern.replaceAll("\\", "\\\\") : pattern);

function nameTest({ patterns, excludes, use_regex, hidden }: FindArgs) {
  const matcher = use_regex ? startMatcher : globMatcher;
  const [wanted, unwanted] = [patterns.map(matcher), excludes.map(matcher)];
  return (name: string) =>
    (hidden || !name.startsWith(".")) &&
    (wanted.length === 0 || wanted.some((matches) => matches(name))) &&
    !unwanted.some((matches) => matches(name));
}

function modeTest({ mode, exact_mode }: FindArgs) {
  if (!mode) return () => true;
  const bits = parseMode(mode)(0, { isDirectory: false, umask: 0 });
  return (actual: number) => (exact_mode ? actual === bits : (actual & bits) !== 0);
}

/** Everything that can be told without reading a file. `now` is the host's time. */
export function statusTest(args: FindArgs) {
  const [hasName, hasMode] = [nameTest(args), modeTest(args)];
  const [hasAge, hasSize] = [bound("age", args.age, SECONDS), bound("size", args.size, BYTES)];
  return (name: string, status: Status, now: number): boolean =>
    (args.file_type === "any" || args.file_type === status.type) &&
    hasName(name.slice(name.lastIndexOf("/") + 1)) &&
    hasAge(now - Math.floor(status[STAMPS[args.age_stamp]].seconds)) &&
    (status.type !== "file" || hasSize(status.size)) &&
    hasMode(status.mode);
}

function decoderFor(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding.replace(/^latin-/i, "latin"));
  } catch (cause) {
    throw new KeelsonError(`'${encoding}' is not an encoding that find knows`, { cause });
  }
}

export function contentTest({ contains, read_whole_file, encoding, file_type }: FindArgs) {
  if (contains === undefined) return undefined;
  if (file_type !== "file") throw new KeelsonError(`contains needs 'file_type: file', not '${file_type}'`);
  const [decoder, anywhere, atStart] = [decoderFor(encoding), pythonRegex(contains), startMatcher(contains)];
  return (bytes: Buffer): boolean => {
    const text = decoder.decode(bytes).replace(/\r\n?/g, "\n");
    return read_whole_file ? anywhere.test(text) : splitLines(text).some(atStart);
  };
}
