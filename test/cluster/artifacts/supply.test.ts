import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { after, before, beforeEach, describe, it } from "mocha";
import { scratch } from "../../support/scratch.ts";
import { bundleFolder, hostState, sha256 } from "../fixtures.ts";
import { clusterOf, planFor } from "../operations/support.ts";
import { madeUpRelease } from "./releases.ts";
import { filesHandler, serve, upstreamProxy, withProxies } from "./servers.ts";

const addNode = (vars, state) =>
  planFor("add_node", {
    hosts: [{ name: "cp", state: hostState(1, state) }],
    vars: { download_cache: "/cache", ...vars },
  });

describe("a cluster's software", () => {
  const { files, release, versionsFile } = madeUpRelease();
  const KUBELET = "dl.k8s.io/release/v1.40.1/bin/linux/amd64/kubelet";
  const requests = [];
  let mirror, upstream;
  const plan = (vars, state) =>
    withProxies({ HTTPS_PROXY: upstream.env.HTTPS_PROXY }, () =>
      addNode(
        { kube_version: "1.40.1", kube_versions_file: versionsFile, download_mirror: mirror.url, ...vars },
        state,
      ),
    );

  before(async () => {
    const amd64 = Object.fromEntries(Object.entries(files).filter(([path]) => !path.includes("arm64")));
    mirror = await serve(filesHandler(amd64, requests, ({ url }) => url.slice(1)));
    // This process does not trust its certificate, so upstream is out of reach.
    upstream = await upstreamProxy({});
  });
  beforeEach(() => (requests.length = 0));
  after(() => [mirror, upstream].forEach(({ close }) => close()));

  it("needs no request to plan a pinned release, from a file or a folder of the user's", async () => {
    for (const kube_versions_file of [versionsFile, dirname(versionsFile).slice(1)]) {
      const { hosts } = await plan({ kube_version: "1.40.0", kube_versions_file });
      assert.equal(hosts.cp.install.files.kubelet.sha256, release.components.kubelet.sha256["1.40.0"].amd64);
    }
    assert.deepEqual(requests, []);
  });

  it("does not let a plain-http mirror vouch for a release that is not pinned", async () => {
    const { refusal } = await plan({});
    assert.match(
      refusal,
      /kubeadm 1.40.1 is not pinned. Could not read https:\/\/dl.k8s.io.*download_mirror_trusted/,
    );
    assert.deepEqual(requests, []);
  });

  it("takes a trusted mirror's checksums, and misses only those that a host needs", async () => {
    const { hosts } = await plan({ download_mirror_trusted: true });
    const { url, sha256: sum } = hosts.cp.install.files.kubelet;
    assert.deepEqual([url, sum], [`${mirror.url}/${KUBELET}`, sha256(files[KUBELET])]);
    const { refusal } = await plan({ download_mirror_trusted: true }, { arch: "arm64" });
    assert.match(refusal, /arm64\/kubeadm.sha256: the server answered 404/);
  });

  it("honours the versions file when it looks for drift", async () => {
    const cluster = clusterOf({ cp: {} }, { version: "1.40.0" });
    assert.match((await planFor("reconfigure", cluster)).refusal, /1.40.0 is not supported/);
    assert.equal(
      (await planFor("reconfigure", { ...cluster, vars: { kube_versions_file: versionsFile } })).refusal,
      "",
    );
  });

  for (const [edit, message] of [
    [(own) => (own.minor = "1.41"), /1.40.1 is not supported/],
    [(own) => (own.components.runc.sha256 = {}), /own.json, runc has no pin/],
    [(own) => (own.components.etcd.sha256 = { v3: own.components.etcd.sha256["2.3.0"] }), /etcd pins 'v3'/],
    [(own) => (own.components.kubeadm.checksumUrl = `${mirror.url}/sum`), /kubeadm.checksumUrl/],
  ]) {
    it(`refuses a versions file with ${message.source}`, async () => {
      const own = structuredClone(release);
      edit(own);
      const kube_versions_file = join(scratch({ "own.json": JSON.stringify(own) }), "own.json");
      assert.match((await plan({ kube_versions_file })).refusal, message);
    });
  }

  it("asks a bundle for the very tags that its kubeadm will, unless the inventory names others", async () => {
    const imageTags = { etcd: "3.6.6-0", coredns: "v1.12.1", pause: "3.10.1" };
    const vars = {
      kube_version: "1.34.3",
      kube_bundle: bundleFolder((manifest) => (manifest.imageTags = imageTags)),
    };
    assert.match((await addNode(vars)).refusal, /lacks the image registry.k8s.io\/etcd:3.6.6-0 for amd64\.$/);
    const kubeadm_cluster_config = { etcd: { local: { imageTag: "3.6.5-0" } } };
    assert.equal((await addNode({ ...vars, kubeadm_cluster_config })).refusal, "");
  });
});
