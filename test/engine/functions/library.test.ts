import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { KeelsonError } from "../../../engine/errors.ts";
import { bind } from "../../../engine/functions/definition.ts";
import { findFunction, TOPICS } from "../../../engine/functions/library.ts";
import { present } from "../../../engine/functions/missing.ts";
import { compileTemplate } from "../../../engine/template/template.ts";
import { fc } from "../../support/properties.ts";
import { evaluate, frozen, scopeOf } from "../expression/support.ts";

const DEFINITIONS = Object.values(TOPICS).flat();

describe("the function library", () => {
  for (const [topic, definitions] of Object.entries(TOPICS)) {
    it(`has true examples under "${topic}"`, () => {
      for (const { kind, name, summary, example } of definitions) {
        const [source, expected] = example;
        const result = kind === "helper" ? compileTemplate(source).evaluate(scopeOf()) : evaluate(source);
        assert.deepEqual(result, expected, source);
        assert.ok(source.includes(name), source);
        assert.match(summary, /^[A-Z].*\.$/);
      }
    });
  }

  it("lets no function hide another", () => {
    for (const definition of DEFINITIONS) {
      for (const name of [definition.name, ...(definition.aliases ?? [])]) {
        assert.equal(findFunction(definition.kind, name), definition, name);
      }
    }
  });

  it("gives a plain value or a clear error for any arguments, and changes none of them", () => {
    const samples = frozen([
      null,
      true,
      0,
      2,
      -1,
      1.5,
      1e15,
      "",
      "a",
      "%s{}",
      "(",
      "10.0.0.0/8",
      "\ud800",
      [],
      [2, 1],
      ["a", null],
      [{ a: 1 }],
      {},
      { a: [1] },
    ]);
    for (const definition of DEFINITIONS.filter(({ name }) => name !== "password_hash")) {
      const required = definition.parameters.filter(
        ({ fallback, gathers }) => fallback === undefined && !gathers,
      );
      const lengths = { minLength: required.length, maxLength: definition.parameters.length };
      fc.assert(
        fc.property(fc.array(fc.constantFrom(...samples), lengths), (values) => {
          try {
            const call = bind(
              definition,
              values.map((value) => ({ evaluate: () => value })),
            );
            const result = present(call(scopeOf()));
            assert.deepEqual(result, JSON.parse(JSON.stringify(result) ?? "0"), definition.name);
          } catch (error) {
            if (!(error instanceof KeelsonError)) throw error;
          }
        }),
        { numRuns: 60 },
      );
    }
  });
});
