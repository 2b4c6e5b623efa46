// How the machines of a cluster get along.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "mocha";
import { parse, stringify } from "yaml";
import { waitFor } from "../../lab/commands.ts";
import { freePort } from "../../support/sshd.ts";
import { base64, CLUSTER, HOST_CLAIM, INVENTORY, MACHINE, PLAYBOOK, SECRET, stage } from "../harness.ts";
import { createCluster, createMachine, readyCluster, reportNode } from "./stand-ins.ts";

const recordOf = ({ metadata }) => JSON.parse(metadata.annotations["keelson.dev/record-v1"]);
const kubeconfigOf = async (tenant) =>
  parse(Buffer.from((await tenant.get(SECRET, "prod-kubeconfig")).data.value, "base64").toString());

describe("a cluster", function () {
  this.timeout(120_000);
  const staged = stage({ hosts: 4 });

  it("is created by exactly one machine, and joined by control planes one at a time", async () => {
    const tenant = await staged.tenant({
      groups: { workers: { hosts: ["node1", "node2", "node3", "node4"] } },
    });
    const release = tenant.flag("add_node.held");
    const names = ["a", "b", "c"];
    await Promise.all(names.map((name) => createMachine(tenant, name, "ControlPlane")));
    assert.match(
      (await tenant.reason(MACHINE, "a", "Ready", "ReferenceMissing")).message,
      /KeelsonCluster prod/,
    );
    await createCluster(tenant, { controlPlaneEndpoint: { host: "api.example.com", port: 443 } });
    await waitFor("the first run", () => tenant.journal.length > 0);
    const { initialiser } = recordOf(await tenant.get(CLUSTER, "prod"));
    for (const name of names.filter((one) => one !== initialiser)) {
      const { message } = await tenant.reason(MACHINE, name, "Ready", "WaitingForControlPlane");
      assert.equal(message, `Waiting for ${initialiser} to initialise the cluster`);
    }
    release();
    for (const name of names) await tenant.reason(MACHINE, name, "UpToDate", "UpToDate");

    const { caHash } = recordOf(await tenant.get(CLUSTER, "prod"));
    const playbooks = (await tenant.list(PLAYBOOK)).sort((x, y) =>
      x.status.startTime.localeCompare(y.status.startTime),
    );
    assert.deepEqual(
      playbooks.map(({ spec: { vars } }) => [
        vars.create_cluster && vars.expect_new_cluster,
        vars.cluster_ca_hash,
      ]),
      [
        [true, undefined],
        [false, caHash],
        [false, caHash],
      ],
    );
    assert.ok(
      playbooks.every(
        ({ status }, index) => !index || playbooks[index - 1].status.completionTime <= status.startTime,
      ),
    );
    const { nodes, limit } = playbooks[2].spec;
    assert.deepEqual(
      Object.entries(nodes).map(([host, { groups }]) => `${host} ${groups}`),
      ["node1 control_plane", "node2 control_plane", "node3 control_plane"],
    );
    assert.equal(nodes[limit].vars.control_plane_endpoint, "api.example.com:443");

    // The first two control planes' kubelets have to wait for the third's API server.
    await tenant.patch(CLUSTER, "prod", { spec: { version: "1.34.3" } });
    await waitFor("five upgrades", () => tenant.journal.length === 8);
    for (const name of names) await tenant.reason(MACHINE, name, "UpToDate", "UpToDate");
    assert.deepEqual(new Set(tenant.journal.slice(6)), new Set(tenant.journal.slice(3, 5)));
  });

  it("gives no host to two machines, even of different clusters and Inventories", async () => {
    const tenant = await staged.tenant({ credentialsRef: { name: "absent" } });
    const { spec } = await tenant.get(INVENTORY, "rack");
    await tenant.create(INVENTORY, "twin", spec);
    await createCluster(tenant);
    await createCluster(tenant, { name: "test", inventoryRef: { name: "twin" } });
    const machines = Array.from({ length: 8 }, (_, index) => `m${index}`);
    const clusterRef = (index) => ({ name: index % 2 ? "prod" : "test" });
    await Promise.all(
      machines.map((name, index) =>
        createMachine(tenant, name, "ControlPlane", undefined, { clusterRef: clusterRef(index) }),
      ),
    );
    const settled = ({ status }) => status?.host || status?.conditions[0].reason === "NoFreeHost";
    const hosts = await Promise.all(
      machines.map(async (name) => (await tenant.until(MACHINE, name, settled)).status.host),
    );
    assert.deepEqual(hosts.filter(Boolean).sort(), ["node1", "node2", "node3", "node4"]);

    await tenant.delete(MACHINE, machines[hosts.indexOf("node3")]);
    await tenant.until(INVENTORY, "rack", ({ status }) =>
      machines.some((name, index) => !hosts[index] && status.claimed.node3 === name),
    );
  });

  it("leaves a host to the machine that asks for it", async () => {
    const tenant = await staged.tenant({ credentialsRef: { name: "absent" } });
    await createMachine(tenant, "any", "Worker");
    await createMachine(tenant, "particular", "Worker", "node2");
    await createCluster(tenant);
    await tenant.reason(MACHINE, "any", "Ready", "WaitingForControlPlane");
    await createMachine(tenant, "cp", "ControlPlane", "node1");
    const { status } = await tenant.until(INVENTORY, "rack", ({ status }) => status?.counts.claimed === 3);
    assert.deepEqual(status.claimed, { node1: "cp", node2: "particular", node3: "any" });
  });

  it("gets a machine's record back when an edit drops it, and lets no namesake inherit its host", async () => {
    const tenant = await readyCluster(await staged.tenant());
    await tenant.patch(MACHINE, "worker", {
      metadata: { annotations: null },
      spec: { vars: { node_labels: { a: "b" } } },
    });
    await tenant.phase(PLAYBOOK, "worker-2-reconfigure", "Succeeded");
    await tenant.reason(MACHINE, "worker", "UpToDate", "UpToDate");

    await tenant.patch(CLUSTER, "prod", { spec: { paused: true } });
    await tenant.reason(CLUSTER, "prod", "Paused", "Paused");
    await tenant.delete(MACHINE, "worker");
    await tenant.patch(MACHINE, "worker", { metadata: { finalizers: null } });
    await createMachine(tenant, "worker", "Worker", "node2");
    await tenant.patch(CLUSTER, "prod", { spec: { paused: false } });
    await tenant.reason(MACHINE, "worker", "Ready", "NoFreeHost");
    await tenant.until(INVENTORY, "rack", ({ status }) => status.quarantined.node2);
  });

  it("leaves every host as it is once it is annotated to let go, whatever is deleted first", async () => {
    const tenant = await readyCluster(await staged.tenant());
    await tenant.annotate(CLUSTER, "prod", { "keelson.dev/force-delete": "true" });
    await tenant.patch(CLUSTER, "prod", { spec: { timeout: "2h" } });
    await tenant.until(CLUSTER, "prod", ({ status }) => status.observedGeneration === 2);
    await tenant.delete(MACHINE, "worker");
    await tenant.gone(MACHINE, "worker");
    await tenant.delete(CLUSTER, "prod");
    await tenant.gone(CLUSTER, "prod");
    assert.deepEqual(tenant.journal, ["add_node node1", "add_node node2"]);
  });

  it("applies a change in a machine's effective settings, wherever it is made, and no other", async () => {
    const tenant = await staged.tenant();
    await tenant.secret("registries", { password: "first" });
    await readyCluster(tenant, { cp: "ControlPlane" });
    await reportNode(tenant, "node2");
    await createMachine(tenant, "worker", "Worker", "node2", {
      varsFrom: [{ secretRef: { name: "registries" } }],
    });
    await tenant.reason(MACHINE, "worker", "UpToDate", "UpToDate");
    const changes = [
      () => tenant.patch(MACHINE, "worker", { spec: { vars: { node_labels: { disk: "ssd" } } } }),
      () =>
        tenant.patch(INVENTORY, "rack", {
          spec: { groups: { workers: { vars: { node_taints: ["a:NoSchedule"] } } } },
        }),
      async () => {
        await tenant.patch(SECRET, "registries", { data: base64({ password: "second" }) });
        // Secrets are looked at now and then, and whenever the machine is.
        await waitFor(
          "a look",
          async () =>
            (await tenant.annotate(MACHINE, "worker", { look: `${Date.now()}` })) &&
            tenant.journal.length === 5,
        );
      },
    ];
    await tenant.patch(CLUSTER, "prod", { spec: { vars: { drain_timeout: 10 } } });
    await tenant.patch(INVENTORY, "rack", { spec: { vars: { owner: "the platform team" } } });
    await tenant.patch(SECRET, "registries", { data: base64({ health_timeout: "10" }) });
    for (const [index, change] of changes.entries()) {
      await change();
      await waitFor("a run", () => tenant.journal.length === index + 3);
      await tenant.until(MACHINE, "worker", (machine) => !recordOf(machine).run);
      await tenant.reason(MACHINE, "worker", "UpToDate", "UpToDate");
    }
    assert.deepEqual(tenant.journal.slice(2), Array(3).fill("reconfigure node2"));
  });

  it("takes offline workers along on the last control plane's upgrade, for their images", async () => {
    const tenant = await readyCluster(await staged.tenant(), undefined, { vars: { kube_bundle: "/bundle" } });
    await tenant.patch(MACHINE, "worker", { spec: { vars: { drain_timeout: 5 } } });
    await tenant.patch(CLUSTER, "prod", { spec: { version: "1.33.5" } });
    const { spec } = await tenant.until(PLAYBOOK, "cp-2-upgrade", () => true);
    assert.deepEqual(
      [spec.limit, spec.vars.upgrade_workers, spec.nodes.node2.vars],
      ["node1,node2", false, spec.nodes.node1.vars],
    );
  });

  it("starts nothing while it is paused", async () => {
    const tenant = await readyCluster(await staged.tenant());
    await tenant.patch(CLUSTER, "prod", { spec: { paused: true, version: "1.33.5" } });
    await tenant.reason(MACHINE, "cp", "UpToDate", "Paused");
    await tenant.delete(MACHINE, "worker");
    await tenant.reason(MACHINE, "worker", "Deleting", "Paused");
    assert.equal(tenant.journal.length, 2);
    await tenant.patch(CLUSTER, "prod", { spec: { paused: false } });
    await tenant.gone(MACHINE, "worker");
    await tenant.until(CLUSTER, "prod", ({ status }) => status.version === "1.33.5");

    await tenant.delete(MACHINE, "cp");
    assert.match(
      (await tenant.reason(MACHINE, "cp", "Deleting", "LastControlPlane")).message,
      /delete the KeelsonCluster/,
    );
  });

  it("publishes only the server and inline credentials of a host's kubeconfig, uses no more of a tenant's, and replaces a lost one", async () => {
    const tenant = await staged.tenant();
    const config = parse(readFileSync(staged.server.kubeconfig, "utf8"));
    const exec = {
      apiVersion: "client.authentication.k8s.io/v1",
      command: "touch",
      args: [join(tenant.folder, "ran")],
    };
    Object.assign(config.users[0].user, { exec, tokenFile: "/etc/hostname" });
    const admin_conf = join(tenant.folder, "admin.conf");
    writeFileSync(admin_conf, stringify(config));
    await readyCluster(tenant, { cp: "ControlPlane" }, { vars: { admin_conf } });
    const { status } = await tenant.until(CLUSTER, "prod", ({ status }) => status.readyMachines === 1);
    assert.deepEqual(
      [status.phase, status.endpoint, status.kubeconfigSecretRef.name],
      ["Provisioned", staged.server.server, "prod-kubeconfig"],
    );
    assert.deepEqual(Object.keys((await kubeconfigOf(tenant)).users[0].user), [
      "client-certificate-data",
      "client-key-data",
    ]);

    config.clusters[0].cluster.server = `https://127.0.0.1:${await freePort()}`;
    await tenant.patch(SECRET, "prod-kubeconfig", { data: base64({ value: stringify(config) }) });
    await tenant.annotate(CLUSTER, "prod", { look: "1" });
    assert.equal((await tenant.reason(MACHINE, "cp", "Ready", "ClusterUnreachable")).status, "Unknown");
    assert.ok(!tenant.has("ran"));

    await tenant.delete(SECRET, "prod-kubeconfig");
    await tenant.annotate(CLUSTER, "prod", { look: "2" });
    await tenant.reason(MACHINE, "cp", "Ready", "NodeReady");
    assert.deepEqual(tenant.journal, ["add_node node1", "renew_certs node1"]);
  });

  it("trusts no Playbook that its machine does not own", async () => {
    const tenant = await readyCluster(await staged.tenant(), { cp: "ControlPlane" });
    await tenant.run("worker-1-add-node", [], { limit: "node2" });
    await tenant.phase(PLAYBOOK, "worker-1-add-node", "Succeeded");
    await createMachine(tenant, "worker", "Worker", "node2");
    const { status } = await tenant.until(MACHINE, "worker", ({ status }) => status?.version);
    assert.deepEqual([status.playbookRef.name, tenant.journal[1]], ["worker-2-add-node", "add_node node2"]);
  });

  it("does nothing for a machine whose record is damaged, and says so", async () => {
    const tenant = await readyCluster(await staged.tenant(), { cp: "ControlPlane" });
    const { annotations } = (await tenant.get(MACHINE, "cp")).metadata;
    await tenant.annotate(MACHINE, "cp", { "keelson.dev/record-v1": '{"of": "cp", "version": "one"}' });
    assert.match(
      (await tenant.reason(MACHINE, "cp", "Ready", "Invalid")).message,
      /record-v1 of the KeelsonMachine cp is damaged/,
    );
    await tenant.annotate(MACHINE, "cp", annotations);
    await tenant.reason(MACHINE, "cp", "Ready", "NodeReady");
    assert.deepEqual(tenant.journal, ["add_node node1"]);
  });

  it("runs nothing again after a restore that has neither status, Playbooks nor claims", async () => {
    const [before, after] = [await readyCluster(await staged.tenant()), await staged.tenant()];
    for (const [kind, name] of [
      [MACHINE, "worker"],
      [MACHINE, "cp"],
    ]) {
      const { metadata, spec } = await before.get(kind, name);
      await after.create(kind, name, spec, {
        annotations: metadata.annotations,
        finalizers: metadata.finalizers,
      });
    }
    await createMachine(after, "newcomer", "Worker", "node2");
    await after.patch(INVENTORY, "rack", { spec: { vars: { folder: before.folder } } });
    await after.until(INVENTORY, "rack", ({ status }) => status?.observedGeneration === 2);
    const { metadata, spec } = await before.get(CLUSTER, "prod");
    const secret = await before.get(SECRET, "prod-kubeconfig");
    await after.api.create(SECRET, {
      metadata: { ...after.name("prod-kubeconfig"), labels: secret.metadata.labels },
      data: secret.data,
    });
    await after.create(CLUSTER, "prod", spec, { annotations: metadata.annotations });

    for (const name of ["cp", "worker"]) await after.reason(MACHINE, name, "Ready", "NodeReady");
    await after.reason(MACHINE, "newcomer", "Ready", "NoFreeHost");
    assert.deepEqual([await after.names(PLAYBOOK), (await after.names(HOST_CLAIM)).length], [[], 2]);
  });

  it("runs the built-in add_node, and frees a host that it never reached without asking for force", async () => {
    const tenant = await staged.tenant({ hosts: { node1: { ansible_port: await freePort() } } });
    await createCluster(tenant, { playbooks: undefined, project: undefined });
    await createMachine(tenant, "cp", "ControlPlane");
    assert.match(
      (await tenant.reason(MACHINE, "cp", "Ready", "RetriesExhausted")).message,
      /Preflight found[^]*node1/,
    );
    assert.match((await tenant.reason(CLUSTER, "prod", "Ready", "Initializing")).message, /^cp: /);
    await tenant.until(INVENTORY, "rack", ({ status }) => status.counts.unreachable === 1);
    await tenant.delete(MACHINE, "cp");
    await tenant.gone(MACHINE, "cp");
    await tenant.reason(CLUSTER, "prod", "Ready", "NoControlPlane");
    assert.deepEqual(
      [await tenant.names(HOST_CLAIM), recordOf(await tenant.get(CLUSTER, "prod"))],
      [[], { of: "prod" }],
    );
  });
});
