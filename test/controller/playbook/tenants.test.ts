// Who may do what. test/controller/run covers each way out of the confinement; this covers how it is put to use.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe, it } from "mocha";
import { runnerAccess } from "../../../controller/install/rbac.ts";
import { asYaml } from "../../../controller/install/manifests.ts";
import { waitFor } from "../../lab/commands.ts";
import { KEELSON, start } from "../../support/cli.ts";
import {
  base64,
  conditionOf,
  CONFIG_MAP,
  EVENT,
  INVENTORY,
  JOB,
  PLAYBOOK,
  SECRET,
  stage,
} from "../harness.ts";

function everyCommandLine() {
  const read = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(read)
    .join("\n");
}

describe("a tenant's Playbook", function () {
  this.timeout(120_000);
  const staged = stage({
    hosts: 1,
    flags: ["--image=keelson:test", "--run-memory=256", "--log-level=debug"],
  });

  async function failure(tasks, spec = {}) {
    const tenant = await staged.tenant();
    await tenant.run("site", tasks, spec);
    return (await tenant.phase(PLAYBOOK, "site", "Failed")).result;
  }

  const ESCAPES = {
    "a local connection": [[{ command: "id", delegate_to: "localhost" }]],
    "a ProxyCommand": [[{ ping: null }], { vars: { ansible_ssh_common_args: "-o 'ProxyCommand=nc %h %p'" } }],
    "a program": [[{ debug: { msg: "{{lookup 'pipe' 'id'}}" } }]],
    "a file of the controller's": [[{ copy: { src: KEELSON, dest: "{{folder}}/stolen" } }]],
    "a local git repository": [
      [],
      { project: { configMapRef: undefined, git: { url: "file:///srv/site" } } },
    ],
  };
  for (const [what, [tasks, spec]] of Object.entries(ESCAPES)) {
    it(`cannot use ${what}`, async () => assert.match((await failure(tasks, spec)).message, /confined/i));
  }

  it("sees none of the controller's environment", async () => {
    const tenant = await staged.tenant();
    await tenant.run("site", [{ debug: { msg: "<{{lookup 'env' 'KUBECONFIG'}}>" } }]);
    await tenant.until(PLAYBOOK, "site", ({ status }) => status?.result);
    assert.doesNotMatch(await tenant.log("site"), /keelson-controller\.conf/);
  });

  it("is killed at its memory limit, and the controller goes on", async () => {
    const { reason, message } = await failure([{ shell: "head -c 250000000 /dev/zero | tr '\\0' x" }]);
    assert.deepEqual([reason, /256 MiB/.test(message)], ["Interrupted", true]);
    assert.equal((await staged.controller.fetch("/healthz")).status, 200);
  });

  it("reaches no Inventory or Secret of another namespace", async () => {
    const [owner, stranger] = [await staged.tenant(), await staged.tenant()];
    await owner.secret("private", { word: "x" });
    await stranger.run("site", [], {
      varsFrom: [{ secretRef: { name: "private", namespace: owner.namespace } }],
    });
    assert.match(
      (await stranger.reason(PLAYBOOK, "site", "Succeeded", "ReferenceMissing")).message,
      /Secret private/,
    );
    const inventoryRef = { name: `../../${owner.namespace}/inventories/rack` };
    await assert.rejects(stranger.run("other", [], { inventoryRef }), /spec.inventoryRef.name/);
  });

  it("cannot stall the controller with a limit that takes for ever to match", async () => {
    const tenant = await staged.tenant();
    await tenant.patch(INVENTORY, "rack", {
      spec: { hosts: { [`${"a".repeat(60)}-`]: { ansible_port: staged.sshds[0].port } } },
    });
    await tenant.until(INVENTORY, "rack", ({ status }) => status?.counts.hosts === 2);
    await tenant.run("site", [{ ping: null }], { limit: "~(a+)+$", timeout: "1s" });
    assert.equal((await tenant.phase(PLAYBOOK, "site", "Failed")).result.reason, "TimedOut");
  });

  it("leaves no secret in logs, events, status or arguments when it fails at its most verbose", async () => {
    const tenant = await staged.tenant();
    const secrets = {
      token: "tenant.5f1c0a9e7b3d2468",
      password: "only-this-tenant-knows",
      file: "the-first-line\nthe-second-line",
    };
    await tenant.secret("vars", { token: secrets.token, password: secrets.password });
    await tenant.secret("files", { "key.pem": secrets.file });
    const release = tenant.flag("wait.held");
    await tenant.run(
      "site",
      [
        { copy: { src: "key.pem", dest: "{{folder}}/key.pem" } },
        { name: "Use {{token}}", shell: `echo {{password}}; ${tenant.step("wait").shell}` },
        { shell: `cat {{folder}}/key.pem ${staged.sshds[0].key}; echo {{token}} {{password}} >&2; false` },
      ],
      {
        verbosity: 6,
        diff: true,
        varsFrom: [{ secretRef: { name: "vars" } }],
        project: { files: [{ secretRef: { name: "files" } }] },
      },
    );
    await tenant.begins("wait node1");
    const whileRunning = [
      everyCommandLine(),
      await tenant.until(PLAYBOOK, "site", ({ status }) => status.currentTask?.startsWith("Use")),
    ];
    release();
    await tenant.phase(PLAYBOOK, "site", "Failed");
    await waitFor("its event", async () => (await tenant.list(EVENT)).some(({ type }) => type === "Warning"));

    const seen = JSON.stringify([
      whileRunning,
      staged.controller.output(),
      ...(await Promise.all([PLAYBOOK, EVENT, CONFIG_MAP].map((kind) => tenant.list(kind)))),
    ]);
    const keyLine = readFileSync(staged.sshds[0].key, "utf8").split("\n")[2];
    for (const secret of [secrets.token, secrets.password, ...secrets.file.split("\n"), keyLine])
      assert.ok(!seen.includes(secret), secret);
    assert.match(await tenant.log("site"), /\*{8}/);
  });

  describe("as a Job, with the test in kubelet's place", () => {
    async function jobOf(tenant) {
      await waitFor("a Job", async () => (await tenant.list(JOB)).length > 0);
      return (await tenant.list(JOB))[0];
    }

    async function startPod(tenant) {
      await staged.server.mustRun(["apply", "-f-"], asYaml(runnerAccess(tenant.namespace)));
      const { serviceAccountName, containers } = (await jobOf(tenant)).spec.template.spec;
      const env = {
        PATH: process.env.PATH,
        KUBECONFIG: await staged.server.kubeconfigFor(tenant.namespace, serviceAccountName),
      };
      return () => start([process.execPath, KEELSON, ...containers[0].args], { env });
    }

    it("runs unconfined under keelson-runner, only once, and leaves nothing but its log", async () => {
      const tenant = await staged.tenant();
      const release = tenant.flag("local.held");
      await tenant.run("site", [{ ...tenant.step("local"), delegate_to: "localhost" }, { ping: null }], {
        executor: "Job",
      });
      const { message } = await tenant.reason(PLAYBOOK, "site", "Succeeded", "AccountMissing");
      assert.ok(message.includes(`keelson manifests --runner ${tenant.namespace}`));
      const { serviceAccountName, containers } = (await jobOf(tenant)).spec.template.spec;
      assert.deepEqual([serviceAccountName, containers[0].image], ["keelson-runner", "keelson:test"]);

      const pod = await startPod(tenant);
      const first = pod();
      await tenant.until(PLAYBOOK, "site", ({ status }) => status.currentTask === "Do local");
      assert.match((await pod().done).stderr, /another pod has it/);
      release();
      assert.match((await first.done).stdout, /PLAY RECAP/);
      await tenant.until(
        PLAYBOOK,
        "site",
        ({ status, metadata }) => status.phase === "Succeeded" && !metadata.finalizers,
      );
      assert.deepEqual(
        [tenant.journal, await tenant.names(JOB), await tenant.names(SECRET)],
        [["local node1"], [], ["ssh"]],
      );
      assert.match(await tenant.log("site"), /PLAY RECAP/);
    });

    it("keeps its host until the pod of a deleted Playbook has stopped", async () => {
      const tenant = await staged.tenant();
      tenant.flag("long.held");
      await tenant.run("site", [tenant.step("long")], { executor: "Job" });
      const pod = (await startPod(tenant))();
      await tenant.begins("long node1");
      await tenant.delete(PLAYBOOK, "site");
      await tenant.run("next", [tenant.step("next")]);
      await waitFor("the Job to go", async () => (await tenant.list(JOB)).length === 0);
      await tenant.reason(PLAYBOOK, "next", "Succeeded", "HostBusy");
      pod.child.kill("SIGTERM");
      await tenant.gone(PLAYBOOK, "site");
      await tenant.phase(PLAYBOOK, "next", "Succeeded");
    });

    it("starts over in a new Job when its pod hands over", async () => {
      const tenant = await staged.tenant();
      await tenant.run("site", [tenant.step("moved")], { executor: "Job" });
      const { name } = (await jobOf(tenant)).metadata;
      const report = {
        format: 1,
        statistics: {},
        log: "",
        pinnedKeys: "",
        reached: {},
        result: { reason: "TaskFailed" },
        handsOver: true,
      };
      await tenant.patch(SECRET, name, {
        data: { request: null, ...base64({ report: JSON.stringify(report) }) },
      });
      await tenant.gone(JOB, name);
      await (
        await startPod(tenant)
      )().done;
      await tenant.phase(PLAYBOOK, "site", "Succeeded");
      assert.deepEqual(tenant.journal, ["moved node1"]);
    });

    it("withdraws its request if no pod comes in time", async () => {
      const tenant = await staged.tenant();
      await tenant.run("site", [tenant.step("never")], { executor: "Job", timeout: "1s" });
      const playbook = await tenant.until(
        PLAYBOOK,
        "site",
        ({ status, metadata }) => status?.result && !metadata.finalizers,
      );
      assert.deepEqual(
        [conditionOf(playbook, "Succeeded").reason, playbook.status.result.untouched],
        ["TimedOut", true],
      );
      assert.deepEqual([await tenant.names(JOB), await tenant.names(SECRET)], [[], ["ssh"]]);
    });
  });
});
