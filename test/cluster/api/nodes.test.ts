import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { nodePatch, parseTaint } from "../../../cluster/api/nodes.ts";
import { override } from "../../../cluster/config/overrides.ts";
import { fc } from "../../support/properties.ts";

const key = fc.constantFrom("a", "b", "example.com/c");
const value = fc.constantFrom("", "1", "2");
const anyTaint = fc
  .tuple(key, value, fc.constantFrom("NoSchedule", "NoExecute"))
  .map(([key, value, effect]) => parseTaint(`${key}=${value}:${effect}`));
const anyMetadata = fc.record({
  labels: fc.dictionary(key, value),
  annotations: fc.constant({}),
  taints: fc.uniqueArray(anyTaint, { selector: ({ key, effect }) => key + effect }),
});

describe("nodePatch", () => {
  it("reaches any metadata from any other in one step, and keeps what others set", () => {
    const theirs = { key: "theirs", effect: "NoExecute", timeAdded: "then" };
    fc.assert(
      fc.property(fc.array(anyMetadata), (steps) => {
        let node = { metadata: { name: "n", labels: { theirs: "x" } }, spec: { taints: [theirs] } };
        for (const wanted of steps) {
          node = override(node, nodePatch(node, wanted) ?? {});
          assert.deepEqual(node.metadata.labels, { theirs: "x", ...wanted.labels });
          assert.deepEqual(new Set(node.spec.taints), new Set([theirs, ...wanted.taints]));
          assert.equal(nodePatch(node, wanted), undefined);
        }
      }),
    );
  });

  it("replaces taints only if the Node has not changed since it was read", () => {
    const node = { metadata: { name: "n", resourceVersion: "7" } };
    const patch = nodePatch(node, { labels: {}, annotations: {}, taints: [parseTaint("a:NoSchedule")] });
    assert.equal(patch.metadata.resourceVersion, "7");
  });
});
