import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "mocha";
import { readRelease } from "../../cluster/versions.ts";
import { madeUpRelease, publish } from "../cluster/artifacts/releases.ts";
import { upstreamProxy } from "../cluster/artifacts/servers.ts";
import { sha256 } from "../cluster/fixtures.ts";
import { start } from "../support/cli.ts";

describe("npm run pins", () => {
  it("adds newer patches, all or none, and leaves pins as they are", async () => {
    const { release, files, versionsFile } = madeUpRelease();
    const tags = ["v2.4.0", "v2.3.2-rc.1", "api/v2.3.9", "v2.3.1", "v2.3.0"];
    for (const repository of [
      "containerd/containerd",
      "opencontainers/runc",
      "containernetworking/plugins",
      "etcd-io/etcd",
    ]) {
      const listed = repository.endsWith("runc") ? tags : ["v2.3.0"];
      files[`api.github.com/repos/${repository}/releases`] = JSON.stringify(
        listed.map((tag_name) => ({ tag_name })),
      );
    }
    files["dl.k8s.io/release/stable-1.40.txt"] = "v1.40.1\n";
    files["dl.k8s.io/release/v1.40.0/bin/linux/amd64/kubeadm.sha256"] = sha256("changed since");
    const { env, close } = await upstreamProxy(files);
    const pins = () =>
      start([process.execPath, "--import=tsx/esm", "scripts/pins.ts", versionsFile], { env }).done;
    try {
      const before = readFileSync(versionsFile, "utf8");
      const failed = await pins();
      assert.match(failed.stderr, /v2.3.1\/runc.sha256sum: the server answered 404/);
      assert.deepEqual([failed.status, readFileSync(versionsFile, "utf8")], [1, before]);

      const expected = structuredClone(release);
      const { runc, kubeadm, kubelet, kubectl } = expected.components;
      runc.sha256 = { "2.3.1": publish(files, runc, "2.3.1") };
      for (const program of [kubeadm, kubelet, kubectl])
        program.sha256["1.40.1"] = publish({}, program, "1.40.1");
      assert.match(
        (await pins()).stdout,
        /pinned kubeadm 1.40.1, kubectl 1.40.1, kubelet 1.40.1, runc 2.3.1\n/,
      );
      assert.deepEqual(await readRelease(versionsFile), expected);
    } finally {
      close();
    }
  });
});
