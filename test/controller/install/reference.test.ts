import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "mocha";
import { resourcesPage } from "../../../controller/install/reference.ts";
import { RESOURCES } from "../../../controller/resources/index.ts";

describe("the resources' reference page", () => {
  const page = resourcesPage(RESOURCES);

  it("is up to date", () => {
    const saved = readFileSync(new URL("../../../docs/resources.md", import.meta.url), "utf8");
    assert.ok(saved === page, "docs/resources.md is stale. Run: npm run docs");
  });

  it("describes every field", () => {
    const rows = page.split("\n").filter((line) => line.startsWith("| `"));
    assert.ok(rows.length > 100);
    assert.deepEqual(
      rows.filter((row) => !row.split(" | ")[3]),
      [],
    );
  });

  it("gives the fields of a shared type once", () => {
    for (const field of ["git.url", "lastTransitionTime"])
      assert.equal(page.split(`${field}\` |`).length, 2, field);
  });
});
