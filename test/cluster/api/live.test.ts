// Roles and playbooks against a real API server. No kubelet runs, so the Nodes and pods are only objects.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import { getNode, isApiReady, observeCluster } from "../../../cluster/api/cluster.ts";
import { podsOn } from "../../../cluster/api/drain.ts";
import { kubectl as kubectlOn, patch } from "../../../cluster/api/kubectl.ts";
import { createToken, nodesWithTokens, revokeTokens } from "../../../cluster/api/tokens.ts";
import { observeHost } from "../../../cluster/host/observe.ts";
import { sha256 } from "../fixtures.ts";
import { apiHost } from "../networks/api-host.ts";

describe("on a real API server", function () {
  this.timeout(300_000);
  let lab, machine, host, kubectl, destroy;
  before(async () => ({ lab, machine, host, kubectl, destroy } = await apiHost()));
  after(() => destroy?.());

  const create = async (object) =>
    JSON.parse(
      await kubectlOn(host, "create it", ["create", "-o=json", "-f", "-"], { apiVersion: "v1", ...object }),
    );

  async function keelson(playbook, vars, flags = []) {
    const inventory = lab.writeInventory({ groups: { control_plane: [machine] }, vars });
    const { status, stdout, stderr } = await lab.keelson(["run", "-i", inventory, playbook, ...flags]);
    return { status, output: stdout + stderr };
  }

  function runRoles(roles, vars = {}, flags = []) {
    const playbook = join(lab.folder, "site.yml");
    writeFileSync(playbook, JSON.stringify([{ hosts: "all", gather_facts: false, roles }]));
    const drain = {
      timeout: 30,
      delete_emptydir_data: false,
      delete_unmanaged_pods: true,
      ignore_budgets: false,
    };
    const node = { name: "a", control_plane: false, via: [machine.name] };
    return keelson(
      playbook,
      { kube_cluster: { operation: "upgrade", drain }, kube_host: { node }, ...vars },
      flags,
    );
  }

  it("hands over instead of draining the run's own Node, and the rerun finishes", async () => {
    const addNode = async (name) => {
      await create({
        kind: "Node",
        metadata: { name },
        status: { conditions: [{ type: "Ready", status: "True" }] },
      });
      await patch(host, "lift the taint of a new Node", ["node", name], { spec: { taints: null } });
    };
    const addPod = (name, nodeName, spec) =>
      create({
        kind: "Pod",
        metadata: { name },
        spec: { nodeName, terminationGracePeriodSeconds: 0, containers: [{ name, image: "none" }], ...spec },
      });
    const state = async () => [
      (await getNode(host, "a")).spec.unschedulable,
      (await podsOn(host, "a")).length,
    ];
    const runIn = (pod) =>
      runRoles(["drain", "uncordon"], {}, ["-e", `keelson_pod_uid=${pod.metadata.uid}`, "--output", "json"]);
    await kubectl("create serviceaccount default");
    await addNode("a");
    await addPod("workload", "a");
    const first = await addPod("first", "a", {
      terminationGracePeriodSeconds: 60,
      volumes: [{ name: "tmp", emptyDir: {} }],
    });

    const refused = await runIn(first);
    assert.match(refused.output, /no other Node could take that pod/);
    assert.doesNotMatch(refused.output, /hands_over/);
    assert.deepEqual(await state(), [undefined, 2]);

    await addNode("b");
    const handedOver = await runIn(first);
    assert.equal(handedOver.status, 2);
    assert.match(handedOver.output, /"hands_over":true/);
    assert.match(handedOver.output, /goes on from another node/);
    assert.deepEqual(await state(), [true, 2]);

    // The first pod is still ending when the rerun begins.
    await kubectl("delete pod first --wait=false");
    const second = await addPod("second", "b");
    const [rerun] = await Promise.all([
      runIn(second),
      machine.run("sleep 5").then(() => kubectl("delete pod first --force")),
    ]);
    assert.equal(rerun.status, 0, rerun.output);
    assert.deepEqual(await state(), [undefined, 0]);
    assert.equal((await getNode(host, "a")).metadata.annotations, undefined);
  });

  it("revokes only one Node's tokens, and those of a join that left no Node", async () => {
    await kubectl("delete node a --ignore-not-found");
    await Promise.all(["a", "b", "c"].map((name) => createToken(host, name, () => {})));
    await revokeTokens(host, { nodeName: "b" });
    assert.deepEqual(["a", "b", "c"].filter(await nodesWithTokens(host)), ["a", "c"]);
    await runRoles(["delete_node_object"]);
    assert.deepEqual(["a", "b", "c"].filter(await nodesWithTokens(host)), ["c"]);
  });

  it("says that external etcd is not supported", async () => {
    const metadata = { name: "kubeadm-config", namespace: "kube-system" };
    await create({ kind: "ConfigMap", metadata, data: { ClusterConfiguration: "etcd: {external: {}}" } });
    await assert.rejects(observeCluster(host), /External etcd is not supported/);
  });

  describe("whose host is a control plane with the longest name", () => {
    const cluster_name = "a".repeat(253);
    let state;
    before(async () => {
      await machine.run(`set -e
        echo 'clusterName: ${cluster_name}' >>/run/kubeadm.yaml
        kubeadm config validate --config /run/kubeadm.yaml
        kubectl --kubeconfig /etc/kubernetes/admin.conf create clusterrolebinding admins --clusterrole=cluster-admin --group=kubeadm:cluster-admins
        rm /etc/kubernetes/admin.conf
        for name in admin kubelet; do kubeadm init phase kubeconfig $name --config /run/kubeadm.yaml; done`);
      state = await observeHost(host, () => {});
    });

    it("reads its name and its API's address", async () => {
      const { address } = machine;
      assert.equal(state.clusterName, cluster_name);
      assert.deepEqual(state.localApi, { endpoint: `${address}:6443`, address, port: 6443 });
      assert.ok(await isApiReady(host));
    });

    it("renew_certs writes the kubeconfig although nothing is due", async () => {
      const kubeconfig_path = join(lab.folder, "renewed.conf");
      const { output } = await keelson("renew_certs", {
        cluster_name,
        renew_within_days: 1,
        kubeconfig_path,
      });
      assert.match(output, /No certificate expires within 1 days/);
      assert.match(readFileSync(kubeconfig_path, "utf8"), new RegExp(`current-context: ${cluster_name}`));
    });

    it("reset does not even lock it for another CA, and refuses another name", async () => {
      await machine.run("rm -f /run/keelson/cluster-lock.v1");
      const vars = { cluster_ca_hash: `sha256:${sha256("other")}`, cluster_is_ending: true };
      assert.match((await keelson("reset", vars)).output, /belongs to another cluster/);
      await machine.run("test ! -e /run/keelson/cluster-lock.v1");
      assert.match(
        (await keelson("reset", { cluster_name: "mine" })).output,
        /hold a cluster named "a{253}"/,
      );
    });

    it("reset plans its end although its API hangs", async () => {
      await machine.run(
        "systemctl kill --signal STOP $(systemctl list-units --plain 'run-*.service' | awk '/etcd --data-dir/ { print $1 }')",
      );
      assert.equal(await isApiReady(host), false);
      const vars = { cluster_name, cluster_ca_hash: state.kubeadm.caHash, cluster_is_ending: true };
      const { status, output } = await keelson("reset", vars, ["--check"]);
      assert.equal(status, 0, output);
      assert.match(output, /Destroy the cluster/);
    });
  });
});
