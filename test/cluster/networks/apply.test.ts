// What add_node plans for each network, carried out by the cluster_addons role against a real API server.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import { recordIn } from "../../../cluster/api/record.ts";
import { download } from "../../../cluster/artifacts/transfer/download.ts";
import { networkNeeds } from "../../../cluster/networks/pins.ts";
import { cached } from "../../lab/cache.ts";
import { run } from "../../lab/commands.ts";
import { condaEnvironment, hasConda } from "../../lab/conda.ts";
import { ARCH } from "../../lab/images.ts";
import { scratch } from "../../support/scratch.ts";
import { clusterOf, planFor } from "../operations/support.ts";
import { apiHost } from "./api-host.ts";
import { bundleWith, CALICO, CILIUM_CHART, FLANNEL, newCluster, ownNetwork } from "./samples.ts";

/** Helm, packed as upstream releases it. */
async function helmArchive() {
  const { url, sha256 } = (await networkNeeds("cilium", ARCH)).files[1];
  const programs = hasConda && (await condaEnvironment("helm", ["kubernetes-helm=3.18"]));
  const folder = await cached("helm-archive", [programs, sha256], (draft) => {
    const path = join(draft, "helm.tar.gz");
    return programs
      ? run(["tar", "-C", join(programs, ".."), "-I", "gzip -1", "-cf", path, "bin/helm"])
      : download({ url, sha256, path }, {});
  });
  return readFileSync(join(folder, "helm.tar.gz"));
}

describe("pod networks, on a real API server", function () {
  this.timeout(600_000);
  let lab, machine, kubectl, destroy, helm;
  before(
    async () => ([{ lab, machine, kubectl, destroy }, helm] = await Promise.all([apiHost(), helmArchive()])),
  );
  after(() => destroy?.());

  async function carryOut({ cluster, refusal }) {
    assert.equal(refusal, "");
    const playbook = join(lab.folder, "site.yml");
    writeFileSync(
      playbook,
      JSON.stringify([{ hosts: "all", gather_facts: false, roles: ["cluster_addons"] }]),
    );
    const via = [machine.name];
    const network = cluster.network && { ...cluster.network, via };
    const vars = { kube_cluster: { ...cluster, via, network, timeout: 60 } };
    return lab.keelson(["run", "-i", lab.writeInventory({ vars }), playbook]);
  }

  async function install(vars) {
    const { status, output } = await carryOut(await newCluster({ pod_subnet: "172.20.0.0/16", ...vars }));
    assert.equal(status, 0, output);
  }

  const get = async (what) => JSON.parse(await kubectl(`get --namespace kube-system --output json ${what}`));
  const podOf = async (name) => (await get(`daemonset/${name}`)).spec.template.spec;
  const record = async () => recordIn((await get("configmap/keelson-settings")).data);

  it("records nothing while the network is refused, so that a rerun applies it", async () => {
    const folder = scratch({ "bad.yml": "{ apiVersion: v1, kind: Service, metadata: { name: no-ports } }" });
    const plan = await newCluster({
      pod_network: "manifests",
      pod_network_manifests: [join(folder, "bad.yml")],
    });
    const { status, output } = await carryOut(plan);
    assert.equal(status, 2);
    assert.match(output, /"no-ports" is invalid/);
    await assert.rejects(record(), /not found/);
  });

  it("fits Flannel to the range and the node's address", async () => {
    await install({ pod_network: "flannel", kube_bundle: await bundleWith({ flannel: FLANNEL }) });
    const { data } = await get("configmap/kube-flannel-cfg");
    assert.deepEqual(JSON.parse(data["net-conf.json"]), {
      Network: "172.20.0.0/16",
      Backend: { Type: "vxlan" },
    });
    const { containers, volumes } = await podOf("kube-flannel-ds");
    const [{ name, valueFrom }] = containers[1].env;
    assert.deepEqual([name, valueFrom.fieldRef.fieldPath], ["FLANNELD_IFACE", "status.hostIP"]);
    assert.equal(volumes[0].configMap.defaultMode, 0o644);
  });

  it("fits Calico, and leaves it alone when a node is added", async () => {
    const kube_bundle = await bundleWith({ calico: CALICO });
    await install({ pod_network: "calico", kube_bundle });
    assert.deepEqual((await podOf("calico-node")).containers[1].env, [
      { name: "IP", value: "autodetect" },
      { name: "CALICO_IPV4POOL_CIDR", value: "172.20.0.0/16" },
      { name: "CALICO_IPV4POOL_VXLAN", value: "Always" },
      { name: "IP_AUTODETECTION_METHOD", value: "kubernetes-internal-ip" },
    ]);

    await kubectl("set image --namespace kube-system daemonset/calico-node calico-node=newer");
    const grown = clusterOf({ cp: {}, w: { bare: true, unlisted: true } }, { applied: await record() });
    const { output } = await carryOut(await planFor("add_node", { ...grown, vars: { kube_bundle } }));
    assert.match(output, /changed=0 .*failed=0/);
    assert.equal((await podOf("calico-node")).containers[1].image, "newer");
  });

  it("renders Cilium's chart with a Helm that it does not keep", async () => {
    const folder = scratch(CILIUM_CHART);
    await run(["tar", "-czf", "chart.tgz", "cilium"], { cwd: folder });
    const kube_bundle = await bundleWith({ cilium: readFileSync(join(folder, "chart.tgz")), helm });
    await install({ pod_network: "cilium", kube_bundle });
    const { data } = await get("configmap/cilium-config");
    assert.deepEqual(data, { ipam: "kubernetes", digests: "false", kubernetes: "v1.34.3" });
    assert.equal(await machine.run("ls /var/lib/keelson/staged"), "");
  });

  it("applies the user's files as written, and again when reconfigure finds them changed", async () => {
    const varsFor = (size) => {
      const folder = scratch(ownNetwork(size));
      return {
        pod_network: "manifests",
        pod_network_manifests: Object.keys(ownNetwork(size)).map((name) => join(folder, name)),
      };
    };
    const pool = async () => (await get("--namespace net pool/pods")).spec;
    await install(varsFor(1));
    assert.deepEqual(await pool(), {
      size: 1,
      note: "{{ not a template }}",
      since: "2027-01-04",
      at: "1:30",
    });

    const running = clusterOf({ cp: {} }, { applied: await record() });
    const reconfigure = (size) => planFor("reconfigure", { ...running, vars: varsFor(size) });
    assert.equal((await reconfigure(1)).cluster.network, null);
    const { status, output } = await carryOut(await reconfigure(2));
    assert.equal(status, 0, output);
    assert.equal((await pool()).size, 2);
  });
});
