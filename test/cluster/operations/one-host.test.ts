// Runs with a limit of one host, one after another, as the controller makes them.
import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { workerOf } from "../fixtures.ts";
import { clusterOf, etcdMember, planFor } from "./support.ts";

describe("runs on one host", () => {
  const vars = { kube_version: "1.34.3", download_cache: "/cache" };
  const OLD = { version: "1.33.4" };
  const DEFERRED = { kubelet: "1.33.4", state: { begun: ["upgrade"] } };

  it("add_node names the Node of a member that it only adopts", async () => {
    const { hosts } = await planFor("add_node", { ...clusterOf({ cp1: {}, w: {} }), vars, limit: ["w"] });
    assert.equal(hosts.w.action, "none");
    assert.deepEqual(hosts.w.node, { name: "w", address: "192.0.2.2", control_plane: false, via: ["cp1"] });
  });

  it("upgrade defers each kubelet until the last control plane has the new minor", async () => {
    async function step(name, nodes, changes) {
      const { hosts } = await planFor("upgrade", { ...clusterOf(nodes, changes), vars, limit: [name] });
      return [hosts[name].kubeadm_step, hosts[name].drains];
    }
    assert.deepEqual(await step("cp1", { cp1: {}, cp2: {}, cp3: {} }, OLD), ["apply", false]);
    assert.deepEqual(await step("cp2", { cp1: DEFERRED, cp2: OLD, cp3: OLD }), ["node", false]);
    assert.deepEqual(await step("cp3", { cp1: DEFERRED, cp2: DEFERRED, cp3: OLD }), ["node", true]);
    assert.deepEqual(await step("cp1", { cp1: DEFERRED, cp2: DEFERRED, cp3: {} }), [null, true]);
  });

  it("upgrade discards no edit on a control plane that an earlier run left out", async () => {
    async function upgrade(flag) {
      const manifest = (version, extra = "") => `{image: "api:${version}", command: [${extra}]}`;
      async function render(_host, { config }) {
        const wanted = manifest(/kubernetesVersion: (\S+)/.exec(config)[1]);
        return { rendered: [{ path: "api.yaml", actual: manifest("v1.33.4", flag), wanted }] };
      }
      const cluster = clusterOf({ cp1: DEFERRED, cp2: OLD });
      return (await planFor("upgrade", { ...cluster, vars, limit: ["cp2"], probe: { render } })).refusal;
    }
    assert.equal(await upgrade(), "");
    assert.match(
      await upgrade("--audit-log-path=/a"),
      /^cp2: kubeadm would discard --audit-log-path in api.yaml/,
    );
  });

  it("reconfigure asks about an edit, and not about what an earlier run's limit left behind", async () => {
    const cluster = clusterOf({ cp1: {}, cp2: {}, w: {} });
    cluster.running.configurations.kubelet = { maxPods: 50 };
    function reconfigure(name, maxPods, onHost) {
      const render = async (_host, { config }) => ({
        rendered: [
          {
            path: "config.yaml",
            service: "kubelet",
            actual: `maxPods: ${onHost}`,
            wanted: /maxPods: \d+/.exec(config)[0],
          },
        ],
        apiCertificate: "",
        unknownFields: [],
      });
      const options = { vars: { ...vars, kubelet_config: { maxPods } }, limit: [name], probe: { render } };
      return planFor("reconfigure", { ...cluster, ...options });
    }
    for (const [from, to] of [
      [50, 60],
      [60, 70],
    ]) {
      const { applied, configurations } = (await reconfigure("cp1", to, from)).cluster;
      Object.assign(cluster.running.configurations, configurations);
      cluster.running.applied = applied;
    }
    for (const name of ["cp2", "w"]) {
      const behind = await reconfigure(name, 70, 50);
      assert.deepEqual([behind.hosts[name].pending, behind.question], [true, undefined]);
      assert.deepEqual(behind.cluster.applied, cluster.running.applied);
      assert.match((await reconfigure(name, 70, 99)).question, /^Discard .* maxPods in config.yaml/);
    }
  });

  it("renew_certs takes the kubeconfig from the control plane that it renews", async () => {
    const certificates = [{ name: "/etc/kubernetes/admin.conf", expires: "2999-01-01T00:00:00Z" }];
    const cluster = clusterOf({ cp1: {}, cp2: { state: { certificates } } });
    assert.deepEqual((await planFor("renew_certs", { ...cluster, limit: ["cp2"] })).cluster.via, [
      "cp2",
      "cp1",
    ]);
  });

  it("delete_node cleans a worker whose join failed before it had a Node", async () => {
    const kubeadm = { ...workerOf("A"), unfinished: { operation: "join", identity: "" } };
    const cluster = clusterOf({ cp1: {}, w: { unlisted: true, state: { kubeadm } } });
    const { steps } = await planFor("delete_node", { ...cluster, limit: ["w"] });
    assert.deepEqual(steps, ["w: erase Kubernetes's data and software"]);
  });

  it("delete_node removes a learner that never started, from a wiped host or a dead one", async () => {
    for (const own of [{ bare: true }, { dead: true, vars: { node_address: "192.0.2.2" } }]) {
      const cluster = clusterOf({ cp1: {}, cp2: { unlisted: true, ...own } });
      cluster.running.members.push(etcdMember("192.0.2.2", 2, { learner: true, healthy: false }));
      const options = { vars: { allow_unreachable: true }, limit: ["cp2"] };
      const { steps, hosts } = await planFor("delete_node", { ...cluster, ...options });
      assert.match(steps[0], /^cp2: leave etcd/);
      assert.equal(hosts.cp2.node.address, "192.0.2.2");
    }
  });
});
