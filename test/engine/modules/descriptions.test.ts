import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { generalModules } from "../../../engine/modules/index.ts";

describe("the modules' schemas", () => {
  it("describe every argument, for the reference page", () => {
    const undescribed = generalModules.flatMap(({ name, schema }) =>
      Object.entries(schema.properties)
        .filter(([, { description }]) => !description)
        .map(([argument]) => `${name}.${argument}`),
    );
    assert.deepEqual(undescribed, []);
  });
});
