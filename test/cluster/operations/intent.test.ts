// The settings that say which cluster is meant.
import assert from "node:assert/strict";
import { basename } from "node:path";
import { describe, it } from "mocha";
import { BARE, controlPlaneOf, sha256, workerOf } from "../fixtures.ts";
import { clusterOf, planFor } from "./support.ts";

const [OURS, THEIRS] = ["ours", "theirs"].map((text) => `sha256:${sha256(text)}`);
const cp = (caHash = OURS, state = {}) => ({ state: { kubeadm: controlPlaneOf(caHash), ...state } });
const worker = (caHash = OURS) => ({ state: { kubeadm: workerOf(caHash) } });
const NO_API = { running: undefined };
const plan = (operation, nodes, vars, options) =>
  planFor(operation, {
    ...clusterOf(nodes, { caHash: OURS }),
    vars: { download_cache: "/cache", maintain_reboot: true, ...vars },
    ...options,
  });

describe("create_cluster", () => {
  it("lets add_node neither begin nor resume an init, and says only that", async () => {
    const begun = { ...BARE, unfinished: { operation: "init", identity: "" } };
    for (const kubeadm of [BARE, begun]) {
      const nodes = { cp1: { bare: true, state: { kubeadm } } };
      const { refusal } = await plan("add_node", nodes, { create_cluster: false }, NO_API);
      assert.match(refusal, /^No reachable host .* none is created because create_cluster is false[^\n]*$/);
    }
  });

  it("still lets hosts join", async () => {
    const nodes = { cp1: cp(), w: { bare: true, unlisted: true } };
    const { hosts } = await plan("add_node", nodes, { create_cluster: false, cluster_ca_hash: OURS });
    assert.equal(hosts.w.action, "join");
  });
});

describe("cluster_ca_hash", () => {
  const vars = { cluster_ca_hash: OURS };
  const OPERATIONS = "add_node upgrade reconfigure maintain renew_certs backup delete_node reset".split(" ");

  for (const operation of OPERATIONS) {
    it(`keeps ${operation} from another cluster's control plane or worker`, async () => {
      const refusalOf = async (nodes) => (await plan(operation, nodes, vars, { limit: ["w"] })).refusal;
      assert.match(await refusalOf({ cp1: cp(THEIRS), w: worker() }), /cp1: .* and cluster_ca_hash is/);
      assert.match(await refusalOf({ cp1: cp(), w: worker(THEIRS) }), /w: .* and cluster_ca_hash is/);
    });
  }

  it("keeps restore from another cluster's backup", async () => {
    const { running } = clusterOf({ cp1: {} });
    const manifest = { ...running, kubernetes: running.version, controlPlanes: ["cp1"] };
    const options = { ...NO_API, probe: { readBackup: async () => ({ caHash: THEIRS, manifest }) } };
    const { refusal } = await plan(
      "restore",
      { cp1: { bare: true } },
      { ...vars, restore_from: "/b" },
      options,
    );
    assert.match(refusal, /^The backup is of another cluster/);
  });

  it("keeps add_node from taking over a cluster where a new one is expected", async () => {
    const { refusal } = await plan("add_node", { cp1: cp() }, { expect_new_cluster: true });
    assert.match(refusal, /^cp1: holds a cluster already/);
  });

  it("keeps backup from writing an archive that would go with the run", async () => {
    const refusalOf = async (backup_path) =>
      (await plan("backup", { cp1: cp() }, { backup_path }, { probe: { scratchFolder: "/scratch" } }))
        .refusal;
    for (const path of [undefined, "/scratch/project/etcd.tar.gz"])
      assert.match(await refusalOf(path), /would be lost/);
    assert.ok(!(await refusalOf("/volume/etcd.tar.gz")));
  });

  it("makes another cluster a problem in status", async () => {
    const { report } = await plan("status", { cp1: cp(THEIRS) }, vars, NO_API);
    assert.match(report.problems[0], /^cp1: belongs to another cluster/);
  });

  it("keeps reset from another cluster's host when no control plane is reachable", async () => {
    const nodes = { cp1: { dead: true }, w: worker(THEIRS) };
    const options = { ...NO_API, limit: ["w"] };
    const { refusal } = await plan("reset", nodes, { ...vars, cluster_is_ending: true }, options);
    assert.match(refusal, /^w: belongs to another cluster/);
  });

  it("has to be a whole hash", async () => {
    const { refusal } = await plan("reset", { cp1: cp() }, { cluster_ca_hash: OURS.slice(7) });
    assert.match(refusal, /cluster_ca_hash must be sha256: and 64/);
  });
});

