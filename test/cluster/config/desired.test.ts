import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { configurationChanges, differingFields, threeWay } from "../../../cluster/config/desired.ts";
import { fc } from "../../support/properties.ts";

const flags = (...names) => names.map((name) => ({ name, value: "1" }));

/** Documents of one shape, whose keys start with `prefix`. */
const documents = (prefix) => {
  const leaves = fc.dictionary(
    fc.constantFrom(`${prefix}a`, `${prefix}b`),
    fc.constantFrom(0, 1, "x", false),
    { noNullPrototype: true },
  );
  const extraArgs = fc.subarray([`${prefix}1`, `${prefix}2`]).map((names) => flags(...names));
  return fc.record(
    {
      top: leaves,
      nested: fc.record({ deep: leaves, extraArgs }, { requiredKeys: [], noNullPrototype: true }),
    },
    { requiredKeys: [], noNullPrototype: true },
  );
};

describe("the desired configuration", () => {
  it("depends only on others' settings and the latest of ours, and is reached in one step", () => {
    const property = fc.property(
      documents("theirs"),
      documents("ours"),
      documents("ours"),
      (theirs, first, second) => {
        const changed = threeWay(threeWay(theirs, {}, first), first, second);
        assert.deepEqual(differingFields(changed, threeWay(theirs, {}, second)), []);
        assert.deepEqual(differingFields(threeWay(changed, second, second), changed), []);
        assert.deepEqual(differingFields(threeWay(changed, second, {}), theirs), []);
      },
    );
    fc.assert(property, { numRuns: 1000 });
  });

  it("removes what is set to null, and replaces lists whose items have no names", () => {
    assert.deepEqual(threeWay({ a: 1, dns: ["1"] }, {}, { a: null, dns: ["2"] }), { dns: ["2"] });
  });

  it("sees no change in Go's spelling of a duration, in the order of flags, or in a zero that kubeadm dropped", () => {
    assert.deepEqual(
      differingFields(
        { age: "1h30m0s", command: ["x", "--a=1", "--b"] },
        { age: "90m", command: ["x", "--b", "--a=1"] },
      ),
      [],
    );
    assert.deepEqual(configurationChanges({}, { port: 0 }, { port: 0 }), []);
    assert.deepEqual(configurationChanges({}, { failSwapOn: false }, {}), ["failSwapOn"]);
  });
});
