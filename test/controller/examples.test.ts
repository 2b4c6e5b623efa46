import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "mocha";
import { parseAllDocuments } from "yaml";
import { POOL } from "../../controller/resources/pool.ts";
import { INVENTORY, MACHINE, PLAYBOOK, stage } from "./harness.ts";

const pathOf = (name) => join(import.meta.dirname, `../../examples/controller/${name}.yml`);

describe("the controller's examples", function () {
  this.timeout(120_000);
  const staged = stage({ hosts: 1 });

  /** Applies an example with `kubectl`, but with our one host in place of its own. */
  async function apply(tenant, name, change = (item) => item) {
    await staged.server.mustRun(["apply", "--dry-run=server", "--validate=strict", "-f", pathOf(name)]);
    const { spec } = await tenant.get(INVENTORY, "rack");
    const items = parseAllDocuments(readFileSync(pathOf(name), "utf8"))
      .map((document) => document.toJS())
      .map((item) => (item.kind === "Inventory" ? { ...item, spec } : change(item)));
    await staged.server.mustRun(
      ["apply", "-n", tenant.namespace, "-f-"],
      JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    );
  }

  it("run a role from a ConfigMap", async () => {
    const tenant = await staged.tenant();
    const motd_path = join(tenant.folder, "motd");
    const fitted = ({ spec }) => ({
      ...spec,
      inventoryRef: { name: "rack" },
      vars: { ...spec.vars, motd_path },
    });
    await apply(tenant, "playbook", (item) => (item.spec ? { ...item, spec: fitted(item) } : item));
    await tenant.phase(PLAYBOOK, "motd", "Succeeded");
    assert.equal(readFileSync(motd_path, "utf8"), "node1 belongs to the platform team\n");
  });

  // The host is this machine, so the built-in playbooks must not run. `npm run e2e -- machines` runs them.
  for (const [name, machine] of [
    ["cluster", "prod-worker-2"],
    ["adopt", "home-node1"],
    ["pools", "prod-workers"],
  ]) {
    it(`describe machines in ${name}.yml`, async () => {
      const tenant = await staged.tenant();
      await apply(tenant, name, (item) =>
        item.kind === "KeelsonCluster" ? { ...item, spec: { ...item.spec, paused: true } } : item,
      );
      await (name === "pools"
        ? tenant.reason(POOL, machine, "Resized", "Paused")
        : tenant.reason(MACHINE, machine, "Ready", "Paused"));
    });
  }
});
