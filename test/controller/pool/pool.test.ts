// Pools of machines with stand-in playbooks. The test plays kubelet's part.
import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { POOL } from "../../../controller/resources/pool.ts";
import { PERSISTENT_VOLUME, POD } from "../../../controller/runtime/kinds.ts";
import { waitFor } from "../../lab/commands.ts";
import { freePort } from "../../support/sshd.ts";
import {
  CLUSTER,
  conditionOf,
  CONTROLLER_USER,
  HOST_CLAIM,
  INVENTORY,
  MACHINE,
  NODE,
  PLAYBOOK,
  stage,
} from "../harness.ts";
import { createCluster, nodeName, reportNode } from "../machine/stand-ins.ts";

const HOSTS = ["node1", "node2", "node3", "node4", "node5"];
const COMPONENTS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

async function reportComponent(tenant, host, component, isReady = true) {
  const node = nodeName(tenant, host);
  const name = { namespace: "kube-system", name: `${component}-${node}` };
  const metadata = {
    ...name,
    labels: { tier: "control-plane" },
    annotations: { "kubernetes.io/config.mirror": "static" },
  };
  const spec = { nodeName: node, containers: [{ name: component, image: component }] };
  if (!(await tenant.api.get(POD, name))) await tenant.api.create(POD, { metadata, spec });
  await tenant.api.patchStatus(POD, name, {
    status: { conditions: [{ type: "Ready", status: isReady ? "True" : "False" }] },
  });
}

