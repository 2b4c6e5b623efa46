import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { asYaml } from "../../../controller/install/manifests.ts";
import { CLUSTER } from "../../../controller/resources/cluster.ts";
import { HOST_CLAIM } from "../../../controller/resources/host-claim.ts";
import { INVENTORY } from "../../../controller/resources/inventory.ts";
import { MACHINE } from "../../../controller/resources/machine.ts";
import { PLAYBOOK } from "../../../controller/resources/playbook.ts";
import { APPLY, installed } from "./installed.ts";

const namespace = "install-definitions";
const ref = { name: "a" };

const LEAST = new Map<object, object>([
  [INVENTORY, {}],
  [PLAYBOOK, { inventoryRef: ref, playbook: "site.yml" }],
  [CLUSTER, { version: "1.36.4", inventoryRef: ref }],
  [MACHINE, { clusterRef: ref }],
  [HOST_CLAIM, { inventory: "a", host: "a", machine: "a" }],
]);

const EXAMPLES = `
apiVersion: keelson.dev/v1alpha1
kind: Inventory
metadata: {name: rack1}
spec:
  credentialsRef: {name: ssh}
  vars: {ansible_user: root}
  hosts: {node1: {ansible_host: 192.0.2.11, zone: a}}
  groups: {workers: {hosts: [node1], children: [], vars: {}}}
---
apiVersion: keelson.dev/v1alpha1
kind: Playbook
metadata: {name: site}
spec:
  inventoryRef: {name: rack1}
  playbook: site.yml
  project: {configMapRef: {name: site}}
  vars: {}
`;

