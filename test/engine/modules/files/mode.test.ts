import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { decodeLossless, encodeLossless } from "../../../../engine/modules/files/lossless-text.ts";
import { formatMode, parseMode } from "../../../../engine/modules/files/mode.ts";
import { fc } from "../../../support/properties.ts";
import { scratch } from "../../../support/scratch.ts";
import { shell } from "./support.ts";

const applied = (mode, current = 0) => parseMode(mode)(current, { isDirectory: false, umask: 0o022 });

describe("modes", () => {
  it("are read as octal from text, and as they are from numbers", () => {
    const modes = ["644", "0644", "0o644", 0o644, 0o1777, 0o2755, 0o200, 0].map((mode) =>
      formatMode(applied(mode)),
    );
    assert.equal(modes.join(" "), "0644 0644 0644 0644 1777 2755 0200 0000");
  });

  it("are refused where the leading zero was forgotten, or they are no mode", () => {
    for (const mode of [644, 755, 600, 700, 640, 777, 440, 1777, 2755, 4755]) {
      assert.throws(() => parseMode(mode), /is a decimal number/);
    }
    for (const mode of ["", "0999", "rw", "u+z", "17777", -1]) assert.throws(() => parseMode(mode), /mode/);
  });

  it("mean in symbols what chmod makes of them", () => {
    const letters = fc.oneof(fc.subarray(Array.from("rwxXst")), fc.constantFrom(["u"], ["g"], ["o"]));
    const clause = fc.tuple(fc.subarray(Array.from("ugoa")), fc.constantFrom("+", "-", "="), letters);
    const symbols = fc
      .array(clause, { minLength: 1, maxLength: 3 })
      .map((all) => all.map((parts) => parts.flat().join("")).join(","));
    const samples = fc.sample(fc.tuple(fc.nat(0o7777), symbols), 100);
    const script = samples.map(
      ([start, mode]) => `chmod ${formatMode(start)} f; chmod -f -- ${mode} f || :; stat -c %04a f`,
    );
    const expected = shell(script.join("\n"), scratch({ f: "" }))
      .trim()
      .split("\n");
    samples.forEach(([start, mode], index) =>
      assert.equal(formatMode(applied(mode, start)), expected[index], mode),
    );
  });
});

describe("lossless text", () => {
  it("gives back any bytes, and reads the valid ones as text", () => {
    const piece = fc.oneof(
      fc.uint8Array({ maxLength: 4 }),
      fc.string({ unit: "binary" }).map((text) => Buffer.from(text)),
    );
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        const bytes = Buffer.concat([...pieces, Buffer.from("é𝄞")]);
        const text = decodeLossless(bytes);
        assert.ok(encodeLossless(text).equals(bytes) && text.endsWith("é𝄞"));
      }),
    );
  });
});
