import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "mocha";
import { stringify } from "yaml";
import { fitCalico } from "../../../cluster/networks/fit.ts";
import { parseManifests, streamOf } from "../../../cluster/networks/manifests.ts";
import { networkNeeds } from "../../../cluster/networks/pins.ts";
import { awkward } from "../../support/awkward.ts";
import { fc } from "../../support/properties.ts";
import { scratch } from "../../support/scratch.ts";
import { bundleFolder, hostState } from "../fixtures.ts";
import { clusterOf, planFor } from "../operations/support.ts";
import { bundleWith, FLANNEL, newCluster } from "./samples.ts";

function running(pod_network, nodes = {}, changes = {}) {
  const cluster = clusterOf({ cp: {}, ...nodes }, changes);
  cluster.running.applied &&= { ...cluster.running.applied, pod_network };
  return cluster;
}

const ownFile = (text) => ({
  pod_network: "manifests",
  pod_network_manifests: [join(scratch({ "net.yml": text }), "net.yml")],
});

describe("planning a pod network", () => {
  it("takes the pinned files through the cache and the mirror, with Helm for the control plane's architecture", async () => {
    const { files, steps } = await planFor("add_node", {
      hosts: [{ name: "cp", state: hostState(1, { arch: "arm64" }) }],
      vars: {
        kube_version: "1.34.3",
        pod_network: "cilium",
        download_mirror: "https://mirror.test",
        download_cache: "/cache",
      },
    });
    const pins = (await networkNeeds("cilium", "arm64")).files;
    assert.match(pins[1].url, /linux-arm64/);
    assert.deepEqual(
      files,
      pins.map(({ url, sha256 }) => ({
        url: url.replace("//", "//mirror.test/"),
        path: `/cache/sha256/${sha256}`,
        sha256,
      })),
    );
    assert.equal(steps.at(-1), `install cilium ${pins[0].version}`);
  });

  it("refuses a bundle that lacks the network's file or images", async () => {
    const { refusal } = await newCluster({ pod_network: "flannel", kube_bundle: bundleFolder() });
    assert.match(refusal, /lacks flannel for amd64/);
    assert.match(refusal, /lacks ghcr.io\/flannel-io\/flannel, /);
  });

  it("wants the pinned tags only for the pinned version", async () => {
    const retag = ({ images }) => (images.at(-1).name += "-old");
    const refusalOf = async (edit) =>
      (
        await newCluster({
          pod_network: "flannel",
          kube_bundle: await bundleWith({ flannel: FLANNEL }, edit),
        })
      ).refusal;
    assert.match(await refusalOf(retag), /lacks \S+flannel-cni-plugin:v/);
    assert.equal(
      await refusalOf((manifest) => [retag(manifest), (manifest.files.at(-1).version = "0.1.0")]),
      "",
    );
  });

  it("finishes the network of a cluster whose creation was cut short", async () => {
    const cluster = running("", {}, { applied: undefined, isBeingCreated: true });
    const plan = await planFor("add_node", { ...cluster, vars: { pod_network: "calico" } });
    assert.equal(plan.cluster.network.name, "calico");
  });

  it("applies none to a cluster that runs, and changes none for another", async () => {
    for (const name of ["flannel", "calico", "cilium", "manifests"]) {
      for (const operation of ["add_node", "reconfigure"]) {
        assert.equal((await planFor(operation, running(name))).cluster.network, null);
        const { refusal } = await planFor(operation, { ...running("builtin"), vars: { pod_network: name } });
        assert.match(refusal, /but the cluster has "builtin"/);
      }
    }
    const vars = ownFile("{ apiVersion: v1, kind: Namespace, metadata: { name: a } }");
    assert.equal((await planFor("add_node", { ...running("manifests"), vars })).cluster.network, null);
  });

  it("lets a join that was cut short keep its own network's traces, but not another's", async () => {
    const flannel = { device: "flannel.1", address: "10.244.1.0", network: "10.244.1.0/32" };
    const state = {
      foreignCniConfigs: ["10-flannel.conflist"],
      addresses: [...hostState(2).addresses, flannel],
    };
    const refusalOf = async (name) =>
      (await planFor("add_node", running(name, { w: { bare: true, unlisted: true, state } }))).refusal;
    assert.equal(await refusalOf("flannel"), "");
    assert.match(await refusalOf("calico"), /another pod network's 10-flannel.conflist/);
  });

  const NAMESPACE = "apiVersion: v1\nkind: Namespace\nmetadata: { name: a }\n";
  for (const [vars, message] of [
    [{ pod_network: "manifests" }, /needs files in pod_network_manifests/],
    [{ pod_network_manifests: ["a.yml"] }, /needs pod_network: manifests, not builtin/],
    [
      { pod_network: "manifests", pod_network_manifests: ["absent.yml"] },
      /absent.yml: there is no such file/,
    ],
    [ownFile("# nothing\n---\n"), /net.yml holds no Kubernetes object/],
    [
      ownFile(`${NAMESPACE}---\n\nkind: Secret\n`),
      /net.yml:6 is not a Kubernetes object: it lacks apiVersion, metadata.name/,
    ],
    [ownFile(`${NAMESPACE}---\na: 1\n\tb: 2\n`), /net.yml:[56] is not YAML/],
    [ownFile("a: *nowhere"), /net.yml:1 is not YAML/],
  ]) {
    it(`refuses ${message.source}`, async () => assert.match((await newCluster(vars)).refusal, message));
  }
});

describe("manifests", () => {
  it("reach kubectl with their text intact", () => {
    const objectOf = (text) => ({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "a" },
      data: { text: `${text}\n---\n` },
    });
    fc.assert(
      fc.property(fc.array(awkward.map(objectOf), { minLength: 1 }), (objects) => {
        const stream = streamOf(
          parseManifests(objects.map((object) => stringify(object)).join("---\n"), "a"),
        );
        assert.deepEqual(
          parseManifests(stream, "b").map(({ object }) => object),
          objects,
        );
      }),
    );
  });

  it("are refused where they cannot be fitted", () => {
    assert.throws(
      () => fitCalico(parseManifests(FLANNEL, "a"), "10.0.0.0/8"),
      /has no DaemonSet calico-node/,
    );
  });
});
