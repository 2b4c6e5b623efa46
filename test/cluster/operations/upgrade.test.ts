import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { bundleFolder } from "../fixtures.ts";
import { clusterOf, planFor } from "./support.ts";

const THREE = { cp1: {}, cp2: {}, cp3: {}, w: {} };
const upgrade = (nodes, kube_version, { version = "1.33.4", vars, ...options } = {}) =>
  planFor("upgrade", {
    ...clusterOf(nodes, { version }),
    vars: { kube_version, download_cache: "/cache", ...vars },
    ...options,
  });
const stepsOf = ({ hosts }) =>
  Object.fromEntries(
    Object.entries(hosts).map(([name, host]) => [name, `${host.kubeadm_step}${host.drains ? " drain" : ""}`]),
  );

describe("upgrade's plan", () => {
  it("applies on one control plane, after a backup", async () => {
    const plan = await upgrade(THREE, "1.34.3");
    assert.deepEqual(stepsOf(plan), {
      cp1: "apply drain",
      cp2: "node drain",
      cp3: "node drain",
      w: "node drain",
    });
    assert.equal(plan.cluster.backup.manifest.kubernetes, "1.33.4");
  });

  it("resumes from what the hosts hold, and keeps the first backup", async () => {
    const nodes = {
      cp1: { kubelet: "1.33.4", state: { begun: ["upgrade"] } },
      cp2: { kubelet: "1.33.4", state: { begun: ["upgrade", "upgrade-node"] } },
      cp3: { version: "1.33.4" },
      w1: { metadata: { annotations: { "keelson.dev/cordoned-v1": "upgrade" } } },
      w2: { metadata: { annotations: { "keelson.dev/cordoned-v1": "maintain" } } },
    };
    const plan = await upgrade(nodes, "1.34.3", { version: "1.34.3" });
    assert.deepEqual(stepsOf(plan), {
      cp1: "null drain",
      cp2: "node drain",
      cp3: "node drain",
      w1: "node drain",
    });
    assert.equal(plan.cluster.backup, null);
  });

  it("leaves no offline worker without the images that the last control plane moves it to", async () => {
    // The worker's settings are already for the containerd that it will have.
    const containerd_config = {
      plugins: { "io.containerd.cri.v1.runtime": { restrict_oom_score_adj: true } },
    };
    const w = { state: { containerd: { version: "1.7.24", isOurs: true } }, vars: { containerd_config } };
    const nodes = { cp1: {}, w, dead: { dead: true } };
    const vars = { kube_bundle: bundleFolder() };
    assert.match(
      (await upgrade(nodes, "1.34.3", { vars, limit: ["cp1"] })).refusal,
      /^w would lack the new images/,
    );
    assert.equal((await upgrade(THREE, "1.34.3", { vars, limit: ["cp1"] })).refusal, "");

    const { hosts } = await upgrade(nodes, "1.34.3", {
      vars: { ...vars, upgrade_workers: false },
      limit: ["cp1", "w"],
    });
    assert.deepEqual([hosts.cp1.pending, hosts.w.pending, hosts.w.install.files], [true, false, {}]);
    assert.ok(hosts.w.install.images.some(({ name }) => name.endsWith("kube-proxy:v1.34.3")));
  });

  it("renders the same files whatever the order of a setting's keys", async () => {
    const filesFor = async (containerd_config) => {
      const nodes = { cp1: { vars: { containerd_config } } };
      return (await upgrade(nodes, "1.34.3")).hosts.cp1.install.configuration;
    };
    const files = await filesFor({ debug: { level: "info", format: "json" }, oom_score: 1, root: "/data" });
    assert.match(files[0].content, /oom_score/);
    assert.deepEqual(
      await filesFor({ root: "/data", oom_score: 1, debug: { format: "json", level: "info" } }),
      files,
    );
  });

  it("lets no kubelet get ahead of an API server outside the limit", async () => {
    assert.match(
      (await upgrade(THREE, "1.34.3", { limit: ["cp1", "w"] })).refusal,
      /w: control planes go first, and cp2, cp3 would stay behind/,
    );
    assert.deepEqual(stepsOf(await upgrade(THREE, "1.34.3", { limit: ["cp1"] })), { cp1: "apply" });
    assert.deepEqual(stepsOf(await upgrade(THREE, "1.33.5", { limit: ["cp1"] })), { cp1: "apply drain" });
  });

  it("leaves no kubelet more than three minors behind", async () => {
    const { refusal } = await upgrade({ cp1: {}, w: { kubelet: "1.30.1" } }, "1.34.3", { limit: ["cp1"] });
    assert.match(refusal, /w: kubelet 1.30.1 would be more than 3 minors behind 1.34.3/);
  });

  it("warns of an etcd that is older than its next minor advises", async () => {
    const cluster = clusterOf({ cp1: {} }, { version: "1.33.4" });
    cluster.running.pods[0].version = "3.5.21";
    const { warning } = await planFor("upgrade", { ...cluster, vars: { kube_version: "1.34.3" } });
    assert.match(warning, /etcd 3.5.21 will move to its next minor, and advises reaching 3.5.32 first/);
  });

  it("refuses while an etcd member is down", async () => {
    assert.match(
      (await upgrade({ ...THREE, cp3: { dead: true } }, "1.34.3", { limit: ["cp1", "cp2"] })).refusal,
      /cp3 is unhealthy/,
    );
  });

  it("refuses to take a cgroup v1 host to 1.35", async () => {
    const { refusal } = await upgrade({ cp1: {}, w: { state: { hasCgroupV2: false } } }, "1.35.0", {
      version: "1.34.3",
    });
    assert.match(refusal, /^w: uses cgroup v1, on which kubelet 1.35 refuses to start/);
  });

  it("refuses a bundle that lacks the new pause image", async () => {
    const kube_bundle = bundleFolder(
      (manifest) => (manifest.images = manifest.images.filter(({ name }) => !name.includes("pause"))),
    );
    assert.match(
      (await upgrade(THREE, "1.34.3", { vars: { kube_bundle } })).refusal,
      /lacks the image registry.k8s.io\/pause:3.10.1/,
    );
  });

  it("moves containerd only where it is ours and too old, and configures it in the new layout", async () => {
    const running = (version, isOurs = true) => ({ state: { containerd: { version, isOurs } } });
    const { hosts, warning } = await upgrade(
      { cp1: running("1.7.24"), w1: running("1.7.28"), w2: running("1.7.24", false) },
      "1.34.3",
    );
    const summary = ({ install }) => [
      install.files.containerd?.version[0],
      install.configuration[0]?.content.match(/version = \d/)[0],
    ];
    assert.deepEqual([hosts.cp1, hosts.w1, hosts.w2].map(summary), [
      ["2", "version = 3"],
      [undefined, "version = 2"],
      [undefined, undefined],
    ]);
    assert.match(warning, /^w2: containerd recommends/m);
  });
});
