import Handlebars from "handlebars";
import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { KeelsonError } from "../../../engine/errors.ts";
import { parsePlain } from "../../../engine/template/plain.ts";
import { compileTemplate } from "../../../engine/template/template.ts";
import { fc } from "../../support/properties.ts";
import { scopeOf } from "../expression/support.ts";

const VARIABLES = { word: "w", yes: true, no: false, list: ["p", "q"], empty: [] };

const tag = (inside) =>
  fc.tuple(fc.nat(4), fc.nat(4)).map(([open, close]) => `{{${open ? "" : "~"}${inside}${close ? "" : "~"}}}`);
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(""));

const { body: templates } = fc.letrec((tie) => ({
  body: fc.array(tie("part"), { maxLength: 5 }).map((parts) => parts.join("")),
  part: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("a", " ", "\n", "\n  ", "\r\n", "\t", " b\n"),
    fc.constantFrom("\n", "\n ", "\\{{x}}"),
    fc.oneof(tag("@root.word"), tag("! note ")),
    ...["if @root.yes", "unless @root.yes", "each @root.list", "each @root.empty"].map((head) =>
      joined(
        tag(`#${head}`),
        tie("body"),
        fc.oneof(fc.constant(""), joined(tag("else"), tie("body"))),
        tag(`/${head.split(" ")[0]}`),
      ),
    ),
  ),
}));

describe("templates, for any input", () => {
  it("render blocks, escapes and white space as Handlebars itself does", () => {
    fc.assert(
      fc.property(templates, (source) => {
        const expected = Handlebars.compile(source, { noEscape: true })(VARIABLES);
        assert.equal(compileTemplate(source).render(scopeOf(VARIABLES)), expected);
      }),
      { numRuns: 250 },
    );
  });

  it("parse by the short cut only as Handlebars would", () => {
    const pieces = [
      "{{a}}",
      "{{ a.b_1 }}",
      "{{this}}",
      "{{ else }}",
      "{{a.true}}",
      "{",
      "}",
      "\\",
      " x",
      "\n",
      "\r\n",
      "\r",
    ];
    const outline = ({ body }) =>
      body.map(({ type, value, path, loc }) => [
        type,
        value,
        path?.type,
        path?.parts,
        loc.start.line,
        loc.start.column,
      ]);
    let taken = 0;
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 5 }), (parts) => {
        const plain = parsePlain(parts.join(""));
        if (!plain) return;
        taken++;
        assert.deepEqual(outline(plain), outline(Handlebars.parse(parts.join(""))));
      }),
      { numRuns: 1000 },
    );
    assert.ok(taken > 100);
  });

  it("pass data through untouched", () => {
    const data = fc.oneof(fc.string({ unit: "binary" }), templates);
    const template = compileTemplate("<{{value}}{{#each list}}{{this}}{{/each}}>");
    fc.assert(
      fc.property(data, (value) => {
        assert.equal(template.render(scopeOf({ value, list: [value] })), `<${value}${value}>`);
      }),
    );
  });

  it("give text or an error with a position", () => {
    const words = `{{ {{ }} }} { } {% %} #if #each /if /each else word list nope lower expr " ' ( ) [ ] . ../ @ | ~ \\ = 0 ! ^ > *`;
    const soup = fc.array(fc.constantFrom(...words.split(" "), " ", " ", "\n"), { maxLength: 6 });
    fc.assert(
      fc.property(soup, (parts) => {
        try {
          const template = compileTemplate(`{{${parts.join("")}}}`, { file: "f", line: 1, column: 1 });
          assert.equal(typeof template.render(scopeOf(VARIABLES)), "string");
        } catch (error) {
          if (!(error instanceof KeelsonError) || !error.position) throw error;
        }
      }),
      { numRuns: 3000 },
    );
  });
});
