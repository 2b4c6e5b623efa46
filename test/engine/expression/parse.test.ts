import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { KeelsonError } from "../../../engine/errors.ts";
import { parseExpression } from "../../../engine/expression/parse.ts";
import { fc } from "../../support/properties.ts";
import { evaluate, frozen } from "./support.ts";

const LEVELS = [
  ["or"],
  ["and"],
  ["not"],
  ["==", "<", "in", "not in"],
  ["+", "-"],
  ["~"],
  ["*", "//", "%"],
  ["**"],
];
const NOT = 2;
const COMPARISON = 3;

/** A random tree, written once with every parenthesis and once with only those that precedence needs. */
const { tree: spellings } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 5 },
    fc
      .constantFrom("a", "1", "'s'", "b.c", "[1]", "a | abs", "a is odd()")
      .map((text) => ({ level: LEVELS.length, full: text, bare: text })),
    tie("operation"),
    tie("operation"),
  ),
  operation: fc
    .tuple(fc.nat(LEVELS.length - 1), fc.nat(), tie("tree"), tie("tree"))
    .map(([level, pick, left, right]) => {
      const operator = LEVELS[level][pick % LEVELS[level].length];
      const side = (part, least) => (part.level < least ? `(${part.bare})` : part.bare);
      if (level === NOT) return { level, full: `not (${left.full})`, bare: `not ${side(left, level)}` };
      return {
        level,
        full: `(${left.full}) ${operator} (${right.full})`,
        bare: `${side(left, level === COMPARISON ? level + 1 : level)} ${operator} ${side(right, level + 1)}`,
      };
    }),
}));

const literal = (value) =>
  JSON.stringify(value).replace(/\\(.)/g, (whole, code) => (code === "b" ? "\\x08" : whole));

describe("the expression parser", () => {
  it("groups by precedence exactly as parentheses would", () => {
    fc.assert(
      fc.property(spellings, ({ full, bare }) =>
        assert.deepEqual(parseExpression(bare), parseExpression(full)),
      ),
      { numRuns: 500 },
    );
  });

  it("reads back any value written as a literal", () => {
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.oneof(
          fc.constant(null),
          fc.boolean(),
          fc.maxSafeInteger(),
          fc.string({ unit: "binary" }),
          fc.string(),
        ),
        fc.array(tie("value"), { maxLength: 4 }),
        fc.dictionary(fc.string(), tie("value"), { maxKeys: 4, noNullPrototype: true }),
      ),
    }));
    fc.assert(
      fc.property(value, (data) => assert.deepEqual(evaluate(literal(data)), data)),
      { numRuns: 300 },
    );
  });

  it("gives a plain value or a clear error for any run of tokens", () => {
    const words = `a m l nope 0 1.5 -1 's' " ( ) [ ] { } , : . | = == < + * ** // % ~ not and or in is if else default length \\ é`;
    const variables = frozen({ a: 2, m: { a: null }, l: [1, "s"] });
    const tokens = fc.array(fc.constantFrom(...words.split(" ")), { maxLength: 7 });
    fc.assert(
      fc.property(tokens, (list) => {
        try {
          const result = evaluate(list.join(" "), variables);
          assert.deepEqual(result, JSON.parse(JSON.stringify(result)));
        } catch (error) {
          if (!(error instanceof KeelsonError)) throw error;
        }
      }),
      { numRuns: 5000 },
    );
  });
});
