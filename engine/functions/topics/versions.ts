import compareSemantic from "semver/functions/compare.js";
import validSemantic from "semver/functions/valid.js";
import { KeelsonError } from "../../errors.ts";
import { toText, type Value } from "../../values.ts";
import { filter, test } from "../definition.ts";
import { COMPARISONS } from "../operators.ts";
import { choice, flag, list, optional, text } from "../parameters.ts";
import { compare } from "../semantics.ts";

const OPERATORS = {
  "==": "==",
  "=": "==",
  eq: "==",
  "!=": "!=",
  "<>": "!=",
  ne: "!=",
  "<": "<",
  lt: "<",
  "<=": "<=",
  le: "<=",
  ">": ">",
  gt: ">",
  ">=": ">=",
  ge: ">=",
} as const;

/** Runs of digits are numbers, dots only separate, and everything else is text. */
const looseParts = (version: string): Value[] =>
  (version.match(/\d+|[a-z]+|[^\da-z.]+/g) ?? []).map((part) => (/^\d/.test(part) ? Number(part) : part));

function compareLoose(left: string, right: string): number {
  try {
    return compare(looseParts(left), looseParts(right));
  } catch (cause) {
    const hint = "One has a number where the other has text. Remove any leading 'v', or give both one.";
    throw new KeelsonError(`Cannot compare the versions '${left}' and '${right}'`, { hint, cause });
  }
}

function strictParts(version: string): Value[] {
  const parts = /^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$/.exec(version);
  if (!parts) throw new KeelsonError(`'${version}' is not a strict version, such as 1.2, 1.2.3 or 1.2b1`);
  const [, major, minor, patch = 0, stage = "release", serial = 0] = parts;
  return [Number(major), Number(minor), Number(patch), stage, Number(serial)];
}

function semantic(version: string): string {
  if (!/^\d/.test(version) || !validSemantic(version)) {
    throw new KeelsonError(`'${version}' is not a semantic version, such as 1.2.3 or 1.2.3-rc.1`);
  }
  return version;
}

function order(left: string, right: string, type: string): number {
  if (left === "" || right === "") throw new KeelsonError("A version cannot be empty");
  if (type === "loose") return compareLoose(left, right);
  if (type === "strict") return compare(strictParts(left), strictParts(right));
  return compareSemantic(semantic(left), semantic(right));
}

export const VERSIONS = [
  test({
    name: "version",
    aliases: ["version_compare"],
    summary: "Compares two versions part by part, or by the rules of `version_type`.",
    example: ["'1.10.0' is version('1.9', '>=')", true],
    parameters: [
      text("value"),
      text("version"),
      choice("operator", Object.keys(OPERATORS) as (keyof typeof OPERATORS)[], "eq"),
      flag("strict", false),
      optional(choice("version_type", ["loose", "strict", "semver", "semantic"])),
    ],
    run(value, other, operator, strict, type) {
      if (strict && type) throw new KeelsonError("Give 'strict' or 'version_type', not both");
      return COMPARISONS[OPERATORS[operator]](order(value, other, type ?? (strict ? "strict" : "loose")), 0);
    },
  }),
  filter({
    name: "version_sort",
    summary: "Versions in order, with their runs of digits compared as numbers.",
    example: ["['1.10', '1.9'] | version_sort", ["1.9", "1.10"]],
    parameters: [list("versions"), flag("reverse", false)],
    run: (versions, reverse) =>
      versions.toSorted((a, b) => (reverse ? -1 : 1) * compareLoose(toText(a), toText(b))),
  }),
];
