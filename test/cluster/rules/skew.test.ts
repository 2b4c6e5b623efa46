import assert from "node:assert/strict";
import { describe, it } from "mocha";
import {
  imageVersion,
  kubeletRefusal,
  mustMoveRuntime,
  upgradeRefusal,
} from "../../../cluster/rules/skew.ts";
import { fc } from "../../support/properties.ts";

const anyVersion = fc.record({
  minor: fc.integer({ min: 8, max: 13 }),
  patch: fc.integer({ min: 8, max: 11 }),
});
const several = fc.array(anyVersion, { minLength: 1, maxLength: 3 });
const text = ({ minor, patch }) => `1.${minor}.${patch}`;

describe("version skew", () => {
  it("allows an upgrade exactly when no component goes down or skips a minor", () => {
    const property = fc.property(several, anyVersion, (running, target) => {
      const isStep = ({ minor, patch }) =>
        target.minor === minor + 1 || (target.minor === minor && target.patch >= patch);
      assert.equal(upgradeRefusal(running.map(text), text(target)) === undefined, running.every(isStep));
    });
    fc.assert(property, { numRuns: 3000 });
  });

  it("allows a kubelet exactly when it trails every API server by none to three minors", () => {
    const property = fc.property(anyVersion, several, (kubelet, servers) => {
      const fits = servers.every(({ minor }) => [0, 1, 2, 3].includes(minor - kubelet.minor));
      assert.equal(kubeletRefusal(text(kubelet), servers.map(text)) === undefined, fits);
    });
    fc.assert(property, { numRuns: 3000 });
  });

  it("says to finish an upgrade that is under way", () => {
    assert.match(upgradeRefusal(["1.33.4", "1.34.3"], "1.35.0"), /finish the upgrade to 1.34.3/);
  });

  it("moves a runtime that is too old, and never one that is too new", () => {
    const moves = ["1.7.24", "1.7.28", "2.0.1", "2.1.9", "2.3.0"].map((version) =>
      mustMoveRuntime(version, "~1.7.28 || ~2.0.6 || ~2.1.3"),
    );
    assert.deepEqual(moves, [true, false, true, false, false]);
  });

  it("reads an image's version past a registry's port and a digest", () => {
    const images = [
      "r.test:5000/kube-apiserver:v1.34.3",
      "r.test/x:v1.34.3-eks.1@sha256:12.3",
      "r.test:5000/x",
    ];
    assert.deepEqual(images.map(imageVersion), ["1.34.3", "1.34.3", undefined]);
  });
});
