import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { BARE, bundleFolder, controlPlaneOf, hostState, workerOf } from "../fixtures.ts";
import { clusterOf, kubeNode as node, planFor, VIP } from "./support.ts";

/** Plans for the control plane `cp` at 192.0.2.1 and the worker `w` at 192.0.2.2. With `nodes`, the cluster exists. */
function plan({ vars = {}, wVars = {}, cp = {}, w = {}, bundle, nodes, probe } = {}) {
  const { running } = clusterOf({ cp: {} });
  return planFor("add_node", {
    hosts: [
      { name: "cp", state: hostState(1, { ...(nodes && { kubeadm: controlPlaneOf("A") }), ...cp }) },
      { name: "w", state: hostState(2, w), vars: wVars },
    ],
    running: nodes && { ...running, nodes: [...running.nodes, ...nodes] },
    vars: { kube_version: "1.34.3", kube_bundle: bundle, download_cache: "/cache", ...vars },
    probe,
  });
}

const on = (address, network, device = "eth0") => ({ device, address, network, mtu: 1500 });
const without = (list, text) =>
  bundleFolder((m) => (m[list] = m[list].filter(({ path }) => !path.includes(text))));

const REFUSALS = [
  [{ vars: { kube_version: 1.3 } }, /read as the number 1.3: write a whole version in quotes/],
  [{ vars: { kube_version: "1.34" } }, /must name a patch release/],
  [{ vars: { kube_version: undefined } }, /needs kube_version/],
  [{ wVars: { kube_version: "1.34.2" } }, /^w: kube_version differs from cp's/],
  [{ vars: { pod_subnet: "10.96.0.0/16" } }, /overlaps service_subnet/],
  [{ vars: { pod_subnet: "10.244.0.1/16" } }, /does not start its range/],
  [{ vars: { pod_subnet: "fd00::/56" } }, /one IPv4 range/],
  [{ vars: { pod_subnet: "10.244.0.0/24" } }, /for 1 of the 2 nodes/],
  [
    { vars: { pod_subnet: "192.0.0.0/16" } },
    /^cp, w: pod_subnet .* overlaps the network 192.0.2.0\/24 on eth0/,
  ],
  [{ vars: { control_plane_vip: "api" } }, /control_plane_vip must be an IPv4 address/],
  [{ vars: { control_plane_vip: "198.51.100.1" } }, /^cp: control_plane_vip .* is outside its subnet/],
  [{ vars: { control_plane_vip: "192.0.2.2" } }, /^w: already has the address 192.0.2.2/],
  [
    { vars: { control_plane_vip: VIP }, probe: { isAddressTaken: async () => true } },
    /Another machine answers/,
  ],
  [
    { wVars: { node_taints: 3, node_name: "my_node", node_labels: [] } },
    /must be a map.*\n.*cannot name a Node/,
  ],
  [{ vars: { control_plane_vip: "192.0.2.255" } }, /first or last address of 192.0.2.0\/24/],
  [
    { vars: { control_plane_vip: VIP, control_plane_endpoint: `${VIP}:8443` } },
    /another port of the virtual IP/,
  ],
  [
    { vars: { kubeadm_cluster_config: { apiServer: { extraArgs: { v: "2" } } } } },
    /apiServer.extraArgs must be a list/,
  ],
  [
    { cp: { kubeadm: { ...BARE, hasEtcdData: true } } },
    /^cp: has data in \/var\/lib\/etcd that is not a Kubernetes cluster's/,
  ],
  [{ wVars: { node_hooks: { before_upgarde: [] } } }, /Did you mean 'before_upgrade'/],
  [{ wVars: { kubelet_config: { maxPods: 1 } } }, /For one node, use node_kubelet_config/],
  [{ vars: { control_plane_endpoint: "https://api" } }, /must be HOST or HOST:PORT/],
  [{ vars: { kubeadm_cluster_config: { networking: { podSubnet: "10.0.0.0/8" } } } }, /use pod_subnet/],
  [{ wVars: { node_name: "my_node" } }, /cannot name a Node/],
  [{ wVars: { node_name: "cp" } }, /^cp, w: these would all be the Node cp/],
  [{ wVars: { node_labels: { "a b": "c" } } }, /not a valid label/],
  [{ wVars: { node_address: "192.0.2.9" } }, /no address that matches 192.0.2.9; it has 192.0.2.2/],
  [{ wVars: { kubelet_extra_args: { v: "1 --other" } } }, /no spaces or quotes/],
  [{ w: { addresses: [on("192.0.2.1", "192.0.2.0/24")] } }, /^cp, w: these share the address 192.0.2.1/],
  [
    { w: { addresses: [on("198.51.100.2", "198.51.100.0/24")] } },
    /w: .* 198.51.100.0\/24 lacks cp \(192.0.2.1\)/,
  ],
  [
    { w: { hasCgroupV2: false }, vars: { kube_version: "1.35.0" } },
    /^w: uses cgroup v1, on which kubelet 1.35/,
  ],
  [{ w: { glibc: "2.31" } }, /^w: has glibc 2.31, and upstream's containerd needs 2.34/],
  [{ w: { glibc: undefined } }, /^w: has no glibc/],
  [{ w: { containerd: { isOurs: false } } }, /did not install/],
  [{ w: { foreignCniConfigs: ["10-calico.conflist"] } }, /another pod network's 10-calico.conflist/],
  [{ w: { clockOffsetSeconds: -3600 } }, /60 minutes from the control plane's/],
  [{ w: { arch: undefined, machine: "riscv64" } }, /is riscv64/],
  [{ cp: { processors: 1, listeningPorts: [6443] } }, /has 1 processor.*\n.*listens on port 6443/],
  [{ bundle: without("images", "pause") }, /lacks the image registry.k8s.io\/pause:3.10.1 for amd64/],
  [{ bundle: without("images", "etcd") }, /^cp: .* lacks the image registry.k8s.io\/etcd for amd64/],
  [{ bundle: without("files", "runc") }, /lacks runc for amd64/],
  [{ bundle: bundleFolder((m) => (m.files[0].path = "gone")) }, /lacks the file .*gone/],
  [{ bundle: bundleFolder(), w: { arch: "arm64" } }, /^w: .* lacks kubeadm for arm64/],
  [{ bundle: bundleFolder(), w: { missingCommands: ["nft"] } }, /lacks nftables/],
  [{ bundle: bundleFolder(), vars: { kube_version: "1.34.2" } }, /holds Kubernetes 1.34.3/],
  [
    { nodes: [], vars: { kube_version: "1.34.4" } },
    /but the cluster has "1.34.3". Set it to that, or change the cluster with upgrade/,
  ],
  [{ nodes: [], vars: { pod_network: "none" } }, /but the cluster has "builtin"/],
  [{ nodes: [node("w", 7)] }, /already has a Node w, at 192.0.2.7/],
  [{ nodes: [node("old", 2)] }, /its address 192.0.2.2 is the Node old's/],
  [{ nodes: [node("twin", 7, { machineID: "machine-2" })] }, /same machine-id as the Node twin/],
  [{ nodes: [node("old", 2)], w: { kubeadm: workerOf("A") } }, /is already the Node old/],
  [
    { cp: { kubeadm: { ...controlPlaneOf("A"), unfinished: { operation: "init", identity: "x" } } } },
    /began as x/,
  ],
];

describe("add_node's plan", () => {
  for (const [situation, expected] of REFUSALS) {
    it(`refuses with ${(expected as RegExp).source}`, async () => {
      const { refusal, hosts } = await plan(situation);
      assert.match(refusal, expected);
      assert.equal(hosts, undefined);
    });
  }

  it("downloads for each host's architecture, from a mirror if there is one", async () => {
    const { hosts } = await plan({
      w: { arch: "arm64" },
      vars: { download_mirror: "http://mirror.test/" },
    });
    assert.equal(
      hosts.w.install.files.kubelet.url,
      "http://mirror.test/dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubelet",
    );
  });

  it("sends a worker none of the control plane's images", async () => {
    const { hosts } = await plan({ bundle: bundleFolder() });
    assert.deepEqual([hosts.cp.install.images.length, hosts.w.install.images.length], [7, 3]);
  });

  it("accepts cgroup v1 where kubelet does, and tells kubeadm so", async () => {
    const w = { hasCgroupV2: false };
    assert.equal((await plan({ w })).refusal, "");
    const { hosts } = await plan({
      w,
      vars: { kube_version: "v1.35.0", kubelet_config: { failCgroupV1: false } },
    });
    assert.deepEqual(hosts.w.install.kubeadm_documents[0].nodeRegistration.ignorePreflightErrors, [
      "SystemVerification",
    ]);
  });

  it("leaves the C library to a bundle's maker", async () => {
    assert.equal((await plan({ w: { glibc: "2.31" }, bundle: bundleFolder() })).refusal, "");
  });

  it("allows separate subnets without the built-in network", async () => {
    const w = { addresses: [on("198.51.100.2", "198.51.100.0/24")] };
    assert.equal((await plan({ w, vars: { pod_network: "none" } })).refusal, "");
  });

  it("lets a wiped worker take its dead Node back", async () => {
    const { hosts } = await plan({ nodes: [node("w", 2, { ready: "Unknown", machineID: "before" })] });
    assert.equal(hosts.w.action, "join");
  });

  it("plans no installation for members, and keeps their registered address", async () => {
    const addresses = [on("203.0.113.2", "203.0.113.0/24"), on("192.0.2.2", "192.0.2.0/24", "eth1")];
    const { hosts } = await plan({ nodes: [node("w", 2)], w: { kubeadm: workerOf("A"), addresses } });
    assert.deepEqual([hosts.w.install, hosts.w.node.address], [undefined, "192.0.2.2"]);
  });

  it("takes a label without a value", async () => {
    const { hosts } = await plan({ wVars: { node_labels: { gpu: null } } });
    assert.equal(hosts.w.metadata.labels.gpu, "");
  });

  it("uses a host's own containerd only when told to, and leaves its configuration alone", async () => {
    const { hosts } = await plan({
      w: { containerd: { isOurs: false, version: "2.1.9" } },
      wVars: { use_host_containerd: true },
    });
    assert.deepEqual([hosts.w.install.files.containerd, hosts.w.install.configuration], [undefined, []]);
  });

  it("takes what the inventory leaves out from the cluster, and swap from its kubelets", async () => {
    const cluster = clusterOf({ cp: {}, w: { bare: true, unlisted: true } });
    cluster.running.configurations.cluster.networking.podSubnet = "10.128.0.0/16";
    cluster.running.configurations.kubelet.failSwapOn = false;
    const { hosts, cluster: planned } = await planFor("add_node", cluster);
    assert.deepEqual(
      [hosts.w.install.files.kubelet.version, planned.pod_subnet, hosts.w.install.disable_swap],
      ["1.34.3", "10.128.0.0/16", false],
    );
  });

  it("installs no network in a cluster that others built", async () => {
    const cluster = clusterOf({ cp: {} }, { applied: undefined, hasBuiltinNetwork: false });
    assert.equal((await planFor("add_node", cluster)).cluster.builtin_network, false);
    assert.match(
      (await planFor("add_node", { ...cluster, vars: { pod_network: "builtin" } })).refusal,
      /the cluster has "none"/,
    );
  });
});

describe("add_node's plan for control planes", () => {
  const fresh = { bare: true, unlisted: true };
  const add = (nodes, options = {}, changes = {}) =>
    planFor("add_node", { ...clusterOf(nodes, changes), ...options });

  it("creates the cluster on the first, and joins the others in turn", async () => {
    const options = { running: undefined, vars: { kube_version: "1.34.3", control_plane_vip: VIP } };
    const { steps } = await add({ cp1: fresh, cp2: fresh, cp3: fresh }, options);
    assert.deepEqual(steps.slice(1), [
      "cp1: create the cluster",
      "cp2, cp3 (one at a time): join as control planes",
    ]);
  });

  it("refuses several behind the address of one", async () => {
    const atStart = await add(
      { cp1: fresh, cp2: fresh },
      { running: undefined, vars: { kube_version: "1.34.3" } },
    );
    assert.match(
      atStart.refusal,
      /needs an endpoint that they share. Set control_plane_vip or control_plane_endpoint\.$/,
    );
    const later = await add({ cp1: {}, cp2: fresh }, {}, { endpoint: "192.0.2.1:6443", applied: undefined });
    assert.match(later.refusal, /needs an endpoint that they share.*run reconfigure first/);
  });

  it("removes the member that a wiped control plane left, and the learner of a cut join", async () => {
    const unfinished = { kubeadm: { ...BARE, caHash: "A", unfinished: { operation: "join" } } };
    const { cluster, hosts } = await add({
      cp1: {},
      cp2: {},
      cp3: { bare: true },
      cp4: { bare: true, state: unfinished, member: { learner: true } },
    });
    assert.deepEqual(
      cluster.stale_members.map(({ name }) => name),
      ["cp3", "cp4"],
    );
    assert.deepEqual([hosts.cp3.abandons_join, hosts.cp4.abandons_join], [false, true]);
  });

  it("never removes a live member for a bare host of the same name", async () => {
    assert.match(
      (await add({ cp1: {}, cp2: {}, cp3: { bare: true, member: { healthy: true } } })).refusal,
      /etcd has a live member cp3/,
    );
  });

  it("adds a worker but no control plane while a member is dead", async () => {
    const nodes = { cp1: { dead: true }, cp2: {}, cp3: {}, cp4: fresh, w: fresh };
    assert.deepEqual((await add(nodes, { limit: ["w"] })).hosts.w.node.via, ["cp2", "cp3"]);
    assert.match((await add(nodes, { limit: ["cp4"] })).refusal, /cp4: cannot join.*cp1 is unhealthy/);
    assert.match((await add(nodes)).refusal, /cp1: timed out. To go ahead without it, add -l '!cp1'/);
  });
});
