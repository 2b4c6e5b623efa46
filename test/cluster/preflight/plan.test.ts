import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { readBundle } from "../../../cluster/artifacts/bundle.ts";
import { planAddNode } from "../../../cluster/preflight/plan.ts";
import { describeProblems } from "../../../cluster/problems.ts";
import { readSettings } from "../../../cluster/rules/settings.ts";
import { loadRelease } from "../../../cluster/versions.ts";
import { bundleFolder, controlPlaneOf, hostState, workerOf } from "../fixtures.ts";

/** Plans for the control plane `cp` at 192.0.2.1 and the worker `w` at 192.0.2.2. */
async function plan({ vars = {}, wVars = {}, cp = {}, w = {}, bundle, nodes } = {}) {
  const given = { kube_version: "1.34.3", kube_bundle: bundle, ...vars };
  const read = readSettings(new Map(Object.entries({ cp: given, w: { ...given, ...wVars } })));
  const host = (name, state) => ({
    name,
    controlPlane: name === "cp",
    worker: name === "w",
    targeted: true,
    connectedAs: name,
    settings: read.nodes.get(name),
    state,
  });
  const verdict = planAddNode({
    hosts: [
      host("cp", hostState(1, { ...(nodes && { kubeadm: controlPlaneOf("A") }), ...cp })),
      host("w", hostState(2, w)),
    ],
    settings: read.cluster,
    release: read.cluster && (await loadRelease(read.cluster.kube_version)),
    source: bundle ? { bundle: await readBundle(bundle) } : { cache: "/cache", mirror: vars.download_mirror },
    running: nodes && {
      coordinator: "cp",
      endpoint: "192.0.2.1:6443",
      hasBuiltinNetwork: true,
      hasToken: () => false,
      nodes: [node("cp", 1), ...nodes],
      configuration: { kubernetesVersion: "v1.34.3", networking: { podSubnet: "10.244.0.0/16" } },
    },
    problems: read.problems,
    warnings: [],
  });
  return { ...verdict.plan, refusal: describeProblems(verdict.problems).join("\n") };
}

const node = (name, number, { ready = "True", machineID = `machine-${number}` } = {}) => ({
  metadata: { name },
  status: {
    addresses: [{ type: "InternalIP", address: `192.0.2.${number}` }],
    conditions: [{ type: "Ready", status: ready }],
    nodeInfo: { machineID },
  },
});
const on = (address, network, device = "eth0") => ({ device, address, network, mtu: 1500 });
const without = (list, text) =>
  bundleFolder((m) => (m[list] = m[list].filter(({ path }) => !path.includes(text))));

