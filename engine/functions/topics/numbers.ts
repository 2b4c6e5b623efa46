import { KeelsonError } from "../../errors.ts";
import type { Value } from "../../values.ts";
import { callable, filter, test } from "../definition.ts";
import { fixed } from "../format.ts";
import { exactly, limitItems } from "../limits.ts";
import { ARITHMETIC } from "../operators.ts";
import { any, choice, flag, integer, number, optional, text } from "../parameters.ts";
import { isNumeric } from "../semantics.ts";

const PREFIXES: Partial<Record<string, number>> = { b: 2, o: 8, x: 16 };
const UNITS = "BKMGTPEZY";

const digitsOf = (text: string): string => text.trim().replace(/(?<=\w)_(?=[\da-z])/gi, "");

function toFloat(value: Value): number | undefined {
  if (isNumeric(value)) return Number(value);
  const digits = typeof value === "string" ? digitsOf(value) : "";
  const isDecimal = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(digits);
  return isDecimal && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}

/** Base 0 goes by the prefix, as in Python. */
function parseInteger(text: string, base: number): number | undefined {
  const [, sign = "", unsigned = ""] = /^([-+]?)([\da-z]+)$/.exec(digitsOf(text).toLowerCase()) ?? [];
  const prefixed = unsigned.startsWith("0") ? PREFIXES[unsigned.charAt(1)] : undefined;
  const radix = base || (prefixed ?? 10);
  const digits = prefixed === radix ? unsigned.slice(2) : unsigned;
  const valid = digits !== "" && Array.from(digits).every((digit) => parseInt(digit, 36) < radix);
  return valid ? parseInt(sign + digits, radix) : undefined;
}

function finite(result: number): number {
  if (!Number.isFinite(result)) throw new KeelsonError("The result is not a finite number");
  return result + 0;
}

function round(value: number, precision: number, method: "common" | "ceil" | "floor"): number {
  if (method !== "common") return Math[method](value * 10 ** precision) / 10 ** precision;
  if (precision >= 0) return Number(fixed(value, precision));
  return Number(fixed(value / 10 ** -precision, 0)) * 10 ** -precision;
}

function unitIndex(unit: string): number {
  const index = UNITS.indexOf(unit.charAt(0).toUpperCase());
  if (index < 0)
    throw new KeelsonError(`Unknown unit '${unit}'`, { hint: "Use B, K, M, G, T, P, E, Z or Y." });
  return index;
}

const parity = (name: string, remainder: number) =>
  test({
    name,
    summary: `Whether a number is ${name}.`,
    example: [`${2 + remainder} is ${name}`, true],
    parameters: [number("value")],
    run: (value) => Math.abs(value % 2) === remainder,
  });

