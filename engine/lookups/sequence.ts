import { KeelsonError } from "../errors.ts";
import { percentFormat } from "../functions/format.ts";
import { limitItems } from "../functions/limits.ts";
import { parseKeyValues } from "../key-values.ts";
import type { Shape } from "../schema/schema.ts";
import type { ValueMap } from "../values.ts";
import { defineLookup, mergeOptions, textsOf, type Lookup } from "./lookup.ts";

const OPTIONS = {
  start: { type: "integer", default: 1, description: "The first number." },
  end: { type: "integer", description: "The last number." },
  count: { type: "integer", minimum: 0, description: "How many numbers, in place of `end`." },
  stride: { type: "integer", default: 1, description: "The step. A negative one counts down." },
  format: { type: "string", default: "%d", description: "How to write each number, as for printf." },
} as const;

const SHORT_FORM = /^(?:(?<start>\w+)-)?(?<end>\w+)(?:\/(?<stride>\w+))?(?::(?<format>.+))?$/s;

function optionsIn(term: string): ValueMap {
  const written = Object.entries<string | undefined>(SHORT_FORM.exec(term)?.groups ?? parseKeyValues(term));
  return Object.fromEntries(
    written
      .filter(([, value]) => value !== undefined)
      .map(([key, value = ""]) => [key, /^0(x[\da-f]+|o[0-7]+)$/i.test(value) ? Number(value) : value]),
  );
}

function numbers({ start, end, count, stride, format }: Shape<typeof OPTIONS>): string[] {
  if ((end === undefined) === (count === undefined))
    throw new KeelsonError("The sequence lookup needs either 'end' or 'count'");
  if (stride === 0) return [];
  const steps = ((end ?? start) - start) / stride;
  if (steps < 0) {
    const hint = "To count down, give a negative 'stride'. For a sequence that may be empty, give 'count'.";
    throw new KeelsonError(`A sequence from ${start} in steps of ${stride} never reaches ${end}`, { hint });
  }
  const length = limitItems(count ?? Math.floor(steps) + 1);
  return Array.from({ length }, (_, index) => percentFormat(format, [start + index * stride]));
}

export const sequence: Lookup = defineLookup({
  name: "sequence",
  summary: "Numbers, as text. A term is options as `key=value` words, or `[start-]end[/stride][:format]`.",
  example: "query('sequence', 'start=1 end=3 format=web%02d')",
  options: OPTIONS,
  run: (terms, options) =>
    terms.length === 0
      ? numbers(options)
      : textsOf(terms, "sequence").flatMap((term) =>
          numbers(mergeOptions(sequence, options, optionsIn(term.trim()))),
        ),
});