describe("cluster_is_ending", () => {
  const vars = { cluster_ca_hash: OURS, cluster_is_ending: true };

  it("needs cluster_ca_hash", async () => {
    const { refusal } = await plan("reset", { cp1: cp() }, { cluster_is_ending: true });
    assert.match(refusal, /cluster_is_ending needs cluster_ca_hash/);
  });

  it("lets reset take one member at a time, whatever is left of the others", async () => {
    const whole = { cp1: cp(), cp2: cp(), cp3: cp(), w: worker() };
    const broken = { ...whole, cp2: { dead: true }, cp3: { dead: true } };
    for (const [nodes, api] of [[whole], [whole, NO_API], [broken, NO_API]]) {
      for (const name of ["w", "cp1"]) {
        const options = { ...api, limit: [name] };
        const { hosts, cluster } = await plan("reset", nodes, vars, options);
        assert.deepEqual([Object.keys(hosts), cluster.kubeconfig_path], [[name], null]);
        assert.match((await plan("reset", nodes, { cluster_ca_hash: OURS }, options)).refusal, /a member of/);
      }
    }
  });

  it("ends the cluster with the last control plane", async () => {
    assert.equal((await plan("reset", { cp3: cp() }, vars, NO_API)).question, "Destroy the cluster?");
  });
});

describe("cluster_name", () => {
  const WRONG = /cluster_name is "mine", but these hosts hold a cluster named "kubernetes"/;

  for (const operation of ["add_node", "upgrade", "reconfigure", "renew_certs", "delete_node", "reset"]) {
    it(`keeps ${operation} from a running cluster of another name`, async () => {
      const nodes = { cp1: cp(), w: worker() };
      assert.match((await plan(operation, nodes, { cluster_name: "mine" }, { limit: ["w"] })).refusal, WRONG);
    });
  }

  it("keeps reset from one whose API is down, only if it is given", async () => {
    const reset = (clusterName, vars) => plan("reset", { cp1: cp(OURS, { clusterName }) }, vars, NO_API);
    assert.match((await reset("kubernetes", { cluster_name: "mine" })).refusal, WRONG);
    assert.equal((await reset("mine", { cluster_name: "mine" })).refusal, "");
    assert.equal((await reset("mine", {})).refusal, "");
  });

  it("may have 253 characters, and the files named after it still fit", async () => {
    const create = (cluster_name) =>
      plan("add_node", { cp1: { bare: true } }, { cluster_name, kube_version: "1.34.3" }, NO_API);
    const longest = "a".repeat(253);
    for (const name of [longest, "0", "1.2", "a-b.c"]) assert.equal((await create(name)).refusal, "");
    assert.match((await create(`${longest}a`)).refusal, /up to 253/);

    const cluster = clusterOf({ cp1: {} });
    cluster.running.configurations.cluster.clusterName = longest;
    const [reset, backup] = await Promise.all(["reset", "backup"].map((name) => planFor(name, cluster)));
    // Each is first written under a name that is longer by a UUID.
    for (const path of [reset.cluster.kubeconfig_path, backup.cluster.backup.dest])
      assert.ok(basename(path).length <= 255 - 45, path);
  });
});
