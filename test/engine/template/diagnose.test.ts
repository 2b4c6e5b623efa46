import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { compileTemplate } from "../../../engine/template/template.ts";
import { evaluate, explanation, failure, scopeOf } from "../expression/support.ts";

const VARIABLES = { a: { b: [1, 2], "c d": 3 }, s: "x", n: 4, min: 2 };

describe("Jinja in a template", () => {
  for (const [jinja, handlebars] of [
    ["x | default(1)", "{{default x 1}}"],
    ["a.b | sort(reverse=true) | join(',')", '{{join (sort a.b reverse=true) ","}}'],
    ["a.b[0]", "{{a.b.[0]}}"],
    ["a.b.0", "{{a.b.[0]}}"],
    ["a['c d']", "{{a.[c d]}}"],
    ["s ~ n", '{{expr "s ~ n"}}'],
    ["n / 2", '{{expr "n / 2"}}'],
    ["min - 1", '{{expr "min - 1"}}'],
    ["s or n", "{{or s n}}"],
    ["not (s | bool)", "{{not (bool s)}}"],
    ["s is string", "{{is_string s}}"],
    ["s if n else a", '{{expr "s if n else a"}}'],
    ["[n]", '{{expr "[n]"}}'],
    [`{'k': {"l": {}}}`, String.raw`{{expr "{'k': {\"l\": {}}}"}}`],
    [String.raw`a.b | join('\n')`, String.raw`{{expr "a.b | join('\n')"}}`],
    ["lookup('env', s)", '{{lookup "env" s}}'],
  ]) {
    it(`spells ${jinja} as ${handlebars}, which means the same`, () => {
      assert.equal(failure(() => compileTemplate(`{{ ${jinja} }}`)).hint, `Write ${handlebars}.`);
      assert.deepEqual(compileTemplate(handlebars).evaluate(scopeOf(VARIABLES)), evaluate(jinja, VARIABLES));
    });
  }
});

describe("a template that cannot be compiled", () => {
  for (const [source, expected] of [
    ["{% if n > 1 %}", "{{#if (gt n 1)}}"],
    ["{% for x in a.b %}{{ x | upper }}", "{{#each a.b as |x|}}"],
    ["{% for k, v in a.items() %}", "{{#each a as |v k|}}"],
    ["{% set y = n %}", "{{#with n as |y|}}"],
    ["{# note #}", "{{!-- ... --}}"],
    ["{{- s }}", "{{~ and ~}}"],
    ["{{#if n == 1}}{{/if}}", "{{#if (eq n 1)}}"],
    ["{{#if s and n}}{{/if}}", "{{#if (and s n)}}"],
    ["{{#each a.b | sort as |x|}}{{/each}}", "{{#each (sort a.b) as |x|}}"],
    ["{{default x []}}", '(expr "[]")'],
    ["{{.Name}}", "\\{{.Name}}"],
    ["{{ $labels.job }}", "\\{{ $labels.job }}"],
    ["${a:-{{n}}}", "{{n~}} }"],
    ["C:\\dir\\{{n}}", "C:\\dir\\\\{{name}}"],
    ["{{lowr s}}", "Did you mean 'lower'?"],
    ["{{lower (nope)}}", "Unknown helper 'nope'"],
    ["{{replace s}}", "needs the argument 'old'"],
    ['{{expr "n +"}}', "Expected a value"],
    ["{{if n}}", "'if' is a block"],
    ["{{#eq n 1}}{{/eq}}", "Unknown block 'eq'"],
    ["{{^if n}}{{/if}}", "{{#unless value}}"],
    ["{{#if n}}", "never closed"],
    ["{{#if n}}{{/each}}", "{{#if}} is closed by {{/each}}"],
    ["{{/if}}", "no open block"],
    ["{{ n", "never closed"],
    ["{{../n}}", "climbs out"],
    ["{{this}}", "only inside"],
    ["{{> part}}", "Partials"],
    ["{{n}}\0", "NUL"],
    ["{{#if n}}".repeat(101) + "{{/if}}".repeat(101), "nests more than 100"],
    ["{{not " + "(not ".repeat(101) + "n" + ")".repeat(101) + "}}", "nests more than 100"],
    ["{{ " + "{}".repeat(5000), "never closed"],
  ]) {
    it(`explains ${JSON.stringify(source.slice(0, 40))}`, () => {
      const text = explanation(() => compileTemplate(source));
      assert.ok(text.includes(expected), text);
    });
  }
});
