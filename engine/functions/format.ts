// Python's two ways to format text: `'%s' % x` and `'{}'.format(x)`.
import { KeelsonError } from "../errors.ts";
import { kindOf, own, toText, type Value, type ValueMap } from "../values.ts";
import { limitCharacters } from "./limits.ts";
import { characters, isNumeric } from "./semantics.ts";

/** A number with `digits` decimals. An exact tie goes to the even digit, where `toFixed` would go up. */
export function fixed(value: number, digits: number): string {
  if (digits > 50) throw new KeelsonError("A number can have at most 50 decimals");
  // oxlint-disable-next-line oxc/number-arg-out-of-range -- the limit has been 100 since ES2018
  const tie = new RegExp(`^(.*\\.\\d{${digits}})50*$`).exec(value.toFixed(100))?.[1]?.replace(/\.$/, "");
  return tie !== undefined && Number(tie.at(-1)) % 2 === 0 ? tie : value.toFixed(digits);
}

/** `align` is Python's: `<`, `>`, `^`, or `=` to pad between a sign and its digits. */
export function pad(text: string, width: number, align: string, fill = " "): string {
  const room = Math.max(limitCharacters(width) - characters(text).length, 0);
  if (align === "=") return text.replace(/^[-+ ]?/, (sign) => sign + fill.repeat(room));
  const before = align === "<" ? 0 : align === ">" ? room : Math.floor(room / 2);
  return fill.repeat(before) + text + fill.repeat(room - before);
}

const RADIXES: Partial<Record<string, number>> = { d: 10, i: 10, x: 16, X: 16, o: 8, b: 2 };

function convert(value: Value, type: string, precision: string | undefined, sign = ""): string {
  if (type === "s") return toText(value).slice(0, precision === undefined ? undefined : Number(precision));
  const radix = RADIXES[type];
  if (!radix && type !== "f") throw new KeelsonError(`The format '${type}' is not supported`);
  if (!isNumeric(value)) throw new KeelsonError(`The format '${type}' needs a number, not ${kindOf(value)}`);
  const number = Number(value);
  const digits = radix ? Math.trunc(number).toString(radix) : fixed(number, Number(precision ?? 6));
  return (number < 0 ? "" : sign) + (type === "X" ? digits.toUpperCase() : digits);
}

function supplied(value: Value | undefined, field: string): Value {
  if (value === undefined) throw new KeelsonError(`The format has no value for '${field}'`);
  return value;
}

const PERCENT_FIELD = /%(?:\((\w+)\))?([-+0 ]*)([1-9]\d*)?(?:\.(\d+))?(.?)/gs;

export function percentFormat(format: string, values: readonly Value[], named?: ValueMap): string {
  let used = 0;
  const result = format.replace(PERCENT_FIELD, (field, ...groups: (string | undefined)[]) => {
    if (field === "%%") return "%";
    const [name, flags = "", width, precision, type = ""] = groups;
    const value = supplied(name === undefined ? values[used++] : named && own(named, name), field);
    const text = convert(value, type, precision, /[+ ]/.exec(flags)?.[0]);
    if (flags.includes("-")) return pad(text, Number(width ?? 0), "<");
    const zeros = flags.includes("0") && type !== "s";
    return pad(text, Number(width ?? 0), zeros ? "=" : ">", zeros ? "0" : " ");
  });
  if (!named && used < values.length) {
    throw new KeelsonError(`The format uses ${used} of its ${values.length} values`);
  }
  return result;
}

const BRACE_FIELD = /^\{(\w*)(?::(?:(.)?([<>^=]))?([+ ])?(0)?(\d+)?(?:\.(\d+))?([a-zA-Z])?)?\}$/;

export function braceFormat(format: string, values: readonly Value[], named: ValueMap): string {
  let used = 0;
  return format.replace(/\{\{|\}\}|\{[^{}]*\}|[{}]/g, (field) => {
    if (field === "{{" || field === "}}") return field.charAt(0);
    const parts = BRACE_FIELD.exec(field);
    if (!parts) throw new KeelsonError(`The format field '${field}' is not supported`);
    const [, name = "", fill, align, sign, zero, width, precision, type] = parts;
    const value = supplied(
      /^\d*$/.test(name) ? values[name ? Number(name) : used++] : own(named, name),
      field,
    );
    const numeric = typeof value === "number";
    if (numeric && precision && !type) throw new KeelsonError(`Write 'f' after the precision in '${field}'`);
    const text = convert(value, type ?? (Number.isInteger(value) ? "d" : "s"), precision, sign);
    return pad(text, Number(width ?? 0), align ?? (numeric ? (zero ? "=" : ">") : "<"), fill ?? zero);
  });
}