describe("the CRDs", () => {
  let server;
  let count = 0;
  const create = (kind, spec = {}) =>
    server.api.create(kind, {
      metadata: { namespace, name: `o${count++}` },
      spec: { ...LEAST.get(kind), ...spec },
    });
  const patch = (kind, object, change) =>
    server.kubectl([
      "patch",
      "-n",
      namespace,
      kind.plural,
      object.metadata.name,
      "--type=merge",
      "-p",
      JSON.stringify(change),
    ]);

  before(async function () {
    this.timeout(600_000);
    server = await installed();
    await server.mustRun(["create", "namespace", namespace]);
  });

  it("take an Inventory and a Playbook as people write them, and list them by category", async () => {
    await server.mustRun([...APPLY, "-n", namespace], EXAMPLES);
    await server.api.patchStatus(
      PLAYBOOK,
      { namespace, name: "site" },
      { status: { phase: "Running", statistics: { changed: 3 }, currentTask: "Copy" } },
    );
    const listing = await server.mustRun(["get", "keelson", "-n", namespace]);
    assert.match(listing, /^inventory\S+\/rack1 /m);
    assert.match(
      listing,
      /^NAME +PLAYBOOK +PHASE +CHANGED +TASK +AGE\n\S+ +site\.yml +Running +3 +Copy +\d+s$/m,
    );
    assert.equal(
      await server.mustRun(["get", "inv,pb,kcl,km,khc", "-n", namespace, "-o", "name"]),
      "inventory.keelson.dev/rack1\nplaybook.keelson.dev/site",
    );
  });

  it("fill in defaults", async () => {
    const defaults = new Map<object, object>([
      [INVENTORY, { hostKeys: "Known" }],
      [PLAYBOOK, { executor: "Confined", timeout: "6h" }],
      [CLUSTER, { executor: "Confined", timeout: "1h", retry: { limit: 4, delay: "30s" }, workerWindow: 1 }],
      [MACHINE, { role: "Worker" }],
    ]);
    for (const [kind, added] of defaults)
      assert.deepEqual((await create(kind)).spec, { ...LEAST.get(kind), ...added });
  });

  it("keep variables of any shape, and a host that has none", async () => {
    const spec = {
      vars: { a: [1, { b: null }], c: null, "d.e": 1.5 },
      hosts: { bare: null },
      hostKeys: "Known",
    };
    assert.deepEqual((await create(INVENTORY, spec)).spec, spec);
  });

  it("let a Playbook be applied again, on either side", async () => {
    const vars = { kind: "a", metadata: { x: [[{ y: 1 }]] }, empty: {}, on: false, half: 0.5 };
    const { apiVersion, kind } = PLAYBOOK;
    for (const [name, apply] of Object.entries({ server: APPLY, client: ["apply", "-f-"] })) {
      const spec = { ...LEAST.get(PLAYBOOK), vars };
      const input = asYaml([{ apiVersion, kind, metadata: { namespace, name }, spec }]);
      await server.mustRun(apply, input);
      assert.deepEqual(JSON.parse(await server.mustRun([...apply, "-o", "json"], input)).spec.vars, vars);
    }
  });

  it("take a status only through its subresource", async () => {
    const object = await create(PLAYBOOK);
    const patched = await server.api.patch(PLAYBOOK, object.metadata, { status: { phase: "Succeeded" } });
    assert.equal(patched.status, undefined);
  });

  it("refuse what breaks a rule, and name the field", async () => {
    const both = { configMapRef: ref, secretRef: ref };
    const cases = [
      ...[PLAYBOOK, CLUSTER, MACHINE].flatMap((kind) => [
        [kind, { project: { configMapRef: ref, git: { url: "u" } } }, /spec\.project: .*not both/],
        [kind, { project: { files: [both] } }, /spec\.project\.files\[0\]: .*needs either/],
        [kind, { project: { files: [{ key: "k" }] } }, /spec\.project\.files\[0\]: .*needs either/],
        [kind, { varsFrom: [{ secretRef: ref }, both] }, /spec\.varsFrom\[1\]: .*needs either/],
        [kind, { varsFrom: [{}] }, /spec\.varsFrom\[0\]: .*needs either/],
      ]),
      [CLUSTER, { controlPlaneEndpoint: { port: 443 } }, /spec\.controlPlaneEndpoint: .*port needs host/],
      [CLUSTER, { controlPlaneEndpoint: { virtualIP: "192.0.2" } }, /virtualIP.*ipv4/],
      [CLUSTER, { network: { podSubnet: "10.0.0.0" } }, /podSubnet.*cidr/],
      [CLUSTER, { version: "1.36" }, /spec\.version.*should match/],
      [PLAYBOOK, { timeout: "soon" }, /spec\.timeout.*should match/],
      [PLAYBOOK, { inventoryRef: { name: "other/a" } }, /spec\.inventoryRef\.name.*should match/],
      [PLAYBOOK, { limits: "a" }, /unknown field "spec\.limits"/],
      [MACHINE, { role: "worker" }, /spec\.role: Unsupported value/],
    ];
    const objects = cases.map(([kind, spec], index) => ({
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      metadata: { namespace, name: `bad${index}` },
      spec: { ...LEAST.get(kind), ...(spec as object) },
    }));
    const { stdout, stderr } = await server.kubectl(["create", "-f-"], { input: asYaml(objects) });
    assert.equal(stdout, "");
    const errors = stderr.split("Error from server").slice(1);
    assert.equal(errors.length, cases.length, stderr);
    for (const [index, [, , message]] of cases.entries()) assert.match(errors[index], message);
  });

  it("accept what keeps the rules", async () => {
    const sources = [{ configMapRef: ref }, { secretRef: ref, key: "k" }];
    const spec = {
      project: { git: { url: "u" }, files: sources },
      varsFrom: sources,
      controlPlaneEndpoint: { host: "api.example.com", port: 443, virtualIP: "192.0.2.10" },
      network: { podSubnet: "10.244.0.0/16" },
    };
    const saved = (await create(CLUSTER, spec)).spec;
    assert.deepEqual({ ...saved, ...spec }, saved);
  });

  describe("hold a Playbook's spec still", () => {
    const spec = {
      limit: "a",
      tags: ["a", "b"],
      vars: { top: 1, none: null, "a.b-c": 1, deep: { list: [{ leaf: "a" }] } },
      nodes: { n1: { groups: ["workers"], vars: { deep: { leaf: "a" } } } },
    };
    const changes = {
      "a changed field": { playbook: "other.yml" },
      "an added field": { check: true },
      "a removed field": { limit: null },
      "one field in place of another": { limit: null, ttl: "1h" },
      "a reordered list": { tags: ["b", "a"] },
      "a changed variable": { vars: { top: 2 } },
      "a changed nested variable": { vars: { deep: { list: [{ leaf: "b" }] } } },
      "an added nested variable": { vars: { deep: { more: 1 } } },
      "a removed variable": { vars: { top: null } },
      "one variable in place of another": { vars: { top: null, other: 1 } },
      "a node's changed variable": { nodes: { n1: { vars: { deep: { leaf: "b" } } } } },
      "one nested variable in place of another": { vars: { deep: { list: null, other: 1 } } },
      "a node's variable in place of another": { nodes: { n1: { vars: { deep: null, other: 1 } } } },
      "a value for an empty variable": { vars: { none: 1 } },
      "an empty variable's removal for another": { vars: { none: null, other: 1 } },
      "a variable of another type": { vars: { top: "1" } },
      "a changed variable with an odd name": { vars: { "a.b-c": 2 } },
      "a removed spec": null,
    };
    for (const [name, change] of Object.entries(changes)) {
      it(`against ${name}`, async () => {
        const { metadata } = await create(PLAYBOOK, spec);
        await assert.rejects(server.api.patch(PLAYBOOK, metadata, { spec: change }), {
          status: 422,
          message: /spec \(/,
        });
      });
    }

    it("but not its metadata or status", async () => {
      const { metadata } = await create(PLAYBOOK, {
        ...spec,
        vars: { ...spec.vars, half: 0.5, list: [null], if: {} },
      });
      await server.api.patch(PLAYBOOK, metadata, { metadata: { labels: { a: "b" } } });
      const saved = await server.api.patchStatus(PLAYBOOK, metadata, { status: { phase: "Running" } });
      assert.deepEqual([saved.metadata.labels, saved.status], [{ a: "b" }, { phase: "Running" }]);
    });
  });

  for (const [kind, field, value, start] of [
    [CLUSTER, "inventoryRef", { name: "b" }],
    [MACHINE, "clusterRef", { name: "b" }],
    [MACHINE, "role", "Worker", { role: "ControlPlane" }],
    [HOST_CLAIM, "inventory", "b"],
    [HOST_CLAIM, "host", "b"],
    [HOST_CLAIM, "machine", "b"],
  ] as const) {
    it(`let nobody change or remove a ${kind.kind}'s ${field}`, async () => {
      const object = await create(kind, start);
      const { stderr } = await patch(kind, object, { spec: { [field]: value } });
      assert.match(stderr, new RegExp(`spec.${field}: .*cannot be changed`));
      await assert.rejects(server.api.patch(kind, object.metadata, { spec: { [field]: null } }), {
        status: 422,
      });
    });
  }

  it("let the other fields change", async () => {
    for (const [kind, change] of [
      [CLUSTER, { version: "1.37.0" }],
      [MACHINE, { providerID: "a" }],
      [HOST_CLAIM, { quarantine: "Forced" }],
    ]) {
      const { metadata, spec } = await create(kind);
      assert.deepEqual((await server.api.patch(kind, metadata, { spec: change })).spec, {
        ...spec,
        ...change,
      });
    }
  });
});
