import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { expandReplacement, pythonRegex, pythonReplace } from "../../../engine/functions/regex.ts";
import { fc } from "../../support/properties.ts";
import { evaluate, explanation } from "../expression/support.ts";

const { raw } = String;

describe("Python's regular expressions", () => {
  for (const [pattern, text, expected] of [
    [raw`(?P<x>a)(?P=x)`, "baab", "aa"],
    [raw`(?i)\Aab\Z`, "AB", "AB"],
    ["b$", "ab\n", "b"],
    [raw`b\Z`, "ab\n", undefined],
    ["(?m)^b.*$", "a\nb\r\nc", "b\r"],
    ["(?s)a.b", "a\nb", "a\nb"],
    ["(?x) a \\  b # [ note\n [c]", "a bc", "a bc"],
    [raw`\b\w+\b`, " été ", "été"],
    [raw`(?a)\w+`, "été", "t"],
    [raw`[^\W\d]+`, "1é2", "é"],
    [raw`[]\w-]+`, " ]a- ", "]a-"],
    ["a{,2}", "aaa", "aa"],
    [raw`{a}]\-\#\/(?#note)`, "{a}]-#/", "{a}]-#/"],
    ["^.$", "😀", "😀"],
  ]) {
    it(`${JSON.stringify(pattern)} on ${JSON.stringify(text)}`, () => {
      assert.equal(pythonRegex(pattern).exec(text)?.[0], expected);
    });
  }

  it("refuses what is invalid or has no equivalent", () => {
    for (const pattern of ["(", "[a", "*", raw`\q`, "\\", "a++", "(?>a)", "(?i:a)", "a(?i)"]) {
      assert.match(
        explanation(() => pythonRegex(pattern)),
        /^Invalid regular expression/,
      );
    }
  });

  it("shares no position between uses", () => {
    assert.deepEqual([pythonRegex("a", "g").test("a"), pythonRegex("a", "g").test("a")], [true, true]);
  });

  it("replaces as Python does", () => {
    const regex = pythonRegex("(?P<x>a)(b)?");
    assert.deepEqual(pythonReplace("a ab", regex, raw`[\g<x>\2\g<1>0$&\n\\\.]`), {
      text: "[aa0$&\n\\\\.] [aba0$&\n\\\\.]",
      count: 2,
    });
    assert.deepEqual(pythonReplace("aaa", regex, "", 2), { text: "a", count: 2 });
    assert.match(
      explanation(() => expandReplacement(regex.exec("a"), raw`\10`)),
      /no group '10'/,
    );
    assert.match(
      explanation(() => expandReplacement(regex.exec("a"), raw`\d`)),
      /Bad escape/,
    );
  });

  it("matches any text with its escaped form", () => {
    fc.assert(
      fc.property(fc.oneof(fc.string(), fc.string({ unit: "binary" })), (text) => {
        assert.equal(evaluate("text is regex(text | regex_escape, match_type='fullmatch')", { text }), true);
      }),
      { numRuns: 300 },
    );
  });
});
