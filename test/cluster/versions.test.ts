import assert from "node:assert/strict";
import { describe, it } from "mocha";
import semver from "semver";
import { knownMinors, loadRelease, newestPinned } from "../../cluster/versions.ts";

describe("versions/", () => {
  it("pins each minor's own patches, no checksum twice, and a containerd that suits it", async () => {
    const minors = await knownMinors();
    assert.deepEqual(minors, ["1.33", "1.34", "1.35", "1.36"]);
    for (const minor of minors) {
      const release = await loadRelease(`${minor}.0`);
      const { kubeadm, kubelet, kubectl } = release.components;
      assert.equal(release.minor, minor);
      assert.ok(Object.keys(kubeadm.sha256).every((version) => version.startsWith(`${minor}.`)));
      for (const other of [kubelet, kubectl])
        assert.deepEqual(Object.keys(other.sha256), Object.keys(kubeadm.sha256));
      const sums = JSON.stringify(release).match(/[0-9a-f]{64}/g);
      assert.equal(new Set(sums).size, sums.length);
      assert.ok(semver.satisfies(newestPinned(release, "containerd"), release.recommendedContainerd));
    }
  });

  it("refuses an unknown minor", async () => {
    await assert.rejects(loadRelease("1.29.0"), { message: /1.29.0 is not supported/, hint: /1.33, 1.34/ });
  });
});