export const NUMBERS = [
  filter({
    name: "int",
    summary: "A value as a whole number, or `default` if it is not a number.",
    example: ["'42.9' | int", 42],
    parameters: [any("value"), any("default", 0), integer("base", 10)],
    run(value, fallback, base) {
      const result = (typeof value === "string" ? parseInteger(value, base) : undefined) ?? toFloat(value);
      return result === undefined ? fallback : exactly(Math.trunc(result));
    },
  }),
  filter({
    name: "float",
    summary: "A value as a number, or `default` if it is not one.",
    example: ["'1.5' | float", 1.5],
    parameters: [any("value"), any("default", 0)],
    run: (value, fallback) => toFloat(value) ?? fallback,
  }),
  filter({
    name: "abs",
    summary: "A number without its sign.",
    example: ["-3 | abs", 3],
    parameters: [number("value")],
    run: Math.abs,
  }),
  filter({
    name: "round",
    summary: "Rounds to the nearest (a tie goes to the even digit), up or down.",
    example: ["2.567 | round(1)", 2.6],
    parameters: [
      number("value"),
      integer("precision", 0),
      choice("method", ["common", "ceil", "floor"], "common"),
    ],
    run: (value, precision, method) => finite(round(value, precision, method)),
  }),
  filter({
    name: "pow",
    summary: "A number raised to a power.",
    example: ["2 | pow(10)", 1024],
    parameters: [number("x"), number("y")],
    run: ARITHMETIC["**"],
  }),
  filter({
    name: "root",
    summary: "A number's square root, or its root to another base.",
    example: ["81 | root", 9],
    parameters: [number("x"), number("base", 2)],
    run: (value, base) => finite(value ** (1 / base)),
  }),
  filter({
    name: "log",
    summary: "A number's natural logarithm, or its logarithm to another base.",
    example: ["1000 | log(10)", 3],
    parameters: [number("x"), number("base", Math.E)],
    run: (value, base) => finite(base === 10 ? Math.log10(value) : Math.log(value) / Math.log(base)),
  }),
  filter({
    name: "human_readable",
    summary: "A count of bytes or bits with a unit, in powers of 1024.",
    example: ["1536 | human_readable", "1.50 KB"],
    parameters: [number("size"), flag("isbits", false), optional(text("unit"))],
    run(size, bits, unit) {
      const fitting = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), UNITS.length - 1);
      const index = unit === null ? fitting : unitIndex(unit);
      const suffix = index === 0 ? (bits ? "bits" : "Bytes") : UNITS.charAt(index) + (bits ? "b" : "B");
      return `${fixed(size / 1024 ** index, 2)} ${suffix}`;
    },
  }),
  filter({
    name: "human_to_bytes",
    summary: "The count of bytes or bits in a size such as 10G, in powers of 1024.",
    example: ["'1.5 KB' | human_to_bytes", 1536],
    parameters: [text("size"), optional(text("default_unit")), flag("isbits", false)],
    run(size, defaultUnit, bits) {
      const suffix = bits ? "b|[a-zA-Z]*[bB]its?" : "B|[a-zA-Z]*[bB]ytes?";
      const parts = new RegExp(`^\\s*(\\d+(?:\\.\\d+)?|\\.\\d+)\\s*([a-zA-Z]??(?:${suffix})?)\\s*$`).exec(
        size,
      );
      if (!parts) throw new KeelsonError(`'${size}' is not a size in ${bits ? "bits" : "bytes"}`);
      return exactly(
        round(Number(parts[1]) * 1024 ** unitIndex(parts[2] || (defaultUnit ?? "B")), 0, "common"),
      );
    },
  }),
  callable({
    name: "range",
    summary:
      "The whole numbers from `start` to just before `stop`; with one argument, from 0 to just before it.",
    example: ["range(1, 7, 2)", [1, 3, 5]],
    parameters: [integer("start"), optional(integer("stop")), integer("step", 1)],
    run(first, second, step) {
      if (step === 0) throw new KeelsonError("The step of 'range' cannot be zero");
      const [start, stop] = second === null ? [0, first] : [first, second];
      const length = limitItems(Math.max(Math.ceil((stop - start) / step), 0));
      return Array.from({ length }, (_, index) => start + index * step);
    },
  }),
  parity("even", 0),
  parity("odd", 1),
  test({
    name: "divisibleby",
    summary: "Whether a number divides by another with no remainder.",
    example: ["9 is divisibleby(3)", true],
    parameters: [number("value"), number("num")],
    run: (value, divisor) => ARITHMETIC["%"](value, divisor) === 0,
  }),
  filter({
    name: "filesizeformat",
    summary: "A number of bytes in the largest unit that fits, with powers of 1024 if `binary`.",
    example: ["1500 | filesizeformat", "1.5 kB"],
    parameters: [text("bytes"), flag("binary", false)],
    run(given, binary) {
      const [bytes, base] = [Number(given), binary ? 1024 : 1000];
      if (given.trim() === "" || !Number.isFinite(bytes))
        throw new KeelsonError(`'filesizeformat' needs a number, not '${given}'`);
      if (bytes < base) return bytes === 1 ? "1 Byte" : `${Math.trunc(bytes)} Bytes`;
      const prefixes = binary ? "KMGTPEZY" : "kMGTPEZY";
      let power = 1;
      while (power < prefixes.length && bytes >= base ** (power + 1)) power++;
      return `${fixed(bytes / base ** power, 1)} ${prefixes.charAt(power - 1)}${binary ? "iB" : "B"}`;
    },
  }),
];
