import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { contains, isRange, networkOf, overlap } from "../../cluster/addresses.ts";
import { fc } from "../support/properties.ts";

const dotted = (number) => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join(".");
const anyNumber = fc.integer({ min: 0x0a000000, max: 0x0a000fff });
const anyRange = fc.tuple(anyNumber, fc.integer({ min: 18, max: 32 })).map(([number, bits]) => {
  const size = 2 ** (32 - bits);
  const first = number - (number % size);
  return { text: `${dotted(number)}/${bits}`, first, last: first + size - 1 };
});

describe("address ranges", () => {
  it("agree with arithmetic on intervals", () => {
    fc.assert(
      fc.property(anyRange, anyRange, anyNumber, (a, b, number) => {
        assert.equal(overlap(a.text, b.text), a.first <= b.last && b.first <= a.last);
        assert.equal(contains(a.text, dotted(number)), a.first <= number && number <= a.last);
        assert.equal(networkOf(a.text).split("/")[0], dotted(a.first));
      }),
    );
  });

  it("are only plain IPv4, since Kubernetes reads shorthand differently or not at all", () => {
    const odd = ["10/8", "010.0.0.0/8", "10.0.0.0", "10.0.0.0/33", "10.0.0.0/08", "fd00::/8", " 10.0.0.0/8"];
    assert.deepEqual(odd.filter(isRange), []);
  });
});
