import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "mocha";
import { generalModules } from "../../../engine/modules/index.ts";
import { defineModule } from "../../../engine/modules/module.ts";
import { moduleEntry } from "../../../engine/reference/entries.ts";
import { referencePages } from "../../../engine/reference/pages.ts";

describe("the reference pages", () => {
  for (const [name, text] of Object.entries(referencePages(generalModules))) {
    it(`include an up-to-date ${name}`, () => {
      const saved = readFileSync(new URL(`../../../docs/${name}`, import.meta.url), "utf8");
      assert.ok(saved === text, `docs/${name} is stale. Run: npm run docs`);
    });
  }

  it("describe every argument", () => {
    const bare = generalModules
      .map(moduleEntry)
      .flatMap(({ name, fields }) =>
        fields.filter(({ description }) => !description).map((field) => `${name}.${field.name}`),
      );
    assert.deepEqual(bare, []);
  });

  it("show types, choices, defaults and aliases in a table", () => {
    const args = {
      names: { type: "array", items: { type: "string" }, aliases: ["pkg"], description: "Such as `a|b`." },
      end: { enum: ["lf", "\n"], default: "lf", description: "The end." },
    };
    const page = referencePages([defineModule({ name: "m", summary: "Does.", args, required: ["names"] })])[
      "modules.md"
    ];
    assert.deepEqual(page.trimEnd().split("\n").slice(-2), [
      "| `names` | list of strings | required | Such as `a\\|b`. Also called `pkg`. |",
      '| `end` | `lf`, `"\\n"` | `lf` | The end. |',
    ]);
  });
});