describe("a pool", function () {
  this.timeout(120_000);
  const staged = stage({ hosts: HOSTS.length });

  const createPool = (tenant, name, spec) =>
    tenant.create(POOL, name, { clusterRef: { name: "prod" }, ...spec });

  /** Waits until it has this many machines, all Ready and up to date, and gives its status. */
  async function settled(tenant, name, replicas) {
    const isSettled = ({ metadata, status }) =>
      status?.observedGeneration === metadata.generation &&
      [status.replicas, status.readyReplicas, status.updatedReplicas].every((count) => count === replicas) &&
      status.conditions.every((condition) => condition.status === "True");
    return (await tenant.until(POOL, name, isSettled)).status;
  }

  /** The pool `cp` with one control plane on node1, and the pool `workers`. Every host's Node is Ready beforehand. */
  async function cluster(workers, controlPlanes = { template: { hostSelector: { names: ["node1"] } } }) {
    const tenant = await staged.tenant();
    await Promise.all(HOSTS.map((host) => reportNode(tenant, host)));
    await Promise.all(
      HOSTS.slice(0, 3).flatMap((host) => COMPONENTS.map((name) => reportComponent(tenant, host, name))),
    );
    await createCluster(tenant);
    await createPool(tenant, "cp", { role: "ControlPlane", ...controlPlanes });
    await createPool(tenant, "workers", workers);
    await settled(tenant, "workers", workers.replicas);
    return tenant;
  }

  const hostsOf = async (tenant, pool) =>
    (await tenant.list(MACHINE))
      .filter(({ metadata }) => metadata.name.startsWith(pool))
      .map(({ status }) => status.host);
  const scale = (tenant, name, replicas) =>
    staged.server.mustRun(["scale", `keelsonpool/${name}`, `--replicas=${replicas}`, "-n", tenant.namespace]);

  it("scales through /scale within its bounds, over the zones, and never writes an autoscaler's value", async () => {
    const tenant = await cluster({ replicas: 2, maxReplicas: 3 });
    assert.deepEqual((await hostsOf(tenant, "workers")).sort(), ["node2", "node3"]);
    for (const replicas of [4, 2, 3, 9]) await tenant.patch(POOL, "workers", { spec: { replicas } });
    await settled(tenant, "workers", 3);
    const path = `/apis/keelson.dev/v1alpha1/namespaces/${tenant.namespace}/keelsonpools/workers/scale`;
    const { spec, status } = JSON.parse(await staged.server.mustRun(["get", "--raw", path]));
    assert.deepEqual(
      [spec, status],
      [{ replicas: 9 }, { replicas: 3, selector: "keelson.dev/pool=workers" }],
    );
    assert.ok(!staged.server.writes(CONTROLLER_USER).some((write) => write.includes("/scale")));

    const marked = (await tenant.names(MACHINE)).at(-1);
    await tenant.annotate(MACHINE, marked, { "keelson.dev/delete-first": "true" });
    await tenant.patch(POOL, "workers", { spec: { timeouts: { drain: "2m" } } });
    await tenant.until(MACHINE, marked, ({ spec }) => spec.vars?.drain_timeout === 120);
    await scale(tenant, "workers", 2);
    await tenant.gone(MACHINE, marked);

    await tenant.delete(POOL, "cp");
    await tenant.reason(POOL, "cp", "Deleting", "LastControlPlanes");
    await tenant.delete(POOL, "workers");
    await tenant.gone(POOL, "workers");
    assert.deepEqual(
      [await tenant.names(MACHINE), await tenant.names(PLAYBOOK)],
      [["cp-1"], ["cp-1-1-add-node"]],
    );
    await tenant.delete(CLUSTER, "prod");
    await tenant.gone(CLUSTER, "prod");
    assert.deepEqual([await tenant.names(POOL), await tenant.names(HOST_CLAIM)], [[], []]);
  });

  it("leaves the workers that the garbage collector has orphaned", async () => {
    const tenant = await cluster({ replicas: 1 });
    await tenant.patch(CLUSTER, "prod", { spec: { paused: true } });
    await tenant.reason(CLUSTER, "prod", "Paused", "Paused");
    await tenant.delete(POOL, "workers");
    await tenant.reason(POOL, "workers", "Progressing", "Paused");
    await tenant.patch(MACHINE, "workers-1", { metadata: { ownerReferences: null } });
    await tenant.gone(POOL, "workers");
    const { labels, deletionTimestamp } = (await tenant.get(MACHINE, "workers-1")).metadata;
    assert.deepEqual([labels["keelson.dev/pool"], deletionTimestamp], [undefined, undefined]);
  });

  it("says when hosts are lacking, and lets a machine that never joined go first and block nothing", async () => {
    const tenant = await cluster({ replicas: 1, template: { hostSelector: { names: ["node2"] } } });
    await scale(tenant, "workers", 2);
    await tenant.reason(POOL, "workers", "Resized", "NoFreeHost");
    tenant.flag("add_node node3.broken");
    await tenant.patch(POOL, "workers", {
      spec: { template: { hostSelector: { names: ["node2", "node3"] } } },
    });
    await tenant.until(POOL, "workers", ({ status }) => status.failedMachines.includes("workers-2"));

    tenant.flag("delete_node node3.broken");
    await scale(tenant, "workers", 1);
    await tenant.reason(MACHINE, "workers-2", "Deleting", "RetriesExhausted");
    await tenant.patch(POOL, "workers", { spec: { replicas: 2, template: { hostSelector: null } } });
    await tenant.until(POOL, "workers", ({ status }) => status.readyReplicas === 2);
    assert.deepEqual(await tenant.names(MACHINE), ["cp-1", "workers-1", "workers-2", "workers-3"]);
  });

  it("keeps its template's labels, annotations and taints on the Nodes, with no run, and leaves others' alone", async () => {
    const node = {
      labels: { disk: "ssd", old: "" },
      annotations: { note: "a, b", old: "x" },
      taints: [{ key: "gpu", effect: "NoSchedule" }],
    };
    const tenant = await cluster({ replicas: 1, template: { node, hostSelector: { names: ["node2"] } } });
    const name = { name: nodeName(tenant, "node2") };
    const until = (test) => waitFor("the Node", async () => test(await tenant.api.get(NODE, name)));
    await until(
      ({ metadata, spec }) =>
        metadata.labels?.disk && metadata.annotations.old && spec.taints.some(({ key }) => key === "gpu"),
    );
    assert.deepEqual((await tenant.get(PLAYBOOK, "workers-1-1-add-node")).spec.vars.node_initial_taints, [
      "gpu:NoSchedule",
    ]);

    await tenant.api.patch(NODE, name, {
      metadata: { labels: { theirs: "1", disk: "edited" }, annotations: { theirs: "1" } },
    });
    await tenant.patch(POOL, "workers", {
      spec: { template: { node: { labels: { old: null }, annotations: { old: null }, taints: null } } },
    });
    await until(({ metadata }) => !("old" in metadata.labels) && metadata.labels.disk === "ssd");
    const { metadata, spec } = await tenant.api.get(NODE, name);
    assert.deepEqual(
      [metadata.labels, metadata.annotations.note, metadata.annotations.old, metadata.annotations.theirs],
      [{ disk: "ssd", theirs: "1" }, "a, b", undefined, "1"],
    );
    assert.deepEqual(
      spec.taints.map(({ key }) => key),
      ["node.kubernetes.io/not-ready"],
    );
    assert.equal(tenant.journal.length, 2);

    await tenant.patch(POOL, "workers", { spec: { template: { node: { labels: { "not a key": "x" } } } } });
    assert.match(
      (await tenant.reason(MACHINE, "workers-1", "UpToDate", "NodeNotUpdated")).message,
      /metadata.labels/,
    );
  });

  it("grows control planes one healthy member at a time, upgrades them in place, and only then replaces workers", async () => {
    const controlPlanes = { template: { hostSelector: { names: HOSTS.slice(0, 3) } } };
    const tenant = await cluster({ replicas: 1, rollout: { strategy: "Rolling" } }, controlPlanes);
    await reportComponent(tenant, "node2", "etcd", false);
    await scale(tenant, "cp", 3);
    const { message } = await tenant.reason(POOL, "cp", "ComponentsHealthy", "NotReady");
    assert.equal(message, `etcd on ${nodeName(tenant, "node2")}`);
    await tenant.reason(POOL, "cp", "Resized", "WaitingForHealth");
    await reportComponent(tenant, "node2", "etcd");
    await settled(tenant, "cp", 3);

    await tenant.patch(CLUSTER, "prod", { spec: { version: "1.35.0" } });
    assert.equal((await tenant.reason(POOL, "cp", "Progressing", "VersionRefused")).status, "False");
    const before = tenant.journal.length;
    await tenant.patch(CLUSTER, "prod", { spec: { version: "1.34.3" } });
    await tenant.gone(MACHINE, "workers-1");
    await settled(tenant, "workers", 1);
    const operations = tenant.journal.slice(before).map((entry) => entry.split(" ")[0]);
    assert.deepEqual(operations, [...Array(5).fill("upgrade"), "add_node", "delete_node"]);
    assert.deepEqual(
      new Set((await tenant.list(MACHINE)).map(({ status }) => status.version)),
      new Set(["1.34.3"]),
    );
  });

  it("halts a rollout at a failure, names the machine, holds up no other pool, and converges on a new target", async () => {
    const tenant = await cluster({ replicas: 2, template: { hostSelector: { names: ["node2", "node3"] } } });
    await createPool(tenant, "others", {});
    await settled(tenant, "others", 1);
    const mend = ["node2", "node3"].map((host) => tenant.flag(`reconfigure ${host}.broken`));
    await tenant.patch(CLUSTER, "prod", { spec: { vars: { kubelet_config: { maxPods: 1 } } } });
    const { status } = await tenant.until(
      POOL,
      "workers",
      (pool) => conditionOf(pool, "Progressing").reason === "Halted",
    );
    assert.deepEqual([status.failedMachines.length, status.updatedReplicas], [1, 0]);
    await tenant.phase(PLAYBOOK, "others-1-2-reconfigure", "Succeeded");

    for (const one of mend) one();
    await tenant.patch(POOL, "workers", {
      spec: { template: { vars: { node_kubelet_config: { maxPods: 2 } } } },
    });
    await settled(tenant, "workers", 2);
  });

  it("hibernates without regard to budgets, keeps its hosts, and wakes on the same ones", async () => {
    const tenant = await cluster({ replicas: 2 });
    const hosts = await hostsOf(tenant, "workers");
    await tenant.patch(CLUSTER, "prod", { spec: { hibernated: true } });
    await tenant.until(
      POOL,
      "workers",
      ({ status }) => status.replicas === 0 && status.desiredReplicas === 0,
    );
    await tenant.phase(MACHINE, "workers-1", "Hibernated");
    assert.equal(
      (await tenant.get(PLAYBOOK, "workers-1-2-delete-node")).spec.vars.drain_ignore_budgets,
      true,
    );
    assert.deepEqual(
      [(await tenant.names(HOST_CLAIM)).length, (await tenant.get(MACHINE, "cp-1")).status.phase],
      [3, "Ready"],
    );
    await tenant.patch(CLUSTER, "prod", { spec: { hibernated: false } });
    await settled(tenant, "workers", 2);
    assert.deepEqual(
      [await hostsOf(tenant, "workers"), (await tenant.get(POOL, "workers")).spec.replicas],
      [hosts, 2],
    );
  });

  it("neither replaces nor hibernates a machine that is held at a version at which none could join", async () => {
    const rollout = { strategy: "Rolling", maxUnavailable: 1 };
    const tenant = await cluster({ replicas: 1, rollout, template: { version: "1.33.4" } });
    await tenant.patch(CLUSTER, "prod", { spec: { version: "1.34.3" } });
    await tenant.until(CLUSTER, "prod", ({ status }) => status.version === "1.34.3");
    await tenant.patch(POOL, "workers", { spec: { template: { vars: { node_labels: { a: "b" } } } } });
    await tenant.reason(POOL, "workers", "Progressing", "VersionMismatch");
    await tenant.patch(CLUSTER, "prod", { spec: { hibernated: true } });
    await tenant.reason(MACHINE, "workers-1", "UpToDate", "VersionMismatch");
    assert.deepEqual(tenant.journal.slice(2), ["upgrade node1"]);
  });

  it("heals a dead Node unless a volume is tied to it, and cleans its host once that answers", async () => {
    const tenant = await cluster({ replicas: 1, healing: { enabled: true }, timeouts: { health: "1s" } });
    const [host] = await hostsOf(tenant, "workers");
    const term = {
      matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: [nodeName(tenant, host)] }],
    };
    const volume = await tenant.api.create(PERSISTENT_VOLUME, {
      metadata: { name: tenant.namespace },
      spec: {
        capacity: { storage: "1Gi" },
        accessModes: ["ReadWriteOnce"],
        local: { path: "/data" },
        nodeAffinity: { required: { nodeSelectorTerms: [term] } },
      },
    });
    await reportNode(tenant, host, false);
    await tenant.reason(POOL, "workers", "MachinesHealthy", "LocalVolume");

    const { ansible_port } = (await tenant.get(INVENTORY, "rack")).spec.hosts[host];
    const setPort = (port) =>
      tenant.patch(INVENTORY, "rack", { spec: { hosts: { [host]: { ansible_port: port } } } });
    await setPort(await freePort());
    await tenant.api.patch(PERSISTENT_VOLUME, volume.metadata, { metadata: { finalizers: null } });
    await tenant.api.delete(PERSISTENT_VOLUME, volume);
    await tenant.annotate(POOL, "workers", { look: "again" });
    await tenant.gone(MACHINE, "workers-1");
    await settled(tenant, "workers", 1);
    await tenant.until(INVENTORY, "rack", ({ status }) => status.quarantined[host]);

    const { metadata } = (await tenant.list(HOST_CLAIM)).find(({ spec }) => spec.quarantine);
    await tenant.phase(PLAYBOOK, `${metadata.name}-clean`, "Failed");
    await setPort(ansible_port);
    await tenant.delete(PLAYBOOK, `${metadata.name}-clean`);
    await tenant.until(INVENTORY, "rack", ({ status }) => status.free.includes(host));
    assert.equal(tenant.journal.at(-1), `delete_node ${host}`);
  });

  it("has a control plane's certificates looked at when that is due", async () => {
    const tenant = await cluster({ replicas: 0 });
    const { metadata } = await tenant.until(MACHINE, "cp-1", ({ status }) => status?.phase === "Ready");
    const record = JSON.parse(metadata.annotations["keelson.dev/record-v1"]);
    await tenant.annotate(MACHINE, "cp-1", {
      "keelson.dev/record-v1": JSON.stringify({ ...record, certificatesDue: new Date().toISOString() }),
    });
    await tenant.phase(PLAYBOOK, "cp-1-2-renew-certs", "Succeeded");
    await tenant.reason(MACHINE, "cp-1", "UpToDate", "UpToDate");
    assert.equal((await tenant.get(PLAYBOOK, "cp-1-2-renew-certs")).spec.vars.renew_within_days, 60);
  });
});
