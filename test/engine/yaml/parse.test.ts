import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "mocha";
import { stringify } from "yaml";
import { parseYaml, readYaml } from "../../../engine/yaml/parse.ts";
import { fc } from "../../support/properties.ts";
import { scratch } from "../../support/scratch.ts";

const valueOf = (text) => parseYaml(text, "a.yml").value;

describe("YAML", () => {
  it("reads scalars as Ansible does", () => {
    const expected = {
      yes: true,
      Off: false,
      NO: false,
      y: "y",
      nO: "nO",
      "~": null,
      Null: null,
      "0644": 420,
      "0o644": "0o644",
      "089": "089",
      "0x1F": 31,
      "1_000": 1000,
      "1:30": 90,
      "-7": -7,
      "1.30": 1.3,
      "1.3.0": "1.3.0",
      "1e3": "1e3",
      "1.5e+3": 1500,
      ".": ".",
      "2027-01-02": "2027-01-02",
      "12345678901234567890": "12345678901234567890",
      "'yes'": "yes",
      "!!str 5": "5",
      "!!int '5'": 5,
    };
    for (const [text, value] of Object.entries(expected)) assert.equal(valueOf(`a: ${text}`).a, value, text);
  });

  it("merges maps, the first and the map's own keys winning", () => {
    const { c } = valueOf("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}");
    assert.deepEqual(c, { x: 3, y: 1, z: 2 });
  });

  it("keeps __proto__ an ordinary key", () => {
    assert.deepEqual(Object.keys(valueOf("__proto__: {polluted: 1}")), ["__proto__"]);
  });

  it("names the place and the cure of common mistakes", () => {
    const mistakes = [
      ["a: 1\nb: {{ x }}", 2, /needs quotes/],
      ["a: 1\nb: {{ x }}/y", 2, /needs quotes/],
      ["a:\n\tb: 1", 2, /spaces/],
      ["a: 1\nb: 2\na: 3", 3, /also on line 1/],
      ["a: 1\nb: *.txt", 2, /quote/],
      ["a: 1\nb: !web x", 2, /Quote/],
      ["a: 1\n---\nb: 2", 2, /second/],
    ];
    for (const [text, line, hint] of mistakes) {
      assert.throws(
        () => valueOf(text),
        (error) => error.position.line === line && hint.test(error.hint),
        text,
      );
    }
  });

  it("refuses an alias bomb and endless nesting", () => {
    const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n},`.repeat(10)}]`);
    assert.throws(() => valueOf(["l0: &l0 x", ...levels].join("\n")), /Aliases expand to more than/);
    assert.throws(() => valueOf("[".repeat(300) + "]".repeat(300)), /nest more than 200/);
  });

  it("reads a file with a byte-order mark and CRLF like a clean one, and refuses UTF-16", () => {
    const text = "a: |\n  é\n  two\nb: yes\n";
    const folder = scratch({
      windows: `\uFEFF${text.replaceAll("\n", "\r\n")}`,
      wide: Buffer.from(`\uFEFF${text}`, "utf16le"),
    });
    assert.deepEqual(readYaml(join(folder, "windows")).value, { a: "é\ntwo\n", b: true });
    assert.throws(() => readYaml(join(folder, "wide")), /wide is not UTF-8/);
  });

  it("reads back any JSON value, written as JSON or as YAML", () => {
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.string(),
        fc.integer(),
        fc.boolean(),
        fc.constant(null),
        fc.array(tie("value")),
        fc.dictionary(fc.string(), tie("value"), { noNullPrototype: true }),
      ),
    }));
    fc.assert(
      fc.property(value, (data) => {
        assert.deepEqual(parseYaml(JSON.stringify(data), "a.json").value, data);
        assert.deepEqual(valueOf(stringify(data, { version: "1.1", defaultKeyType: "QUOTE_DOUBLE" })), data);
      }),
    );
  });
});
