import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { parseKeyValues } from "../../engine/key-values.ts";
import { fc } from "../support/properties.ts";

describe("key=value arguments", () => {
  it("keeps quoted text and mustaches whole", () => {
    assert.deepEqual(parseKeyValues(`a="x y" b={{ c d }}/e f='g=h' i= j="{{default k "l m"}}"`), {
      a: "x y",
      b: "{{ c d }}/e",
      f: "g=h",
      i: "",
      j: '{{default k "l m"}}',
    });
  });

  it("keeps the backslashes of a regular expression", () => {
    assert.deepEqual(parseKeyValues(String.raw`regexp='^\s*a\.b'`), { regexp: String.raw`^\s*a\.b` });
  });

  it("refuses a stray word", () => {
    assert.throws(() => parseKeyValues("msg=two words"), /Expected key=value, not 'words'/);
  });

  it("reads back any quoted value", () => {
    const text = fc.string({ unit: "grapheme" }).filter((value) => !value.includes("{{"));
    fc.assert(
      fc.property(text, text, (a, b) => {
        const quoted = (value) => `"${value.replace(/["\\]/g, "\\$&")}"`;
        assert.deepEqual(parseKeyValues(`a=${quoted(a)}  b=${quoted(b)}`), { a, b });
      }),
    );
  });
});
