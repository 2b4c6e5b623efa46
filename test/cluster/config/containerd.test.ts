import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { parse } from "smol-toml";
import { containerdConfig } from "../../../cluster/config/containerd.ts";
import { fc } from "../../support/properties.ts";

const CRI = "io.containerd.grpc.v1.cri";
const read = (version, overrides = {}) => parse(containerdConfig(version, "pause:1", overrides));

describe("containerdConfig", () => {
  it("writes each major's own layout", () => {
    const [old, current] = [read("1.7.24"), read("2.3.4")];
    assert.deepEqual([old.version, current.version], [2, 3]);
    assert.equal(old.plugins[CRI].sandbox_image, "pause:1");
    assert.equal(current.plugins["io.containerd.cri.v1.images"].pinned_images.sandbox, "pause:1");
    for (const runtime of [old.plugins[CRI], current.plugins["io.containerd.cri.v1.runtime"]]) {
      assert.equal(runtime.containerd.runtimes.runc.options.SystemdCgroup, true);
    }
  });

  it("says where the CNI plugins are", () => {
    const cniOf = (version) => ({ ...read(version).plugins["io.containerd.cri.v1.runtime"].cni });
    assert.equal(read("1.7.24").plugins[CRI].cni.bin_dir, "/opt/cni/bin");
    assert.deepEqual(cniOf("2.0.6"), { bin_dir: "/opt/cni/bin" });
    assert.deepEqual(cniOf("2.1.0"), { bin_dirs: ["/opt/cni/bin"] });
  });

  it("merges overrides, whose text stays text", () => {
    fc.assert(
      fc.property(fc.string({ unit: "binary-ascii" }), (text) => {
        const cri = read("1.7.24", { plugins: { [CRI]: { registry: { note: text } } } }).plugins[CRI];
        assert.deepEqual([cri.registry.note, cri.sandbox_image], [text, "pause:1"]);
      }),
    );
  });

  it("never sets config_path beside inline mirrors", () => {
    const registry = { mirrors: { "docker.io": { endpoint: ["https://mirror.test"] } } };
    assert.equal(read("1.7.24", { plugins: { [CRI]: { registry } } }).plugins[CRI].registry.config_path, "");
  });

  it("refuses keys of the other layout, which containerd would ignore", () => {
    assert.throws(
      () => read("2.1.9", { plugins: { [CRI]: { enable_selinux: true } } }),
      /ignore enable_selinux/,
    );
    assert.throws(() => read("1.7.24", { plugins: { "io.containerd.cri.v1.images": {} } }), /would ignore/);
  });
});
