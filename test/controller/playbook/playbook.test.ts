import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "mocha";
import { waitFor } from "../../lab/commands.ts";
import { freePort } from "../../support/sshd.ts";
import { base64, conditionOf, CONFIG_MAP, EVENT, INVENTORY, PLAYBOOK, SECRET, stage } from "../harness.ts";

const isRunning = (pid) =>
  readdirSync("/proc").includes(pid) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

describe("a Playbook", function () {
  this.timeout(120_000);
  const staged = stage({ hosts: 3, flags: ["--max-runs=2"] });

  it("runs a ConfigMap's playbook, and shows its task, its statistics and its log", async () => {
    const tenant = await staged.tenant({
      groups: { web: { hosts: ["node1", "node2"], vars: { word: "hello" } } },
    });
    const release = tenant.flag("deploy.held");
    await tenant.run("site", [{ debug: { msg: "{{word}} {{zone}} {{extra}}" } }, tenant.step("deploy")], {
      limit: "web",
      vars: { extra: "there" },
    });
    await tenant.until(
      PLAYBOOK,
      "site",
      ({ status }) => status?.phase === "Running" && status.currentTask === "Do deploy",
    );
    release();

    const { statistics, result, currentTask, startTime, completionTime } = await tenant.phase(
      PLAYBOOK,
      "site",
      "Succeeded",
    );
    assert.deepEqual(
      [statistics.hosts, statistics.ok, statistics.changed, result.reason, currentTask],
      [2, 4, 2, "Completed", undefined],
    );
    assert.ok(startTime <= completionTime);
    assert.match(await tenant.log("site"), /hello a there[^]*PLAY RECAP/);
    await waitFor("its events", async () =>
      (await tenant.list(EVENT)).some(({ reason }) => reason === "Completed"),
    );
    const table = await staged.server.mustRun(["get", "pb", "-n", tenant.namespace]);
    assert.match(table, /site +site.yml +Succeeded +2/);
  });

  it("takes roles, further files and variables from other ConfigMaps and Secrets", async () => {
    const tenant = await staged.tenant();
    await tenant.configMap("roles", {
      greet__tasks__main: "ignored",
      "greet__tasks__main.yml": [{ copy: { src: "token", dest: "{{folder}}/{{target}}" } }],
    });
    await tenant.configMap("settings", { "vars.yml": "\ufefftarget: copied\r\n" });
    await tenant.secret("token", { value: "{{not_a_template}}", other: "x" });
    const files = [
      { configMapRef: { name: "roles" }, path: "roles" },
      { secretRef: { name: "token" }, key: "value", path: "roles/greet/files/token" },
    ];
    const varsFrom = [{ configMapRef: { name: "settings" }, key: "vars.yml" }];
    await tenant.run("site", [{ include_role: { name: "greet" } }], {
      limit: "node1",
      project: { files },
      varsFrom,
    });
    await tenant.phase(PLAYBOOK, "site", "Succeeded");
    assert.equal(readFileSync(join(tenant.folder, "copied"), "utf8"), "{{not_a_template}}");
  });

  it("names the host, the task, the place and the cause of a failure", async () => {
    const tenant = await staged.tenant();
    tenant.flag("deploy node2.broken");
    await tenant.run("site", [tenant.step("deploy")]);
    const status = await tenant.phase(PLAYBOOK, "site", "Failed");
    const { reason, host, task, position, message } = status.result;
    assert.deepEqual([reason, host, task], ["TaskFailed", "node2", "Do deploy"]);
    assert.match(position, /^site.yml:4/);
    assert.match(message, /the disk is full/);
    assert.match(conditionOf({ status }, "Succeeded").message, /^node2, in 'Do deploy': /);
  });

  it("fails before any task if its playbook is invalid", async () => {
    const tenant = await staged.tenant();
    await tenant.run("site", [tenant.step("first"), { comand: "true" }]);
    const { result } = await tenant.phase(PLAYBOOK, "site", "Failed");
    assert.deepEqual([result.reason, result.untouched, tenant.journal], ["Invalid", true, []]);
    assert.match(result.message, /comand[^]*command/);
  });

  it("waits for what it refers to, and says what that is", async () => {
    const tenant = await staged.tenant();
    await tenant.run("site", [{ ping: null }], {
      inventoryRef: { name: "later" },
      varsFrom: [{ secretRef: { name: "vars" }, key: "all" }],
    });
    const message = async (pattern) =>
      tenant.until(PLAYBOOK, "site", (object) => pattern.test(conditionOf(object, "Succeeded")?.message));
    await message(/The Inventory later does not exist/);
    await tenant.create(INVENTORY, "later", (await tenant.get(INVENTORY, "rack")).spec);
    await message(/The Secret vars does not exist/);
    await tenant.secret("vars", { all: "a: 1\npassword: [hunter2" });
    const { status } = await message(/The key 'all' of the Secret vars is not valid YAML, at line 2$/);
    assert.equal(status.phase, "Pending");
    await tenant.patch(SECRET, "vars", { data: base64({ all: "a: 1" }) });
    await tenant.phase(PLAYBOOK, "site", "Succeeded");
  });

  it("never shares a host with another, even through another Inventory, and keeps to --max-runs", async () => {
    const tenant = await staged.tenant();
    const { hosts, ...rest } = (await tenant.get(INVENTORY, "rack")).spec;
    await tenant.create(INVENTORY, "alias", { ...rest, hosts: { other: hosts.node1 } });
    const [releaseA, releaseC] = [tenant.flag("a.held"), tenant.flag("c.held")];
    await tenant.run("a", [tenant.step("a")], { limit: "node1" });
    await tenant.begins("a node1");
    await tenant.run("b", [tenant.step("b")], { inventoryRef: { name: "alias" } });
    await tenant.reason(PLAYBOOK, "b", "Succeeded", "HostBusy");
    await tenant.run("c", [tenant.step("c")], { limit: "node*:!node1:!node3" });
    await tenant.begins("c node2");
    await tenant.run("d", [tenant.step("d")], { limit: "node3" });
    await tenant.reason(PLAYBOOK, "d", "Succeeded", "Queued");

    releaseC();
    await tenant.phase(PLAYBOOK, "d", "Succeeded");
    releaseA();
    await tenant.phase(PLAYBOOK, "b", "Succeeded");
    assert.deepEqual(tenant.journal, ["a node1", "c node2", "d node3", "b other"]);
  });

  for (const [ending, spec] of Object.entries({ "it is deleted": {}, "its time is up": { timeout: "3s" } })) {
    it(`stops its command when ${ending}`, async () => {
      const tenant = await staged.tenant();
      await tenant.run(
        "site",
        [{ shell: "echo $$ >>{{folder}}/journal; exec sleep 600" }, tenant.step("next")],
        { limit: "node1", ...spec },
      );
      if (spec.timeout) {
        const { result } = await tenant.phase(PLAYBOOK, "site", "Failed");
        assert.deepEqual([result.reason, result.message], ["TimedOut", "It did not finish in 3s"]);
      } else {
        await waitFor("the command", () => tenant.journal.length > 0);
        await tenant.delete(PLAYBOOK, "site");
        await tenant.gone(PLAYBOOK, "site");
      }
      assert.deepEqual(
        tenant.journal.filter((pid) => !/^\d+$/.test(pid) || isRunning(pid)),
        [],
      );
    });
  }

  it("goes after its ttl", async () => {
    const tenant = await staged.tenant();
    await tenant.run("site", [tenant.step("once")], { limit: "node1", ttl: "1s" });
    await tenant.gone(PLAYBOOK, "site");
    assert.deepEqual(tenant.journal, ["once node1"]);
  });

  it("does not run again after a restore, which drops its status, or after its annotations are lost", async () => {
    const tenant = await staged.tenant();
    await tenant.run("site", [tenant.step("once")], { limit: "node1" });
    const { metadata, spec, status } = await tenant.until(
      PLAYBOOK,
      "site",
      (object) => object.status?.result && !object.metadata.finalizers,
    );
    await tenant.delete(PLAYBOOK, "site");
    await tenant.create(PLAYBOOK, "site", spec, { annotations: metadata.annotations });
    assert.deepEqual((await tenant.phase(PLAYBOOK, "site", "Succeeded")).statistics, status.statistics);
    await tenant.patch(PLAYBOOK, "site", { metadata: { annotations: null } });

    // A copy is a new run, and comes after any second run of the original on the same host.
    await tenant.create(PLAYBOOK, "copy", spec, { annotations: metadata.annotations });
    await tenant.phase(PLAYBOOK, "copy", "Succeeded");
    assert.deepEqual(tenant.journal, ["once node1", "once node1"]);
  });

  it("overwrites no ConfigMap or Secret that is not Keelson's", async () => {
    const tenant = await staged.tenant();
    await tenant.configMap("site-log", { log: "mine" });
    const fetch = { src: staged.server.kubeconfig, dest: "{{kubeconfig_path}}", flat: true };
    await tenant.run("site", [{ fetch }], { limit: "node1", kubeconfigSecretRef: { name: "ssh" } });
    const { result } = await tenant.phase(PLAYBOOK, "site", "Failed");
    assert.match(result.message, /The Secret ssh exists, and is not Keelson's to overwrite/);
    assert.deepEqual((await tenant.get(CONFIG_MAP, "site-log")).data, { log: "mine" });
  });

  describe("and its Inventory", () => {
    it("refuses an unknown host key, unless told to pin it, and then holds the host to it", async () => {
      const tenant = await staged.tenant();
      await tenant.patch(SECRET, "ssh", { data: { known_hosts: null } });
      const outcome = async (name) => {
        await tenant.run(name, [{ ping: null }], { limit: "node1" });
        return (await tenant.until(PLAYBOOK, name, ({ status }) => status?.result)).status.result;
      };
      assert.match((await outcome("strict")).message, /PinOnFirstContact/);
      await tenant.patch(INVENTORY, "rack", { spec: { hostKeys: "PinOnFirstContact" } });
      await tenant.until(INVENTORY, "rack", ({ status }) => status.observedGeneration === 2);
      assert.equal((await outcome("first")).reason, "Completed");
      const [ours, another] = staged.sshds.map(({ knownHosts }) => readFileSync(knownHosts, "utf8"));
      assert.deepEqual((await tenant.get(CONFIG_MAP, "rack-host-keys")).data, { known_hosts: ours });

      await tenant.patch(CONFIG_MAP, "rack-host-keys", {
        data: { known_hosts: ours.split(" ")[0] + another.replace(/^\S+/, "") },
      });
      assert.match((await outcome("changed")).message, /changed/i);
    });

    it("logs in to a host with a Secret of its own", async () => {
      const tenant = await staged.tenant({
        credentialsRef: undefined,
        hostCredentials: { node2: { name: "own" } },
      });
      const { key, knownHosts } = staged.sshds[1];
      await tenant.secret("own", {
        "ssh-privatekey": readFileSync(key),
        known_hosts: readFileSync(knownHosts),
      });
      await tenant.run("site", [tenant.step("in")], { limit: "node1,node2" });
      assert.equal((await tenant.phase(PLAYBOOK, "site", "Failed")).result.host, "node1");
      assert.deepEqual(tenant.journal, ["in node2"]);
    });

    it("lists a host as unreachable until a run reaches it", async () => {
      const tenant = await staged.tenant();
      const port = (ansible_port) =>
        tenant.patch(INVENTORY, "rack", { spec: { hosts: { node2: { ansible_port } } } });
      await port(await freePort());
      await tenant.until(INVENTORY, "rack", ({ status }) => status?.observedGeneration === 2);
      await tenant.run("down", [{ ping: null }]);
      const { status } = await tenant.until(
        INVENTORY,
        "rack",
        ({ status }) => status.counts.unreachable === 1,
      );
      assert.deepEqual(
        [Object.keys(status.unreachable), status.free],
        [["node2"], ["node1", "node2", "node3"]],
      );
      await port(staged.sshds[1].port);
      await tenant.until(INVENTORY, "rack", ({ status }) => status.observedGeneration === 3);
      await tenant.run("up", [{ ping: null }]);
      await tenant.until(INVENTORY, "rack", ({ status }) => status.counts.unreachable === 0);
    });

    it("says what is wrong with the Inventory", async () => {
      const tenant = await staged.tenant({ groups: { web: { hosts: ["nod1"] } } });
      const { message } = await tenant.reason(INVENTORY, "rack", "Ready", "InvalidInventory");
      assert.match(message, /spec.groups.web.hosts has 'nod1', which is not in spec.hosts.*node1/);
      await tenant.secret("wrong", { id_rsa: "x" });
      await tenant.patch(INVENTORY, "rack", { spec: { groups: null, credentialsRef: { name: "wrong" } } });
      assert.match(
        (await tenant.reason(INVENTORY, "rack", "Ready", "InvalidCredentials")).message,
        /ssh-privatekey/,
      );
    });
  });
});
