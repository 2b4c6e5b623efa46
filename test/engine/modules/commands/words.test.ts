import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { splitWords } from "../../../../engine/modules/commands/words.ts";
import { quote } from "../../../../engine/transport/script.ts";
import { fc } from "../../../support/properties.ts";

describe("splitWords", () => {
  const cases = [
    [`a  "b c"\t'd'"e"\n`, ["a", "b c", "de"]],
    [`'' a""`, ["", "a"]],
    [String.raw`a\ b "c\"\\\$" 'd\'`, ["a b", 'c"\\\\$', "d\\"]],
    [String.raw`$'a\n' $"b" #c`, ["$a\\n", "$b", "#c"]],
    ["a \\\n  b\\\nc", ["a", "bc"]],
  ];
  for (const [text, words] of cases) {
    it(`splits ${JSON.stringify(text)}`, () => assert.deepEqual(splitWords(text), words));
  }

  it("says where a quote is left open", () => {
    assert.throws(() => splitWords(`echo it's`), /' at character 8 is never closed/);
    assert.throws(() => splitWords("echo \\"), /backslash/);
  });

  it("undoes quoting", () => {
    const word = fc.string({ unit: fc.constantFrom(..." \t\n\\'\"$a#é".split("")) });
    fc.assert(
      fc.property(fc.array(word), (words) => assert.deepEqual(splitWords(words.map(quote).join(" ")), words)),
    );
  });
});
