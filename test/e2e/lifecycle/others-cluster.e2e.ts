// A cluster that someone built with kubeadm and their distribution's packages.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import {
  changedCounts,
  clusterAddress,
  DAEMONS,
  FILES,
  LabCluster,
  onAll,
} from "../../cluster/lab-cluster.ts";
import { labBundle, waitFor } from "../../lab/lab.ts";
import { stopAtFirstFailure } from "../../support/in-order.ts";

const [OLD, NEW] = ["1.33.4", "1.34.3"];
const API_SERVER = "/etc/kubernetes/manifests/kube-apiserver.yaml";

const network = (number) => `mkdir -p /etc/cni/net.d
  echo '{"cniVersion":"1.0.0","name":"theirs","plugins":[{"type":"bridge","bridge":"theirs0","isDefaultGateway":true,
    "ipam":{"type":"host-local","subnet":"10.32.${number}.0/24"}}]}' >/etc/cni/net.d/10-theirs.conflist`;

async function buildByOtherMeans(host, bundle) {
  const { files, images } = JSON.parse(readFileSync(join(bundle, "manifest.json"), "utf8"));
  const send = ({ path }, command) => host.run(command, { input: readFileSync(join(bundle, path)) });
  const file = (name) => files.find(({ component }) => component === name);
  const tagged = (name) => images.find((image) => image.name.includes(`/${name}:`)).name;
  for (const name of ["kubeadm", "kubelet", "kubectl", "runc"])
    await send(file(name), `cat >/usr/bin/${name} && chmod +x /usr/bin/${name}`);
  await send(file("containerd"), "tar -xzC /usr");
  await send(file("cni-plugins"), "mkdir -p /opt/cni/bin && tar -xzC /opt/cni/bin");
  await host.run(`set -e
    ${network(1)}
    mkdir -p /etc/containerd /usr/lib/systemd/system/kubelet.service.d
    cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${tagged("pause")}"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
cni.bin_dir = "/opt/cni/bin"
containerd.runtimes.runc = { runtime_type = "io.containerd.runc.v2", options = { SystemdCgroup = true } }
END
    cd /usr/lib/systemd/system
    printf '[Service]\\nType=notify\\nDelegate=yes\\nKillMode=process\\nExecStart=/usr/bin/containerd\\n' >containerd.service
    printf '[Service]\\nRestart=always\\nRestartSec=2\\nExecStart=/usr/bin/kubelet\\n[Install]\\nWantedBy=multi-user.target\\n' >kubelet.service
    cat >kubelet.service.d/10-kubeadm.conf <<'END'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
END
    echo KUBELET_EXTRA_ARGS=--node-ip=${clusterAddress(host)} >/etc/default/kubelet
    sysctl -q net.ipv4.ip_forward=1
    systemctl enable kubelet
    systemctl start containerd`);
  for (const image of images) await send(image, "ctr -n k8s.io images import -");
  const documents = [
    {
      kind: "InitConfiguration",
      localAPIEndpoint: { advertiseAddress: clusterAddress(host) },
      nodeRegistration: { taints: [], ignorePreflightErrors: ["SystemVerification"] },
    },
    {
      kind: "ClusterConfiguration",
      clusterName: "theirs",
      dns: { disabled: true },
      proxy: { disabled: true },
      kubernetesVersion: OLD,
      networking: { podSubnet: "10.32.0.0/16", serviceSubnet: "10.33.0.0/16" },
      apiServer: { extraArgs: [{ name: "event-ttl", value: "2h" }] },
      etcd: { local: { imageTag: tagged("etcd").split(":")[1] } },
    },
    {
      apiVersion: "kubelet.config.k8s.io/v1beta1",
      kind: "KubeletConfiguration",
      evictionHard: { "nodefs.available": "0%" },
      imageGCHighThresholdPercent: 100,
    },
  ].map((document) => JSON.stringify({ apiVersion: "kubeadm.k8s.io/v1beta4", ...document }));
  await host.run("cat >/root/init.yaml && kubeadm init --config /root/init.yaml", {
    input: documents.join("\n---\n"),
  });
}

