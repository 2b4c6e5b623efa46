import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { KeelsonError, UndefinedError } from "../../../engine/errors.ts";
import { compileExpression, holds } from "../../../engine/expression/expression.ts";
import { evaluate, explanation, failure, frozen, scopeOf } from "./support.ts";

const VARIABLES = frozen({
  count: 7,
  digits: "10",
  word: "Banana",
  nothing: null,
  nums: [3, 1, 2],
  conf: { depth: { level: 2 }, "dashed-key": "ok", items: 1 },
});

describe("expressions", () => {
  for (const [source, expected] of [
    ["[count // 2, count / 2, -count % 3, -count // 2, 7 % -3]", [3, 3.5, 2, -4, -2]],
    ["[2 ** 3 ** 2, -2 ** 2, 1 + 2 * 3, 2 * 3 ~ 4, -0]", [64, 4, 7, "64", 0]],
    ["[1 < count < 10, 1 < count < 5, digits == 10, 1 == true]", [true, false, false, true]],
    ["not count == 1 and (true or false and false)", true],
    ["['' or 0 or nums, count and word, false and nope]", [[3, 1, 2], "Banana", false]],
    ["['nan' in word, 4 not in nums, 'depth' in conf, [1] in [[1]]]", [true, true, true, true]],
    ["[nums[-1], nums.0, [[4, 5]].0.1, conf['dashed-key'], conf.items]", [2, 3, 5, "ok", 1]],
    ["[nums[1:], nums[::-1], word[4:0:-2], '😀a'[1]]", [[1, 2], [2, 1, 3], "nn", "a"]],
    ["[(1,), (), (1), nums + [0], 'ab' * 2]", [[1], [], 1, [3, 1, 2, 0], "abab"]],
    ["{'a': 1, 2: none,}", { a: 1, 2: null }],
    ["{'a': 1, 'b': [2]} == {'b': [2], 'a': 1}", true],
    ["[count is divisibleby 7, count is not odd, count is in [7]]", [true, false, true]],
    ["'a' if count is odd else 'b' if nope else 'c'", "a"],
    ["'a' ~ ('b' if false)", "a"],
    ["digits | int + 1", 11],
    ["word | ansible.builtin.lower", "banana"],
    [String.raw`'a\n\x41\'' "\d\1\b"`, "a\nA'\\d\\1\\b"],
    ["[1_000, 0x1f, 0o644, 1.5e1]", [1000, 31, 420, 15]],
    ["conf.nope.deeper[0][1:] is undefined", true],
    ["nope | lower | default('x')", "x"],
    ["[nothing | default(1), nothing | default(1, true), count | default(nope)]", [null, 1, 7]],
    ["[count, nope] | select('defined')", [7]],
  ]) {
    it(source, () => assert.deepEqual(evaluate(source, VARIABLES), expected));
  }

  for (const [source, expected] of [
    ["cuont == 1", /^'cuont' is undefined \/ Did you mean 'count'\?$/],
    ["conf.dept.level", /^'conf' has no key 'dept' \/ Did you mean 'depth'\?$/],
    ["nums[3]", /'nums' has no item 3: its length is 3/],
    ["nothing.x", /'nothing' is null/],
    ["[1, nope]", /'nope' is undefined/],
    ["digits > 9", /Cannot compare a string with a number \/ Convert/],
    ["word + 1", /Cannot apply '\+' to a string and a number/],
    ["1 // 0", /Division by zero/],
    ["2 ** 64", /too large to hold exactly/],
    ["'a' * 10 ** 9", /would exceed 50000000 characters/],
    ["nums * 10 ** 9", /more than 1000000 items/],
  ]) {
    it(`${source} fails`, () =>
      assert.match(
        explanation(() => evaluate(source, VARIABLES)),
        expected,
      ));
  }

  for (const [source, expected] of [
    ["a && b", /found '&&' at character 3.*Write 'and'/],
    ["a = 1", /Write '=='/],
    ["{{ a }} == 1", /without {{ }}/],
    ["'open", /Close the quote/],
    ["(a", /Expected ',' or '\)' but found the end/],
    ["", /Expected a value/],
    ["mode == 0644", /0o644/],
    ["a | lenght", /Unknown filter 'lenght' \/ Did you mean 'length'/],
    ["a is defnied", /Unknown test 'defnied' \/ Did you mean 'defined'/],
    ["a | failed", /write 'value is failed'/],
    ["a.append(1)", /Unknown method 'append'/],
    ["a | replace('x')", /needs the argument 'new' \/ It takes replace\(text, old, new, count=null\)/],
    ["a | lower(1)", /too many arguments/],
    ["a | sort(revers=true)", /no argument 'revers' \/ Did you mean 'reverse'/],
    ["a | sort(true, reverse=true)", /'reverse' twice/],
    ["a | sort(reverse=true, 1)", /another named argument/],
    ["(".repeat(200) + "1" + ")".repeat(200), /nests more than 100 deep/],
    ["1" + "+1".repeat(5000), /at most 2000 words/],
  ]) {
    it(`refuses ${source.slice(0, 30)} when compiling`, () =>
      assert.match(
        explanation(() => compileExpression(source)),
        expected,
      ));
  }

  it("runs the longest chain that it accepts", () => {
    assert.equal(evaluate("1" + "|abs".repeat(999)), 1);
  });

  it("compiles a source once", () => {
    assert.equal(compileExpression("a + 1"), compileExpression("a + 1"));
  });

  it("sees data alone, never JavaScript's properties", () => {
    for (const target of ["conf", "nums", "word", "count"]) {
      for (const key of ["constructor", "__proto__", "toString", "length"]) {
        assert.equal(evaluate(`${target}.${key} is defined`, VARIABLES), false);
        assert.deepEqual(evaluate(`[${target}] | selectattr('${key}', 'defined')`, VARIABLES), []);
      }
    }
    assert.match(
      explanation(() => evaluate("word.constructor('x')")),
      /Unknown method/,
    );
  });

  it("keeps __proto__ as an ordinary key of any map that it builds", () => {
    for (const source of [
      "{'__proto__': {'x': 1}}",
      "dict(__proto__={'x': 1})",
      "{} | combine({'__proto__': {'x': 1}}, recursive=true)",
      "[{'key': '__proto__', 'value': {'x': 1}}] | items2dict",
      `'{"__proto__": {"x": 1}}' | from_json`,
      "'__proto__: {x: 1}' | from_yaml",
    ]) {
      const result = evaluate(source);
      assert.deepEqual(Object.entries(result), [["__proto__", { x: 1 }]]);
      assert.equal(result.x, undefined);
    }
  });

  describe("with lazy variables", () => {
    const broken = () => {
      throw new UndefinedError("'nope' is undefined");
    };
    const variables = {
      get broken() {
        return broken();
      },
      get looping() {
        throw new KeelsonError("refers to itself");
      },
      partly: {
        good: 1,
        absent: undefined,
        get bad() {
          return broken();
        },
      },
    };

    it("treats a variable that needs an undefined one as undefined", () => {
      assert.deepEqual(evaluate("[broken is defined, partly.bad.x | default(2)]", variables), [false, 2]);
      assert.ok(failure(() => evaluate("partly.bad", variables)) instanceof UndefinedError);
    });

    it("lets other errors through a default", () => {
      assert.match(
        explanation(() => evaluate("looping | default(1)", variables)),
        /refers to itself/,
      );
      assert.match(
        explanation(() => evaluate("nope | mandatory | default(1)")),
        /mandatory value/,
      );
    });

    it("resolves only the keys that it needs", () => {
      assert.deepEqual(
        evaluate(
          "[partly.good, partly | length, 'bad' in partly, 'absent' in partly, partly.keys(), not partly]",
          variables,
        ),
        [1, 2, true, false, ["good", "bad"], false],
      );
    });
  });
});

describe("conditions", () => {
  const check = (source) => holds(compileExpression(source), scopeOf({ ...VARIABLES, flag: "false" }));

  it("give their boolean", () => assert.deepEqual([check("count > 1"), check("not nums")], [true, false]));

  it("refuse any other result, and say what to write", () => {
    assert.match(
      explanation(() => check("nums")),
      /gave a list.*'nums \| length > 0'/,
    );
    assert.match(
      explanation(() => check("flag")),
      /gave a string.*'flag \| bool'/,
    );
    assert.match(
      explanation(() => check("count - 1")),
      /'\(count - 1\) != 0'/,
    );
    assert.match(
      explanation(() => check("nothing")),
      /is not none/,
    );
    assert.match(
      explanation(() => check("'count == 1'")),
      /Remove the quotes/,
    );
  });
});
