import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { UndefinedError } from "../../../engine/errors.ts";
import { compileTemplate, isTemplate } from "../../../engine/template/template.ts";
import { OMIT } from "../../../engine/values.ts";
import { explanation, failure, frozen, scopeOf } from "../expression/support.ts";

const SCOPE = scopeOf(
  frozen({
    n: 3,
    name: "outer",
    html: `<a> & "b"`,
    code: "{{ n }}",
    nothing: null,
    empty: [],
    blank: {},
    list: [1, 2],
    ports: { http: 80, "a b": 1 },
    users: [{ name: "ann", keys: ["k1", "k2"] }, { keys: [] }],
    log: "a variable",
    first: "a variable",
    omit: OMIT,
  }),
  (name, terms, options) => terms.map((term) => `${name}:${term}${options.suffix ?? ""}`),
);
const ORIGIN = { file: "site.yml", line: 10, column: 5 };
const evaluate = (source) => compileTemplate(source, ORIGIN).evaluate(SCOPE);

describe("templates", () => {
  for (const [source, expected] of [
    ["{{ list }}", [1, 2]],
    [" {{~ nothing ~}} ", null],
    ["{{n}}{{n}}", "33"],
    ["{{ n }}\n", "3\n"],
    ["{{html}} {{{html}}}", `<a> & "b" <a> & "b"`],
    ["{{list}} {{ports.[a b]}} [{{nothing}}] {{true}} {{'{{'}}", "[1,2] 1 [] true {{"],
    ["{{code}} {{upper code}}", "{{ n }} {{ N }}"],
    ["{{log}}, {{first}}, {{first list}}", "a variable, a variable, 1"],
    ["{{list.[0]}}{{list.[-1]}}{{list.length}}{{this.n}}", "1223"],
    ["{{default a.b.c n}}", 3],
    ["{{default nope omit}}", OMIT],
    ["a{{omit}}b", "ab"],
    ['{{join (sort list reverse=true) "-"}}', "2-1"],
    ["{{is_string n}} {{string true}}", "false True"],
    ['{{lookup ports "http"}} {{lookup list 1}}', "80 2"],
    ['{{lookup "file" name n suffix="!"}}', "file:outer!,file:3!"],
    ['{{query "file" name}}', ["file:outer"]],
    ['{{expr "list[0] + n"}}', 4],
    [`a{{expr "'b' if n > 5"}}`, "a"],
    ["{{#if empty}}a{{else if blank}}b{{else if 0}}c{{else}}d{{/if}}{{#unless empty}}e{{/unless}}", "de"],
    ["{{#if (and nothing (gt nothing 1))}}a{{/if}}", ""],
    ["{{#each list}}{{@index}}:{{this}}{{n}}{{#unless @last}},{{/unless}}{{/each}}", "0:13,1:23"],
    [
      "{{#each ports as |port key|}}{{key}}={{expr 'port + n'}},{{@key}};{{/each}}",
      "http=83,http;a b=4,a b;",
    ],
    ["{{#each users}}{{name}}/{{../name}}/{{@root.name}} {{/each}}", "ann/outer/outer outer/outer/outer "],
    ["{{#each users as |user|}}{{name}} {{/each}}", "outer outer "],
    [
      "{{#each users}}{{#each keys}}{{../this.name}}{{@../index}}{{@index}} {{else}}none{{/each}}{{/each}}",
      "ann00 ann01 none",
    ],
    ["{{#each nothing}}a{{else}}b{{/each}}", "b"],
    ["{{#with ports}}{{http}}{{/with}} {{#with (range 2) as |r|}}{{r}}{{/with}}", "80 [0,1]"],
    ["a:\n  {{#if empty}}\n  b: 1\n  {{else if n}}\n  c: 2\n  {{/if}}\nd: 3\n", "a:\n  c: 2\nd: 3\n"],
    ["{{#if empty}}a{{else if n}}b {{else}}c {{~/if}}d", "b d"],
    ["a\r\n{{#if n}}\r\nb\r\n{{/if}}\r\n{{! note }}\r\nc", "a\r\nb\r\nc"],
    ["\\{{.Name}} {{{{raw}}}}{{x}}{% if y %}{{{{/raw}}}}", "{{.Name}} {{x}}{% if y %}"],
    ["${a:-{{n~}} } C:\\\\{{n}}", "${a:-3} C:\\3"],
  ]) {
    it(JSON.stringify(source), () => assert.deepEqual(evaluate(source), expected));
  }

  it("renders even a lone mustache as text", () => {
    assert.equal(compileTemplate("{{list}}").render(SCOPE), "[1,2]");
  });

  it("is strict wherever a name can stand", () => {
    for (const source of [
      "{{nmae}}",
      "{{#if nmae}}{{/if}}",
      "{{#each nmae}}{{/each}}",
      "{{upper (lower nmae)}}",
      "{{default nope nmae}}",
      "{{#each list}}{{nmae}}{{/each}}",
    ]) {
      const error = failure(() => evaluate(source));
      assert.ok(error instanceof UndefinedError, source);
      assert.equal(error.hint, "Did you mean 'name'?");
    }
    assert.match(
      explanation(() => evaluate("{{#each users}}{{this.name}}{{/each}}")),
      /no key 'name'/,
    );
    assert.match(
      explanation(() => evaluate("{{name.constructor}}")),
      /has no 'constructor'/,
    );
    assert.match(
      explanation(() => evaluate("{{#each name}}{{/each}}")),
      /not a string/,
    );
  });

  it("lets no variable choose a lookup plugin or supply an expression", () => {
    assert.match(
      explanation(() => evaluate("{{lookup name n}}")),
      /needs a map or a list/,
    );
    assert.match(
      explanation(() => evaluate("{{expr name}}")),
      /in quotes/,
    );
  });

  it("places errors in the user's file", () => {
    const place = (source, origin = ORIGIN) =>
      failure(() => compileTemplate(source, origin).render(SCOPE)).position;
    assert.deepEqual(place("ab {{nope}}"), { file: "site.yml", line: 10, column: 8 });
    assert.deepEqual(place("ab {{nope}}", { file: "b", line: 1, column: 1 }), {
      file: "b",
      line: 1,
      column: 4,
    });
    for (const tag of ["{{nope}}", "{{lowr n}}", "{{n | lower}}", "{% if n %}", "{{#if nope}}{{/if}}"]) {
      assert.deepEqual(place(`{{#if n}}\n  ${tag}{{/if}}`), { file: "site.yml", line: 11, column: 3 }, tag);
    }
  });

  it("tells templates from other text with braces", () => {
    for (const text of ["{{ a }}", "{% if a %}", "{%- endfor -%}", "{# note #}"])
      assert.ok(isTemplate(text), text);
    for (const text of [
      "a",
      "${#list[@]} ${# }#}",
      "date +{%s}",
      "printf '{%d %}'",
      "${a%}",
      '{"a": {"b": 1}}',
    ]) {
      assert.ok(!isTemplate(text), text);
    }
  });
});
