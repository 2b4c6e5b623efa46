// The controller's own life: starting, idling, leading, stopping and dying.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, it } from "mocha";
import { LEASE } from "../../controller/runtime/kinds.ts";
import { waitFor } from "../lab/commands.ts";
import { keelson } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { CLUSTER, CONTROLLER_USER, MACHINE, PLAYBOOK, SECRET, stage, startController } from "./harness.ts";
import { createCluster, createMachine, readyCluster } from "./machine/stand-ins.ts";

const LEASE_NAME = { namespace: "kube-system", name: "keelson-controller" };

describe("the controller", function () {
  this.timeout(120_000);
  const staged = stage({ flags: null });
  const started = [];
  async function standBy() {
    started.push(await startController());
    return started.at(-1);
  }
  async function lead() {
    const controller = await standBy();
    await controller.leads();
    return controller;
  }
  /** Spares the wait for a dead leader's Lease to run out, which test/controller/runtime covers. */
  async function kill(controller) {
    await controller.stop("SIGKILL");
    await staged.server.api.patch(LEASE, LEASE_NAME, { spec: { holderIdentity: null } });
  }
  afterEach(() => Promise.all(started.splice(0).map((controller) => controller.stop())));

  it("writes nothing but its Lease when there is nothing to do, even after a restart", async () => {
    const first = await lead();
    const tenant = await readyCluster(await staged.tenant());
    await tenant.until(CLUSTER, "prod", ({ status }) => status.readyMachines === 2);
    await first.stop();
    const writes = () => staged.server.writes(CONTROLLER_USER).filter((write) => !write.includes(" leases "));
    // A write that the stop cut off is made by the next, so count from the start of a third.
    const second = await lead();
    await tenant.run("marker", []);
    await tenant.until(PLAYBOOK, "marker", ({ status, metadata }) => status?.result && !metadata.finalizers);
    await second.stop();
    const before = writes().length;

    const third = await lead();
    const metrics = async () => (await third.fetch("/metrics")).text();
    await waitFor("a look at everything", async () =>
      /keelson_reconciles_total\{reconciler="KeelsonMachine"\} ([4-9]|\d\d)/.test(await metrics()),
    );
    await sleep(1000);
    assert.deepEqual(writes().slice(before), []);
    assert.match(await metrics(), /^keelson_leader 1$/m);
    assert.deepEqual(
      await Promise.all(["/healthz", "/readyz"].map(async (path) => (await third.fetch(path)).status)),
      [200, 200],
    );
  });

  it("stops its runs and records that when it is told to stop, and a standby takes over", async () => {
    const [leader, standby] = [await lead(), await standBy()];
    const tenant = await staged.tenant();
    tenant.flag("long.held");
    await tenant.run("site", [tenant.step("long")], { limit: "node1" });
    await tenant.begins("long node1");
    assert.equal((await standby.fetch("/readyz")).status, 200);
    assert.match(await (await standby.fetch("/metrics")).text(), /^keelson_leader 0$/m);
    assert.equal((await leader.stop()).status, 0);
    const { status } = await tenant.get(PLAYBOOK, "site");
    assert.deepEqual([status.phase, status.result.reason], ["Failed", "Interrupted"]);
    await standby.leads();
    await tenant.run("next", [tenant.step("next")], { limit: "node1" });
    await tenant.phase(PLAYBOOK, "next", "Succeeded");
    assert.deepEqual(tenant.journal, ["long node1", "next node1"]);
  });

  it("leaves no Playbook Running when it dies mid-join, and its successor retries the join", async () => {
    const [leader, standby] = [await lead(), await standBy()];
    const tenant = await staged.tenant();
    const release = tenant.flag("add_node.held");
    await createCluster(tenant, { retry: { limit: 1, delay: "1s" } });
    await createMachine(tenant, "cp", "ControlPlane", "node1");
    await tenant.begins("add_node node1");
    await kill(leader);
    release();
    await standby.leads();
    await tenant.reason(MACHINE, "cp", "UpToDate", "UpToDate");
    const results = (await tenant.list(PLAYBOOK)).map(({ status }) => status.result.reason);
    assert.deepEqual([results, tenant.journal.length], [["Interrupted", "Completed"], 2]);
  });

  it("makes one run, whether it died before creating a Playbook or before recording its outcome", async () => {
    const first = await lead();
    const tenant = await staged.tenant({ credentialsRef: { name: "later" } });
    await createCluster(tenant);
    await createMachine(tenant, "cp", "ControlPlane", "node1");
    await tenant.reason(MACHINE, "cp", "Ready", "PlaybookWaiting");
    await kill(first);
    const { annotations } = (await tenant.get(MACHINE, "cp")).metadata;
    await tenant.delete(PLAYBOOK, "cp-1-add-node");
    await tenant.api.create(SECRET, {
      metadata: tenant.name("later"),
      data: (await tenant.get(SECRET, "ssh")).data,
    });

    const second = await lead();
    await tenant.reason(MACHINE, "cp", "UpToDate", "UpToDate");
    await kill(second);
    await tenant.annotate(MACHINE, "cp", annotations);
    await lead();
    await tenant.until(
      MACHINE,
      "cp",
      ({ metadata }) => JSON.parse(metadata.annotations["keelson.dev/record-v1"]).node,
    );
    assert.deepEqual([await tenant.names(PLAYBOOK), tenant.journal], [["cp-1-add-node"], ["add_node node1"]]);
  });

  it("stops acting, runs and all, once another has its Lease", async () => {
    const leader = await lead();
    const tenant = await staged.tenant();
    const release = tenant.flag("long.held");
    await tenant.run("site", [tenant.step("long"), tenant.step("after")], { limit: "node1" });
    await tenant.begins("long node1");
    await staged.server.api.patch(LEASE, LEASE_NAME, { spec: { holderIdentity: "another" } });
    const { status, stderr } = await leader.done;
    assert.deepEqual([status, stderr], [1, "The controller has lost its Lease\n"]);
    release();
    await kill(leader);
    await lead();
    assert.equal((await tenant.phase(PLAYBOOK, "site", "Failed")).result.reason, "Interrupted");
    assert.deepEqual(tenant.journal, ["long node1"]);
  });

  it("says why it cannot start", async () => {
    const env = { PATH: process.env.PATH, HOME: scratch() };
    for (const [flags, message] of [
      [[], /KUBECONFIG/],
      [["--bundle-folder=/nowhere"], /--bundle-folder \/nowhere is not a folder/],
      [["--max-runs=0"], /from 1 to 1000/],
    ]) {
      const { status, stderr } = await keelson(["controller", ...flags], { env });
      assert.ok(status > 0 && message.test(stderr), stderr);
    }
  });
});
