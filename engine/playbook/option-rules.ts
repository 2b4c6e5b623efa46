import type { Properties } from "../schema/schema.ts";
import { asList } from "../lookups/lists.ts";
import { entriesOf, isMap, own, toText, type Value, type ValueMap } from "../values.ts";

/** The keys of an argument spec that tie options to each other. */
export const RULE_KEYS = {
  mutually_exclusive: { type: "array" },
  required_together: { type: "array" },
  required_one_of: { type: "array" },
  required_if: { type: "array" },
  required_by: { type: "object" },
} as const satisfies Properties;

const namesIn = (value: Value | undefined) => asList(value ?? []).map(toText);

/** What `given` breaks of the rules in `spec`, and of those in its options. Aliases must have been renamed. */
export function brokenRules(spec: Value | undefined, given: Value | undefined, subject: string): string[] {
  if (!isMap(spec) || !isMap(given)) return [];
  const map: ValueMap = given;
  const has = (name: string) => (own(map, name) ?? null) !== null;
  const rules = (key: keyof typeof RULE_KEYS) => asList(spec[key] ?? []);
  const groups = (key: keyof typeof RULE_KEYS, isBroken: (names: string[]) => boolean, words: string) =>
    rules(key)
      .map(namesIn)
      .filter(isBroken)
      .map((names) => `${subject} ${words} ${names.join(", ")}`);
  const conditional = rules("required_if").flatMap((rule) => {
    const [key, value, required, needsOnlyOne] = asList(rule);
    const names = namesIn(required);
    if (own(map, toText(key ?? "")) !== value || (needsOnlyOne ? names.some(has) : names.every(has)))
      return [];
    return `${subject} needs ${names.join(needsOnlyOne ? " or " : ", ")} for this ${toText(key ?? "")}`;
  });
  const entries = (key: string) => (isMap(spec[key]) ? entriesOf(spec[key]) : []);
  return [
    ...groups("mutually_exclusive", (names) => names.filter(has).length > 1, "takes only one of"),
    ...groups("required_together", (names) => names.some(has) && !names.every(has), "needs all or none of"),
    ...groups("required_one_of", (names) => !names.some(has), "needs one of"),
    ...conditional,
    ...entries("required_by")
      .filter(([name, required]) => has(name) && !namesIn(required).every(has))
      .map(([name, required]) => `${subject} needs ${namesIn(required).join(", ")} with ${name}`),
    ...entries("options").flatMap(([name, option]) =>
      asList(own(map, name) ?? []).flatMap((item) => brokenRules(option, item, `'${name}' of ${subject}`)),
    ),
  ];
}