const REFUSALS = [
  [{ vars: { kube_version: 1.3 } }, /read as the number 1.3: write a whole version in quotes/],
  [{ vars: { kube_version: "1.34" } }, /must name a patch release/],
  [{ vars: { kube_version: undefined } }, /needs 'kube_version'/],
  [{ vars: { kube_version: "1.34.99" } }, /no checksum for kubeadm 1.34.99; its newest 1.34 is 1.34.\d+/],
  [{ wVars: { kube_version: "1.34.2" } }, /^w: kube_version differs from cp's/],
  [{ vars: { pod_subnet: "10.96.0.0/16" } }, /overlaps service_subnet/],
  [{ vars: { pod_subnet: "10.244.0.1/16" } }, /does not start its range/],
  [{ vars: { pod_subnet: "fd00::/56" } }, /one IPv4 range/],
  [{ vars: { pod_subnet: "10.244.0.0/24" } }, /for 1 of the 2 nodes/],
  [
    { vars: { pod_subnet: "192.0.0.0/16" } },
    /^cp, w: pod_subnet .* overlaps the network 192.0.2.0\/24 on eth0/,
  ],
  [{ vars: { control_plane_vip: "192.0.2.100" } }, /control_plane_vip .* is not supported/],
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
  [{ w: { runsForeignContainerd: true } }, /did not install/],
  [{ w: { foreignCniConfigs: ["10-calico.conflist"] } }, /another pod network's 10-calico.conflist/],
  [{ w: { clockOffsetSeconds: -3600 } }, /60 minutes from the control plane's/],
  [{ w: { arch: undefined, machine: "riscv64" } }, /is riscv64/],
  [{ cp: { processors: 1, listeningPorts: [6443] } }, /has 1 processor.*\n.*listens on port 6443/],
  [{ bundle: without("images", "pause") }, /lacks the image registry.k8s.io\/pause:3.10.1 for amd64/],
  [{ bundle: without("images", "etcd") }, /^cp: .* lacks the image registry.k8s.io\/etcd for amd64/],
  [{ bundle: without("files", "runc") }, /lacks runc for amd64/],
  [{ bundle: bundleFolder((m) => (m.files[0].path = "gone")) }, /lacks the file .*gone/],
  [{ bundle: bundleFolder(), w: { arch: "arm64" } }, /^w: .* lacks kubeadm for arm64/],
  [{ bundle: bundleFolder(), w: { missingCommands: ["nft"] } }, /lacks nft/],
  [{ bundle: bundleFolder(), vars: { kube_version: "1.34.2" } }, /holds Kubernetes 1.34.3/],
  [{ nodes: [], vars: { kube_version: "1.34.4" } }, /but the running cluster has 1.34.3/],
  [{ nodes: [], vars: { pod_network: "none" } }, /but the running cluster has builtin/],
  [{ nodes: [node("w", 7)] }, /already has a Node w, at 192.0.2.7/],
  [{ nodes: [node("old", 2)] }, /its address 192.0.2.2 is the Node old's/],
  [{ nodes: [node("twin", 7, { machineID: "machine-2" })] }, /same machine-id as the Node twin/],
  [{ nodes: [node("old", 2)], w: { kubeadm: workerOf("A") } }, /is already the Node old/],
  [
    { cp: { kubeadm: { ...controlPlaneOf("A"), unfinished: { operation: "init", identity: "x" } } } },
    /began as x/,
  ],
];

describe("planAddNode", () => {
  for (const [situation, expected] of REFUSALS) {
    it(`refuses with ${(expected as RegExp).source}`, async () => {
      const { refusal, nodes } = await plan(situation);
      assert.match(refusal, expected);
      assert.equal(nodes, undefined);
    });
  }

  it("downloads each file once for each architecture, from a mirror if there is one", async () => {
    assert.equal((await plan()).files.length, 6);
    const { files, nodes } = await plan({
      w: { arch: "arm64" },
      vars: { download_mirror: "http://mirror.test/" },
    });
    assert.equal(files.length, 12);
    assert.equal(
      nodes.w.install.files.kubelet.url,
      "http://mirror.test/dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubelet",
    );
  });

  it("sends a worker none of the control plane's images", async () => {
    const { nodes } = await plan({ bundle: bundleFolder() });
    assert.deepEqual([nodes.cp.install.images.length, nodes.w.install.images.length], [7, 3]);
  });

  it("accepts cgroup v1 where kubelet does, and tells kubeadm so", async () => {
    const w = { hasCgroupV2: false };
    assert.equal((await plan({ w })).refusal, "");
    const { nodes } = await plan({
      w,
      vars: { kube_version: "v1.35.0", kubelet_config: { failCgroupV1: false } },
    });
    assert.deepEqual(nodes.w.install.kubeadm_documents[0].nodeRegistration.ignorePreflightErrors, [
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
    const { nodes } = await plan({ nodes: [node("w", 2, { ready: "Unknown", machineID: "before" })] });
    assert.equal(nodes.w.action, "join");
  });

  it("plans no installation for members, and keeps their registered address", async () => {
    const addresses = [on("203.0.113.2", "203.0.113.0/24"), on("192.0.2.2", "192.0.2.0/24", "eth1")];
    const { nodes, files } = await plan({ nodes: [node("w", 2)], w: { kubeadm: workerOf("A"), addresses } });
    assert.deepEqual([files, nodes.w.install, nodes.w.address], [[], undefined, "192.0.2.2"]);
  });
});
