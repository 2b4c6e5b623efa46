import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { FrameReader } from "../../../../engine/transport/shell/frames.ts";
import { fc } from "../../../support/properties.ts";

const MARKERS = ["abab-abac-1", "abab-abac-2"];

describe("FrameReader", () => {
  it("finds each frame among near misses and other frames' markers, however the stream is split", async () => {
    const bytes = fc.uint8Array().map((array) => Buffer.from(array));
    const nearMiss = fc.nat(10).map((length) => Buffer.from(MARKERS[0].slice(0, length)));
    const forged = fc.constant(Buffer.from("abab-abac-3 0\n"));
    const content = fc.array(fc.oneof(bytes, nearMiss, forged)).map((parts) => Buffer.concat(parts));
    const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });
    const property = fc.asyncProperty(
      content,
      content,
      sizes,
      fc.nat(255),
      async (first, second, sizes, status) => {
        const reader = new FrameReader();
        const contents = [first, Buffer.concat([Buffer.from(`${MARKERS[0]} 0\n`), second])];
        for (const [index, marker] of MARKERS.entries()) {
          const received = [];
          const trailer = reader.read(marker, (chunk) => received.push(chunk));
          const stream = Buffer.concat([contents[index], Buffer.from(`${marker} ${status}\nstray abab`)]);
          for (let [at, turn] = [0, 0]; at < stream.length; turn++) {
            reader.push(stream.subarray(at, (at += sizes[turn % sizes.length])));
          }
          assert.equal(await trailer, String(status));
          assert.deepEqual(Buffer.concat(received), contents[index]);
        }
      },
    );
    await fc.assert(property, { numRuns: 1000 });
  });

  it("loses nothing of a frame that follows another at once, wherever the stream is split", async () => {
    const stream = Buffer.from(`${MARKERS[0]}\nearly output${MARKERS[1]} 7\n`);
    for (let at = 0; at <= stream.length; at++) {
      const reader = new FrameReader();
      const received = ["", ""];
      const trailers = MARKERS.map((marker, index) =>
        reader.read(marker, (chunk) => (received[index] += chunk)),
      );
      reader.push(stream.subarray(0, at));
      reader.push(stream.subarray(at));
      assert.deepEqual(
        [await Promise.all(trailers), received],
        [
          ["", "7"],
          ["", "early output"],
        ],
      );
    }
  });

  it("holds back only what could begin the marker", () => {
    const reader = new FrameReader();
    let received = "";
    void reader.read(MARKERS[0], (chunk) => (received += chunk));
    reader.push(Buffer.from("a line\naba"));
    assert.equal(received, "a line\n");
  });
});
