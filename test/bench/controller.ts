// Times the controller against a real API server and sshd on loopback: npx tsx test/bench/controller.ts [COUNT]
import { readFileSync } from "node:fs";
import { POOL } from "../../controller/resources/pool.ts";
import { CLUSTER, INVENTORY, PLAYBOOK, startController, Tenant } from "../controller/harness.ts";
import { installed } from "../controller/install/installed.ts";
import { createCluster, createMachine } from "../controller/machine/stand-ins.ts";
import { waitFor } from "../lab/commands.ts";
import { startSshd } from "../support/sshd.ts";

const count = Number(process.argv[2] ?? 50);
const [server, sshd] = await Promise.all([installed(), startSshd()]);
const controller = await startController();
await controller.leads();

async function time(label: string, begin: () => Promise<unknown>, isDone: () => Promise<unknown>) {
  const began = performance.now();
  await begin();
  await waitFor(label, isDone, 1800);
  console.log(`${label}: ${((performance.now() - began) / 1000).toFixed(1)} s`);
}

try {
  const tenant = await new Tenant(server).setUp([sshd]);
  // Hosts with different arguments count as different hosts, so one sshd can stand for all.
  const names = Array.from({ length: count + 1 }, (_, index) => `node${index + 1}`);
  const hosts = names.map((name, index) => [
    name,
    { ansible_port: sshd.port, ansible_ssh_common_args: `-o ConnectTimeout=${60 + index}` },
  ]);
  await tenant.patch(INVENTORY, "rack", { spec: { hosts: Object.fromEntries(hosts) } });

  for (const batch of [names.slice(0, 1), names.slice(1)]) {
    await time(
      `${batch.length} Playbooks`,
      () => Promise.all(batch.map((limit) => tenant.run(limit, [{ command: "true" }], { limit }))),
      async () => (await tenant.list(PLAYBOOK)).every(({ status }) => status?.phase === "Succeeded"),
    );
  }
  await createCluster(tenant);
  await createMachine(tenant, "cp", "ControlPlane", "node1");
  await tenant.reason(CLUSTER, "prod", "Initialized", "Initialized");
  await time(
    `a pool of ${count}`,
    () => tenant.create(POOL, "workers", { clusterRef: { name: "prod" }, replicas: count }),
    async () => (await tenant.get(POOL, "workers")).status?.updatedReplicas === count,
  );
  await time(
    "deleting its cluster",
    () => tenant.delete(CLUSTER, "prod"),
    async () => !(await tenant.get(CLUSTER, "prod")),
  );
  console.log(/VmHWM:.*/.exec(readFileSync(`/proc/${controller.child.pid}/status`, "utf8"))[0]);
  console.log(
    (await (await controller.fetch("/metrics")).text())
      .match(/^(process_cpu_seconds_total|keelson_reconciles_total).*/gm)
      .join("\n"),
  );
} finally {
  await Promise.all([controller.stop(), sshd.stop()]);
}
