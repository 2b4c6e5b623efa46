import type { Value } from "../values.ts";

const WORDS = new Map<string, Value>([
  ["", null],
  ["~", null],
  ...Object.entries({
    null: null,
    true: true,
    yes: true,
    on: true,
    false: false,
    no: false,
    off: false,
  }).flatMap(([word, value]) =>
    [word, word.toUpperCase(), word.replace(/^./, (first) => first.toUpperCase())].map(
      (spelling) => [spelling, value] as const,
    ),
  ),
]);

const sexagesimal = (digits: string) => digits.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);

const NUMBERS: readonly (readonly [RegExp, (digits: string) => number])[] = [
  [/^(0|[1-9][\d_]*|0x[\da-fA-F_]+|0b[01_]+)$/, Number],
  [/^0[0-7_]+$/, (digits) => parseInt(digits, 8)],
  [/^(\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?$/, Number],
  [/^[1-9][\d_]*(:[0-5]?\d)+(\.[\d_]*)?$/, sexagesimal],
];

/**
 * What an unquoted scalar means to Ansible, whose dialect is neither YAML 1.1 nor 1.2: `yes` and `0644` are
 * a boolean and an octal number, but `y` and `1e3` are text. An integer too long to hold exactly stays text.
 */
export function plainScalar(text: string): Value {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^[-+]?[\d.]/.test(text)) return text;
  const unsigned = text.replace(/^[-+]/, "");
  const magnitude = NUMBERS.find(([pattern]) => pattern.test(unsigned))?.[1](unsigned.replaceAll("_", ""));
  if (magnitude === undefined || Number.isNaN(magnitude)) return text;
  if (magnitude > Number.MAX_SAFE_INTEGER && !text.includes(".")) return text;
  return text.startsWith("-") ? 0 - magnitude : magnitude;
}
