// What the controller stores has to mean the same to every later version.
import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { claimFor } from "../../../controller/inventory/claims.ts";
import { Goals } from "../../../controller/machine/goal.ts";

const metadata = (name) => ({ namespace: "default", name, uid: name, generation: 1 });
const inventory = {
  metadata: metadata("rack"),
  spec: { vars: { pods: 200, owner: "us" }, hosts: { node1: { ansible_host: "192.0.2.11" } } },
};
const machine = {
  metadata: metadata("worker"),
  spec: { role: "Worker", vars: { node_labels: { disk: "ssd" } } },
};
const cluster = {
  metadata: metadata("prod"),
  spec: {
    version: "1.34.3",
    controlPlaneEndpoint: { virtualIP: "192.0.2.100" },
    vars: { kubelet_config: { maxPods: "{{pods}}" }, drain_timeout: 60 },
    varsFrom: [{ configMapRef: { name: "more" } }],
  },
};

describe("format 1 of what machines store", () => {
  it("has these digests for these settings", async () => {
    const context = {
      api: { get: async () => ({ data: { http_proxy: "http://proxy:3128" } }) },
      machines: { onChange() {} },
    };
    const { settings, shared, endpoint } = await new Goals(context).of(machine, "node1", cluster, inventory);
    assert.deepEqual(
      [settings, shared, endpoint],
      ["8a1709b8dc378a33", "b5aaf032209434f9", "0b34bb6601f992ae"],
    );
  });

  it("has this name for this host's claim", () => {
    assert.equal(claimFor(inventory, "node1", machine).metadata.name, "host-ec7f8e7c2871871f");
  });
});
