import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { parseAllDocuments } from "yaml";
import { keelsonContainer } from "../../../controller/install/pod.ts";
import { RESOURCES } from "../../../controller/resources/index.ts";
import manifest from "../../../package.json" with { type: "json" };
import { keelson } from "../../support/cli.ts";

/** Read as kubectl reads it. */
async function printed(...flags) {
  const { status, stdout, stderr } = await keelson(["manifests", ...flags]);
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  return parseAllDocuments(stdout, { version: "1.1" }).map((document) => document.toJS());
}

const places = (objects) => objects.map(({ kind, metadata }) => [kind, metadata.namespace].join(" ").trim());
const CRDS = RESOURCES.map(() => "CustomResourceDefinition");

describe("keelson manifests", () => {
  it("prints the whole installation", async () => {
    const objects = await printed();
    assert.deepEqual(places(objects), [
      ...CRDS,
      "Namespace",
      "ServiceAccount keelson-system",
      "ClusterRole",
      "ClusterRoleBinding",
      "Role keelson-system",
      "RoleBinding keelson-system",
      "Role kube-system",
      "RoleBinding kube-system",
      "Deployment keelson-system",
    ]);
    assert.equal(objects.at(-1).spec.template.spec.containers[0].image, `keelson:${manifest.version}`);
  });

  it("takes a namespace, an image and a number of replicas", async () => {
    const objects = await printed("-n", "no", "--image", "example.com:5000/k:1", "--replicas", "3");
    assert.doesNotMatch(JSON.stringify(objects), /keelson-system/);
    const { metadata, spec } = objects.at(-1);
    const [{ image, args }] = spec.template.spec.containers;
    assert.deepEqual(
      [metadata.namespace, spec.replicas, image, args],
      ["no", 3, "example.com:5000/k:1", ["controller", "--image=example.com:5000/k:1"]],
    );
  });

  it("prints only the CRDs, or only a runner's account", async () => {
    assert.deepEqual(places(await printed("--crds")), CRDS);
    assert.deepEqual(places(await printed("--runner", "a")), ["ServiceAccount a", "Role a", "RoleBinding a"]);
  });

  for (const [flags, message] of [
    [["--namespace", "Team_A"], /'Team_A' is invalid. A namespace has/],
    [["--runner", ""], /'' is invalid. A namespace has/],
    [["--image", "https://example.com/k"], /--image.* is invalid. Write/],
    [["--replicas", "1.5"], /number from 0 to 99/],
    [["--crds", "--image", "k"], /'--crds' cannot be used with option '--image/],
    [["--runner", "a", "-n", "b"], /'--runner.* cannot be used with option '-n/],
  ]) {
    it(`refuses ${flags.join(" ")}`, async () => {
      const { status, stdout, stderr } = await keelson(["manifests", ...flags]);
      assert.deepEqual({ status, stdout }, { status: 2, stdout: "" });
      assert.match(stderr, message);
    });
  }
});

describe("a keelson container", () => {
  it("keeps the kubelet from expanding its arguments", () => {
    assert.deepEqual(keelsonContainer("k", ["$(HOME)"]).args, ["$$(HOME)"]);
  });
});
