import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { readBundle } from "../../../cluster/artifacts/bundle.ts";
import { scratch } from "../../support/scratch.ts";
import { bundleFolder } from "../fixtures.ts";

describe("readBundle", () => {
  it("reads a manifest saved with a byte-order mark, and with keys from a later release", async () => {
    const manifest = { format: 1, kubernetes: "1.34.3", files: [], images: [], made: "today" };
    const folder = scratch({ "manifest.json": `\uFEFF${JSON.stringify(manifest)}\r\n` });
    assert.equal((await readBundle(folder)).kubernetes, "1.34.3");
  });

  for (const [what, folder, message] of [
    ["no manifest", scratch(), /Could not read .*manifest.json/],
    ["broken JSON", scratch({ "manifest.json": "{" }), /Could not read .*manifest.json: .*JSON/],
    ["a newer format", bundleFolder((m) => (m.format = 2)), /has format 2/],
    [
      "a bad checksum",
      bundleFolder((m) => (m.files[1].sha256 = "abc")),
      /'files.1.sha256' of .*manifest.json/,
    ],
    ["a path that climbs out", bundleFolder((m) => (m.files[0].path = "a/../../b")), /outside the bundle/],
    ["an absolute path", bundleFolder((m) => (m.images[0].path = "/b")), /outside the bundle/],
  ]) {
    it(`refuses ${what}`, () => assert.rejects(readBundle(folder), message));
  }
});
