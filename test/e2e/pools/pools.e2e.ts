// Pools on real kubeadm. The controller runs in the lab's hub, and its own API server is a bare one.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { after, before, describe, it } from "mocha";
import { parseAllDocuments } from "yaml";
import { POOL } from "../../../controller/resources/pool.ts";
import { budget, CLUSTER_SUBNET, LabCluster, ourFiles, VIP, webPod } from "../../cluster/lab-cluster.ts";
import {
  CLUSTER,
  HOST_CLAIM,
  INVENTORY,
  MACHINE,
  PLAYBOOK,
  SECRET,
  startController,
  Tenant,
} from "../../controller/harness.ts";
import { installed } from "../../controller/install/installed.ts";
import { clusterSettings } from "../../lab/cluster-settings.ts";
import { labBundle, waitFor } from "../../lab/lab.ts";
import { stopAtFirstFailure } from "../../support/in-order.ts";
import { bridgeInto } from "./bridge.ts";

const [OLD, NEW] = ["1.33.4", "1.34.3"];
const [CONTROL_PLANES, WORKERS] = ["prod-control-planes", "prod-workers"];
const EXAMPLE = new URL("../../../examples/controller/pools.yml", import.meta.url);

describe("pools", function () {
  this.timeout(40 * 60_000);
  stopAtFirstFailure();
  let cluster: LabCluster;
  let lab, bundles, tenant, controller, closeBridge;

  const varsFor = (version) => ({
    ...clusterSettings(bundles[version], version),
    kube_version: undefined,
    node_subnet: CLUSTER_SUBNET,
  });
  const scale = (pool, replicas) =>
    tenant.server.mustRun(["scale", `keelsonpool/${pool}`, `--replicas=${replicas}`, "-n", tenant.namespace]);
  const machinesOf = async (pool) =>
    (await tenant.list(MACHINE)).filter(({ metadata }) => metadata.name.startsWith(pool));
  const hostsOf = async (pool) =>
    (await machinesOf(pool)).map(({ status }) => lab.hosts.find(({ name }) => name === status.host));

  /** Gives up as soon as a machine has. */
  const until = (what, test) =>
    waitFor(
      what,
      async () => {
        for (const { reason, message } of (await tenant.list(MACHINE)).flatMap(
          ({ status }) => status?.conditions ?? [],
        )) {
          assert.notEqual(reason, "RetriesExhausted", message);
        }
        return test();
      },
      1800,
    );

  const settled = (pool, replicas) =>
    until(`${pool} to have ${replicas} machines`, async () => {
      const { metadata, status } = await tenant.get(POOL, pool);
      return (
        status?.observedGeneration === metadata.generation &&
        [status.replicas, status.readyReplicas, status.updatedReplicas].every(
          (count) => count === replicas,
        ) &&
        status.conditions.every((condition) => condition.status === "True")
      );
    });

  before(async () => {
    const [created, server, older, newer] = await Promise.all([
      LabCluster.create("pools", 6, OLD),
      installed(),
      labBundle(OLD),
      labBundle(NEW, { containerd: 2 }),
    ]);
    [cluster, bundles, tenant] = [created, { [OLD]: older, [NEW]: newer }, new Tenant(server)];
    ({ lab } = cluster);
    closeBridge = await bridgeInto(lab, Number(new URL(server.server).port));
    controller = await startController([`--bundle-folder=${older}`, `--bundle-folder=${newer}`], (argv) =>
      lab.hub.command(argv),
    );
    await controller.leads();
  });
  after(async () => {
    await controller?.stop();
    closeBridge?.();
    await cluster?.destroy();
  });

  it("begin with a control plane and a worker", async () => {
    await tenant.server.mustRun(["create", "namespace", tenant.namespace]);
    await tenant.secret("ssh", {
      "ssh-privatekey": readFileSync(lab.privateKey),
      known_hosts: readFileSync(lab.knownHosts),
    });
    const hosts = lab.hosts.map(({ name, address }, index) => [
      name,
      { ansible_host: address, zone: "abc"[index % 3] },
    ]);
    const changes = {
      rack1: { vars: {}, hosts: Object.fromEntries(hosts) },
      prod: {
        version: OLD,
        controlPlaneEndpoint: { virtualIP: VIP },
        vars: varsFor(OLD),
        retry: { limit: 2, delay: "10s" },
      },
      [CONTROL_PLANES]: { replicas: 1 },
      [WORKERS]: { replicas: 1, minReplicas: 0 },
    };
    const items = parseAllDocuments(readFileSync(EXAMPLE, "utf8"))
      .map((document) => document.toJS())
      .map((item) => ({ ...item, spec: { ...item.spec, ...changes[item.metadata.name] } }));
    await tenant.server.mustRun(
      ["apply", "-n", tenant.namespace, "-f-"],
      JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    );
    await settled(WORKERS, 1);
    writeFileSync(
      lab.kubeconfig,
      Buffer.from((await tenant.get(SECRET, "prod-kubeconfig")).data.value, "base64"),
    );
    const [worker] = await hostsOf(WORKERS);
    await until(
      "the template's label",
      async () => (await cluster.get("node", worker.name)).metadata.labels.tier === "general",
    );
  });

  it("grow to three control planes, one in each zone, and three workers, and shrink to two", async () => {
    await scale(CONTROL_PLANES, 3);
    await settled(CONTROL_PLANES, 3);
    assert.equal(new Set((await hostsOf(CONTROL_PLANES)).map((host) => lab.hosts.indexOf(host) % 3)).size, 3);
    await scale(WORKERS, 3);
    await settled(WORKERS, 3);
    assert.equal((await cluster.readyNodes()).length, 6);
    const [oldest] = await hostsOf(WORKERS);
    await scale(WORKERS, 2);
    await settled(WORKERS, 2);
    assert.deepEqual([(await cluster.get("nodes")).items.length, await ourFiles(oldest)], [5, ""]);
  });

  it("upgrade the control planes in place, and replace the workers", async () => {
    const uids = async (pool) => (await machinesOf(pool)).map(({ metadata }) => metadata.uid);
    const [controlPlanes, workers] = [await uids(CONTROL_PLANES), await uids(WORKERS)];
    const current = await tenant.get(CLUSTER, "prod");
    await tenant.api.replaceSpec(CLUSTER, current, { ...current.spec, version: NEW, vars: varsFor(NEW) });
    await until("the new version", async () =>
      (await tenant.list(MACHINE)).every(({ status }) => status?.version === NEW),
    );
    await settled(CONTROL_PLANES, 3);
    await settled(WORKERS, 2);
    assert.deepEqual(
      [await uids(CONTROL_PLANES), (await uids(WORKERS)).filter((uid) => workers.includes(uid))],
      [controlPlanes, []],
    );
    const { items } = await cluster.get("nodes");
    assert.deepEqual(
      items.map(({ spec, status }) => `${status.nodeInfo.kubeletVersion} ${spec.unschedulable}`),
      Array(5).fill(`v${NEW} undefined`),
    );
  });

  it("replace a worker that was stopped, and clean its host when it returns", async () => {
    await tenant.patch(POOL, WORKERS, { spec: { timeouts: { health: "10s" } } });
    const [[{ metadata }], [host]] = [await machinesOf(WORKERS), await hostsOf(WORKERS)];
    await host.stop();
    await until("its machine to go", async () => !(await tenant.get(MACHINE, metadata.name)));
    await settled(WORKERS, 2);
    assert.ok((await tenant.get(INVENTORY, "rack1")).status.quarantined[host.name]);
    assert.ok(!(await cluster.get("nodes")).items.some((node) => node.metadata.name === host.name));

    await host.start();
    const cleaning = `${(await tenant.list(HOST_CLAIM)).find(({ spec }) => spec.quarantine).metadata.name}-clean`;
    // Spares the wait for the next attempt.
    await until("the host to be free", async () => {
      const playbook = await tenant.get(PLAYBOOK, cleaning);
      if (playbook?.status?.result?.unreachable) await tenant.api.delete(PLAYBOOK, playbook);
      else assert.notEqual(playbook?.status?.phase, "Failed", playbook?.status?.result?.message);
      return (await tenant.get(INVENTORY, "rack1")).status.free.includes(host.name);
    });
    assert.equal(await ourFiles(host), "");
  });

  it("hibernate past a disruption budget, and wake with a local volume intact", async () => {
    const hosts = await hostsOf(WORKERS);
    const labels = { app: "web" };
    const pod = webPod({ volumeMounts: [{ name: "data", mountPath: "/data" }] });
    const volumes = [{ name: "data", hostPath: { path: "/srv/data", type: "DirectoryOrCreate" } }];
    const template = {
      metadata: { labels },
      spec: { ...pod, volumes, nodeSelector: { "kubernetes.io/hostname": hosts[0].name } },
    };
    const deployment = {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "web" },
      spec: { selector: { matchLabels: labels }, template },
    };
    await cluster.apply(deployment, budget("web", labels, 1));
    await cluster.kubectl("rollout", "status", "deployment/web");
    await cluster.kubectl("exec", "deployment/web", "--", "sh", "-c", "echo kept >/data/file");

    await tenant.patch(CLUSTER, "prod", { spec: { hibernated: true } });
    await settled(WORKERS, 0);
    assert.deepEqual(
      [
        (await cluster.get("nodes")).items.length,
        (await tenant.get(INVENTORY, "rack1")).status.counts.claimed,
      ],
      [3, 5],
    );
    await tenant.patch(CLUSTER, "prod", { spec: { hibernated: false } });
    await settled(WORKERS, 2);
    assert.deepEqual(await hostsOf(WORKERS), hosts);
    await cluster.kubectl("rollout", "status", "deployment/web");
    assert.equal(await cluster.kubectl("exec", "deployment/web", "--", "cat", "/data/file"), "kept");
  });

  it("go with their cluster, and leave every host clean", async () => {
    await tenant.delete(CLUSTER, "prod");
    await until("the cluster to go", async () => !(await tenant.get(CLUSTER, "prod")));
    assert.deepEqual(await Promise.all(lab.hosts.map(ourFiles)), Array(6).fill(""));
    for (const kind of [POOL, MACHINE, PLAYBOOK, HOST_CLAIM]) assert.deepEqual(await tenant.names(kind), []);
  });
});
