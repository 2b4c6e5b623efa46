// A machine's phase table, row by row.
import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { waitFor } from "../../lab/commands.ts";
import {
  conditionOf,
  CONFIG_MAP,
  CLUSTER,
  HOST_CLAIM,
  INVENTORY,
  MACHINE,
  NODE,
  PLAYBOOK,
  SECRET,
  stage,
} from "../harness.ts";
import { createCluster, createMachine, nodeName, readyCluster, reportNode } from "./stand-ins.ts";

const FORCE = { "keelson.dev/force-delete": "true" };
const count = (tenant, entry) => tenant.journal.filter((line) => line === entry).length;
const inventory = async (tenant, test) =>
  (await tenant.until(INVENTORY, "rack", ({ status }) => test(status))).status;

describe("a machine", function () {
  this.timeout(120_000);
  const staged = stage({ hosts: 3 });

  it("is Provisioning while add_node is Pending or Running, and then Ready with a providerID and addresses", async () => {
    const tenant = await staged.tenant();
    const [releaseOther, release] = [tenant.flag("other.held"), tenant.flag("add_node.held")];
    await tenant.run("other", [tenant.step("other")], { limit: "node2" });
    await createCluster(tenant);
    await createMachine(tenant, "cp", "ControlPlane", undefined, {
      hostSelector: { matchVars: { zone: "b" } },
    });
    const provisioning = async (reason) => {
      assert.equal((await tenant.reason(MACHINE, "cp", "Ready", reason)).status, "False");
      const { status, metadata } = await tenant.get(MACHINE, "cp");
      assert.deepEqual(
        [status.phase, status.host, metadata.finalizers],
        ["Provisioning", "node2", ["keelson.dev/cleanup"]],
      );
    };
    await provisioning("PlaybookWaiting");
    releaseOther();
    await tenant.begins("add_node node2");
    await provisioning("PlaybookRunning");
    await inventory(tenant, ({ claimed }) => claimed.node2 === "cp");
    await reportNode(tenant, "node2");
    release();

    assert.equal((await tenant.reason(MACHINE, "cp", "Ready", "NodeReady")).status, "True");
    const { spec, status } = await tenant.get(MACHINE, "cp");
    const name = nodeName(tenant, "node2");
    assert.deepEqual([status.phase, status.version, status.nodeName], ["Ready", "1.33.4", name]);
    assert.deepEqual(status.addresses, [
      { type: "InternalIP", address: "192.0.2.1" },
      { type: "Hostname", address: name },
    ]);
    assert.equal(spec.providerID, `keelson://${tenant.namespace}/rack/node2`);
    await waitFor(
      "the Node's providerID",
      async () => (await tenant.api.get(NODE, { name })).spec.providerID === spec.providerID,
    );

    await reportNode(tenant, "node2", true, [{ type: "DiskPressure", status: "True" }]);
    await tenant.reason(MACHINE, "cp", "NodeHealthy", "DiskPressure");
    await reportNode(tenant, "node2", false);
    assert.equal(
      (await tenant.reason(MACHINE, "cp", "Ready", "NodeNotReady")).message,
      "PLEG is not healthy",
    );
  });

  it("is Upgrading while upgrade runs, and then Ready at the new version, control planes first", async () => {
    const tenant = await readyCluster(await staged.tenant());
    const release = tenant.flag("upgrade.held");
    await tenant.patch(CLUSTER, "prod", { spec: { version: "v1.34.3" } });
    assert.equal((await tenant.phase(MACHINE, "cp", "Upgrading")).version, "1.33.4");
    assert.match(
      (await tenant.reason(MACHINE, "worker", "UpToDate", "WaitingForUpgrade")).message,
      /cp to reach 1.34.3/,
    );
    release();
    await tenant.until(
      MACHINE,
      "worker",
      ({ status }) => status.version === "1.34.3" && status.phase === "Ready",
    );
    assert.deepEqual(tenant.journal.slice(2), ["upgrade node1", "upgrade node2"]);
    assert.equal((await tenant.get(PLAYBOOK, "worker-2-upgrade")).spec.vars.kube_version, "1.34.3");

    await tenant.patch(CLUSTER, "prod", { spec: { version: "1.36.0" } });
    assert.match(
      (await tenant.reason(MACHINE, "cp", "UpToDate", "VersionRefused")).message,
      /more than one minor/,
    );
  });

  it("shows add_node's failure, retries it a bounded number of times, and again for an annotation", async () => {
    const tenant = await staged.tenant();
    const mend = tenant.flag("add_node.broken");
    await createCluster(tenant, { retry: { limit: 2, delay: "1s" } });
    await createMachine(tenant, "cp", "ControlPlane", "node1");
    const status = await tenant.phase(MACHINE, "cp", "Failed");
    const ready = conditionOf({ status }, "Ready");
    assert.deepEqual(
      [ready.status, ready.reason, status.failures, tenant.journal.length],
      ["False", "RetriesExhausted", 3, 3],
    );
    assert.match(ready.message, /node1, in 'Do add_node'[^]*the disk is full[^]*keelson.dev\/retry/);
    const [first, second, third] = (await tenant.list(PLAYBOOK)).map(({ status }) => status);
    const gap = (before, after) => Date.parse(after.startTime) - Date.parse(before.completionTime);
    assert.ok(gap(first, second) >= 1000 && gap(second, third) >= 2000);

    mend();
    await tenant.annotate(MACHINE, "cp", { "keelson.dev/retry": "again" });
    await tenant.reason(MACHINE, "cp", "UpToDate", "UpToDate");
    assert.deepEqual(await tenant.names(PLAYBOOK), ["cp-2-add-node", "cp-3-add-node", "cp-4-add-node"]);
  });

  for (const [operation, change] of Object.entries({
    upgrade: { version: "1.34.3" },
    reconfigure: { vars: { kubelet_config: { maxPods: 50 } } },
  })) {
    it(`shows a failed ${operation} in a condition of its own, while Ready follows the Node and the rollout halts`, async () => {
      const tenant = await readyCluster(await staged.tenant(), {
        cp: "ControlPlane",
        a: "Worker",
        b: "Worker",
      });
      const mend = [tenant.flag(`${operation} node2.broken`), tenant.flag(`${operation} node3.broken`)];
      await tenant.patch(CLUSTER, "prod", { spec: change });
      await waitFor("a worker's turn", () => tenant.journal.length === 5);
      const host = tenant.journal[4].split(" ")[1];
      const [failed, spared] = host === "node2" ? ["a", "b"] : ["b", "a"];
      assert.match(
        (await tenant.reason(MACHINE, failed, "UpToDate", "RetriesExhausted")).message,
        /the disk is full/,
      );
      await tenant.reason(MACHINE, spared, "UpToDate", "RolloutHalted");
      assert.equal((await tenant.reason(MACHINE, failed, "Ready", "NodeReady")).status, "True");
      await reportNode(tenant, host, false);
      await tenant.reason(MACHINE, failed, "Ready", "NodeNotReady");

      for (const one of mend) one();
      await tenant.annotate(CLUSTER, "prod", { "keelson.dev/retry": "1" });
      await tenant.reason(MACHINE, spared, "UpToDate", "UpToDate");
      assert.deepEqual([tenant.journal[3], tenant.journal.length], [`${operation} node1`, 7]);
    });
  }

  it("gives its host back if it is deleted before any run", async () => {
    const tenant = await staged.tenant();
    await tenant.delete(SECRET, "ssh");
    await createCluster(tenant);
    await createMachine(tenant, "cp", "ControlPlane", "node1");
    await createMachine(tenant, "worker", "Worker", "node2");
    assert.match(
      (await tenant.reason(MACHINE, "cp", "Ready", "PlaybookWaiting")).message,
      /The Secret ssh does not exist/,
    );
    await tenant.until(MACHINE, "worker", ({ status }) => status?.host && status.phase === "Pending");
    for (const name of ["worker", "cp"]) {
      await tenant.delete(MACHINE, name);
      await tenant.gone(MACHINE, name);
    }
    assert.deepEqual([await tenant.names(HOST_CLAIM), await tenant.names(PLAYBOOK)], [[], []]);
  });

  it("waits for an active run when it is deleted, then runs delete_node, and gives its host back", async () => {
    const tenant = await readyCluster(await staged.tenant(), { cp: "ControlPlane" });
    const release = tenant.flag("add_node.held");
    await createMachine(tenant, "worker", "Worker", "node2");
    await tenant.begins("add_node node2");
    await tenant.delete(MACHINE, "worker");
    assert.match(
      (await tenant.reason(MACHINE, "worker", "Deleting", "PlaybookRunning")).message,
      /worker-1-add-node/,
    );
    assert.deepEqual(await tenant.names(PLAYBOOK), ["cp-1-add-node", "worker-1-add-node"]);
    release();
    await tenant.gone(MACHINE, "worker");
    assert.deepEqual(tenant.journal.slice(1), ["add_node node2", "delete_node node2"]);
    assert.deepEqual((await inventory(tenant, ({ counts }) => counts.claimed === 1)).free, [
      "node2",
      "node3",
    ]);
    assert.deepEqual(await tenant.names(PLAYBOOK), ["cp-1-add-node"]);
  });

  it("never reads a deleted Playbook as a success, and creates add_node and delete_node again", async () => {
    const tenant = await readyCluster(await staged.tenant(), { cp: "ControlPlane" });
    const [releaseAdd, releaseDelete] = [tenant.flag("add_node.held"), tenant.flag("delete_node.held")];
    await createMachine(tenant, "worker", "Worker", "node2");
    await tenant.begins("add_node node2");
    await tenant.delete(PLAYBOOK, "worker-1-add-node");
    await waitFor("a second add_node", () => count(tenant, "add_node node2") === 2);
    assert.equal((await tenant.get(MACHINE, "worker")).status.phase, "Provisioning");
    releaseAdd();
    await tenant.reason(MACHINE, "worker", "UpToDate", "UpToDate");

    await tenant.delete(MACHINE, "worker");
    await tenant.begins("delete_node node2");
    const [{ metadata }] = (await tenant.list(PLAYBOOK)).filter(
      ({ spec }) => spec.playbook === "delete_node.yml",
    );
    await tenant.patch(PLAYBOOK, metadata.name, { metadata: { finalizers: null } });
    await tenant.delete(PLAYBOOK, metadata.name);
    await waitFor("a second delete_node", () => count(tenant, "delete_node node2") === 2);
    assert.ok(await tenant.get(MACHINE, "worker"));
    releaseDelete();
    await tenant.gone(MACHINE, "worker");
  });

  it("keeps its finalizer if delete_node fails, until an annotation forces it, which quarantines the host", async () => {
    const tenant = await readyCluster(await staged.tenant());
    tenant.flag("delete_node.broken");
    await tenant.delete(MACHINE, "worker");
    const { message } = await tenant.reason(MACHINE, "worker", "Deleting", "RetriesExhausted");
    assert.match(message, /the disk is full[^]*keelson.dev\/force-delete=true/);
    await tenant.annotate(MACHINE, "worker", FORCE);
    await tenant.gone(MACHINE, "worker");
    assert.deepEqual(Object.keys((await inventory(tenant, ({ counts }) => counts.quarantined)).quarantined), [
      "node2",
    ]);

    await createMachine(tenant, "worker", "Worker", "node2");
    await tenant.reason(MACHINE, "worker", "Ready", "NoFreeHost");
    await tenant.delete(
      HOST_CLAIM,
      (await tenant.list(HOST_CLAIM)).find(({ spec }) => spec.quarantine).metadata.name,
    );
    await tenant.reason(MACHINE, "worker", "Ready", "NodeReady");
  });

  it("names the way out if its namespace is terminating", async () => {
    const tenant = await readyCluster(await staged.tenant());
    await staged.server.mustRun(["delete", "namespace", tenant.namespace, "--wait=false"]);
    await waitFor("the API to heed that", () =>
      tenant.api.create(CONFIG_MAP, { metadata: { ...tenant.name(), generateName: "probe" } }).then(
        () => false,
        () => true,
      ),
    );
    // What the namespace's controller does next.
    await staged.server.mustRun([
      "delete",
      "secrets,configmaps,inv,khc,pb,kcl,km",
      "--all",
      "--wait=false",
      "-n",
      tenant.namespace,
    ]);
    assert.match(
      (await tenant.reason(MACHINE, "worker", "Deleting", "NamespaceTerminating")).message,
      /force-delete=true/,
    );
    await tenant.annotate(CLUSTER, "prod", FORCE);
    for (const [kind, name] of [
      [CLUSTER, "prod"],
      [INVENTORY, "rack"],
      [SECRET, "ssh"],
      [CONFIG_MAP, "stand-ins"],
    ])
      await tenant.gone(kind, name);
  });

  it("is reset, workers first, when its cluster is deleted along with all that cleaning needs", async () => {
    const tenant = await readyCluster(await staged.tenant(), {
      a: "ControlPlane",
      b: "ControlPlane",
      worker: "Worker",
    });
    const release = tenant.flag("reset node3.held");
    await staged.server.mustRun([
      "delete",
      "secret/ssh",
      "configmap/stand-ins",
      "inventory/rack",
      "keelsoncluster/prod",
      "--wait=false",
      "-n",
      tenant.namespace,
    ]);
    await tenant.begins("reset node3");
    await tenant.reason(MACHINE, "a", "Deleting", "WaitingForWorkers");
    const { vars } = (await tenant.get(PLAYBOOK, "worker-2-reset")).spec;
    assert.deepEqual(
      [vars.cluster_is_ending, vars.assume_yes, typeof vars.cluster_ca_hash],
      [true, true, "string"],
    );
    assert.ok(await tenant.get(SECRET, "prod-kubeconfig"));
    release();

    await tenant.gone(CLUSTER, "prod");
    assert.deepEqual(tenant.journal.slice(4).sort(), ["reset node1", "reset node2"]);
    await tenant.gone(SECRET, "ssh");
    await tenant.gone(INVENTORY, "rack");
    for (const kind of [SECRET, HOST_CLAIM, PLAYBOOK, MACHINE])
      assert.deepEqual(await tenant.names(kind), []);
  });
});
