import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, it } from "mocha";
import { parse } from "yaml";
import { KeelsonError } from "../../../engine/errors.ts";
import { compileExpression } from "../../../engine/expression/expression.ts";
import { OMIT } from "../../../engine/values.ts";
import { fc } from "../../support/properties.ts";
import { evaluate, explanation, frozen, scopeOf } from "../expression/support.ts";

// What ansible-core 2.20.3 and ansible.utils gave, for expressions on which we mean to agree with them.
const recorded = frozen(JSON.parse(readFileSync(new URL("recorded.json", import.meta.url), "utf8")));

const words = fc.oneof(
  fc.string(),
  fc.constantFrom("yes", "n", "0644", "1_0", "1:30", "~", "=", "<<", "a\n b\n", " é"),
);
const { value: values } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(fc.constant(null), fc.boolean(), fc.integer(), fc.constantFrom(0.5, 1e-7), words),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(words, tie("value"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

describe("functions", () => {
  it("give Ansible's results", () => {
    for (const [source, expected] of recorded.results) {
      assert.deepEqual(evaluate(source, recorded.variables), expected, source);
    }
  });

  it("fail where Ansible fails", () => {
    for (const source of recorded.errors)
      assert.throws(() => evaluate(source, recorded.variables), KeelsonError, source);
  });

  for (const [source, expected] of [
    ["1 | dict2items", /'dict2items' needs a map as its 'map', not a number/],
    ["[1] | map('lowr')", /Did you mean 'lower'/],
    ["[{}] | map(attribute='a') | default([])", /no key 'a'/],
    ["'/w==' | b64decode", /not utf-8 text/],
    ["'v1.2' is version('1.2', '>')", /Remove any leading 'v'/],
    ["'10.0.0.1' | ipaddr('netmsk')", /Did you mean 'netmask'/],
    ["'255.255.255.255' | ipmath(1)", /not an IPv4 address/],
    ["'a: [' | from_yaml", /Invalid YAML.*line 1 of the text/],
    ["'12345678901234567890' | int", /too large/],
    ["range(10 ** 9)", /more than 1000000 items/],
    ["range(2000) | product(range(2000))", /more than 1000000 items/],
    ["range(20) | permutations", /more than 1000000 items/],
    ["'%999999999d' % 1", /would exceed/],
    ["('a' * 10000) | replace('a', 'b' * 10000)", /would exceed/],
    ["('a' * 10000) | regex_replace('a', 'b' * 10000)", /would exceed/],
  ]) {
    it(`refuse ${source}`, () =>
      assert.match(
        explanation(() => evaluate(source)),
        expected,
      ));
  }

  it("pick nearly all of a long list without trying every subset", () => {
    assert.equal(evaluate("range(60) | combinations(59) | length"), 60);
  });

  it("keep every digit of a long number in JSON", () => {
    assert.deepEqual(evaluate(`'[12345678901234567890, "1234567890123456789", 1]' | from_json`), [
      "12345678901234567890",
      "1234567890123456789",
      1,
    ]);
  });

  it("leave omitted values out of JSON and YAML", () => {
    assert.deepEqual(evaluate("[{'a': omit} | to_json, [omit] | to_yaml]", { omit: OMIT }), ["{}", "[]\n"]);
  });

  it("write JSON and YAML that read back the same, in either version of YAML", () => {
    fc.assert(
      fc.property(values, (value) => {
        for (const pair of [
          "to_json | from_json",
          "to_nice_json | from_json",
          "to_yaml | from_yaml",
          "to_nice_yaml | from_yaml",
        ]) {
          assert.deepEqual(evaluate(`value | ${pair}`, { value }), value);
        }
        assert.deepEqual(parse(evaluate("value | to_nice_yaml", { value })), value);
      }),
      { numRuns: 200 },
    );
  });

  it("quote any text as one word for a real shell", () => {
    const texts = [...fc.sample(fc.string(), 200), "a\nb", "é $HOME `id`"];
    const script = evaluate("printf ~ texts | map('quote') | join(' ')", {
      texts,
      printf: "printf '%s\\0' ",
    });
    assert.deepEqual(
      execFileSync("sh", ["-c", script], { encoding: "utf8" }).split("\0").slice(0, -1),
      texts,
    );
  });

  it("draw the same number from the same seed, and spread over the range", () => {
    const draws = evaluate("range(200) | map('string')").map((seed) =>
      evaluate("5 | random(start=2, seed=seed)", { seed }),
    );
    assert.deepEqual(new Set(draws), new Set([2, 3, 4]));
    assert.equal(evaluate("1000000 | random(seed='node1')"), 305060);
  });

  it("join and unwrap what a lookup gives as Ansible does", () => {
    const scope = scopeOf({}, (name, terms) => {
      if (name !== "echo") throw new KeelsonError("No such file");
      return terms;
    });
    const run = (source) => compileExpression(source).evaluate(scope);
    assert.deepEqual(
      run(
        "[lookup('echo', 1), lookup('ansible.builtin.echo', 'a', 'b'), lookup('echo', 1, 2), lookup('echo')]",
      ),
      [1, "a,b", [1, 2], []],
    );
    assert.deepEqual(run("[lookup('echo', 'a', wantlist=true), q('echo', 'a')]"), [["a"], ["a"]]);
    assert.deepEqual(run("[lookup('file', errors='ignore'), query('file', errors='ignore')]"), [null, []]);
    assert.match(
      explanation(() => run("lookup('file')")),
      /No such file/,
    );
  });
});