describe("an adopted cluster", function () {
  this.timeout(15 * 60_000);
  stopAtFirstFailure();
  let cluster: LabCluster;
  let theirs, ours;
  const flags = () => theirs.run("pgrep -a kube-apiserver");

  before(async () => {
    cluster = await LabCluster.create("adopted", 2, OLD);
    [theirs, ours] = cluster.lab.hosts;
  });
  after(() => cluster?.destroy());

  it("gains a worker, and nothing on its own node changes or restarts", async () => {
    await buildByOtherMeans(theirs, await labBundle(OLD));
    const unset = [
      "kube_version",
      "coredns_corefile",
      "kubeadm_cluster_config",
      "kubelet_config",
      "kube_proxy_config",
    ];
    cluster.describe({
      controlPlanes: [theirs],
      workers: [ours],
      vars: Object.fromEntries(unset.map((name) => [name, undefined])),
    });
    await ours.run(network(2));
    const state = () => theirs.run(`${FILES}; ${DAEMONS}`);
    const before = await state();
    await cluster.run("add_node");
    assert.equal(await state(), before);
    await cluster.kubectl("wait", "--for=condition=Ready", "nodes", "--all", "--timeout=120s");
    const status = await cluster.status();
    assert.deepEqual(
      [status.healthy, status.cluster.name, ...status.nodes.map(({ drift }) => drift)],
      [true, "theirs", [], []],
    );
  });

  it("asks before reconfigure discards an edit, and keeps the flags that others stored", async () => {
    await theirs.run(`sed -i 's/^    - kube-apiserver$/&\\n    - --profiling=false/' ${API_SERVER}`);
    const vars = {
      kubeadm_cluster_config: { apiServer: { extraArgs: [{ name: "request-timeout", value: "90s" }] } },
    };
    await waitFor(
      "the edit to take effect",
      async () => (await flags().catch(String)).includes("--profiling") && (await cluster.status()).healthy,
    );
    await cluster.assertRefused(
      "reconfigure",
      { vars },
      /Discard what was set outside the inventory: --profiling/,
    );
    assert.match(await cluster.plan("backup"), /A restore on bare hosts would lack --profiling/);
    await cluster.run("reconfigure --yes", { vars });
    assert.match(await flags(), /^(?!.*--profiling)(?=.*--event-ttl=2h).*--request-timeout=90s/);
  });

  it("takes back a flag that the API server does not survive", async () => {
    const vars = {
      health_timeout: 90,
      kubeadm_cluster_config: { apiServer: { extraArgs: [{ name: "no-such-flag", value: "1" }] } },
    };
    const { status, output } = await cluster.attempt("reconfigure", { vars });
    assert.equal(status, 2, output);
    assert.match(output, /unknown flag: --no-such-flag[^]*kube-apiserver did not recover/);
    assert.doesNotMatch(await theirs.run(`cat ${API_SERVER}`), /no-such-flag/);
  });

  it("drops a setting that left the inventory", async () => {
    await cluster.run("reconfigure");
    assert.match(await flags(), /^(?!.*--request-timeout).*--event-ttl=2h/);
    assert.deepEqual(changedCounts(await cluster.run("reconfigure")), [0, 0]);
  });

  it("is upgraded, with its own containerd and kubelet flags left as they are", async () => {
    const runtime = () => theirs.run("pgrep -x containerd; sha256sum /etc/containerd/config.toml");
    const before = await runtime();
    await cluster.run("upgrade", { vars: { kube_version: NEW, kube_bundle: await labBundle(NEW) } });
    assert.deepEqual(
      (await cluster.status()).nodes.map(({ kubelet }) => kubelet),
      [NEW, NEW],
    );
    assert.equal(await runtime(), before);
    assert.match(await theirs.run("pgrep -a -x kubelet"), /--node-ip=10\.78\.0\.11/);
  });

  it("moves to a DNS name, and gives one kubelet a flag", async () => {
    await onAll([theirs, ours], `echo ${clusterAddress(theirs)} api.lab.test >>/etc/hosts`);
    await cluster.run("reconfigure", {
      vars: { control_plane_endpoint: "api.lab.test" },
      hostVars: { node2: { kubelet_extra_args: { v: 1 } } },
    });
    assert.match(
      await ours.run("grep server: /etc/kubernetes/kubelet.conf; pgrep -a -x kubelet"),
      /api\.lab\.test:6443\n.* --v=1$/,
    );
    assert.equal((await cluster.status()).cluster.endpoint, "api.lab.test:6443");
  });

  it("is reset without losing what Keelson did not install", async () => {
    await cluster.run("reset --yes");
    assert.equal(
      await theirs.run(
        "ls /usr/bin/kubelet /etc/cni/net.d/* /etc/containerd/config.toml; systemctl is-active containerd; pgrep -x 'etcd|kubelet'; true",
      ),
      "/etc/cni/net.d/10-theirs.conflist\n/etc/containerd/config.toml\n/usr/bin/kubelet\nactive",
    );
  });
});
