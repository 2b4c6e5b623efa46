// One cluster on real kubeadm. The tests run in order, each from where the last left it.
import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import { DEFAULT_VERSION } from "../lab/kubernetes.ts";
import { SUDO_USER, waitFor } from "../lab/lab.ts";
import { stopAtFirstFailure } from "../support/in-order.ts";
import { budget, changedCounts, clusterAddress, DAEMONS, FILES, LabCluster, onAll } from "./lab-cluster.ts";

describe("a small cluster", function () {
  this.timeout(300_000);
  stopAtFirstFailure();
  let cluster: LabCluster;
  let lab, control, worker, late;
  const pristine = new Map();

  /** What a reset has to put back as it was. */
  const TRACES = `find /etc/kubernetes /etc/containerd /etc/cni /etc/systemd/system /etc/sysctl.d /usr/local /opt \
      /var/lib/kubelet /var/lib/etcd /var/lib/containerd /var/lib/cni /var/lib/keelson /var/log/pods ! -type d 2>/dev/null | sort
    ls /sys/class/net; ip route; ${DAEMONS}; grep -cE 'kubelet/|containerd/' /proc/mounts; true`;

  before(async () => {
    cluster = await LabCluster.create("small", 3, DEFAULT_VERSION);
    ({ lab } = cluster);
    [control, worker, late] = lab.hosts;
    for (const host of lab.hosts) pristine.set(host, await host.run(TRACES));
    cluster.describe({
      controlPlanes: [control],
      workers: [worker],
      hostVars: {
        node2: { ansible_user: SUDO_USER, node_labels: { tier: "web", spot: "no" } },
        node3: { node_taints: ["dedicated=batch:PreferNoSchedule"] },
      },
    });
  });
  after(() => cluster?.destroy());

  describe("add_node", () => {
    it("reports every host's problems at once, and changes nothing", async () => {
      const machineId = await late.run("cat /etc/machine-id");
      await late.run("cat >/etc/machine-id", { input: await worker.run("cat /etc/machine-id") });
      const ownConfig = join(lab.folder, "own-kubeconfig");
      writeFileSync(ownConfig, "clusters: []\n");

      await cluster.assertRefused(
        "add_node",
        {
          workers: [worker, late, { name: "again", address: control.address }],
          vars: {
            service_subnet: "10.78.0.0/16",
            kubeconfig_path: ownConfig,
            pod_subent: "10.1.0.0/16",
            control_plane_vip: "10.78.0.1",
          },
          hostVars: { node2: { node_taints: ["oops"] }, node3: { node_address: late.address } },
        },
        /node2, node3: these share the machine-id/,
        /node1, again: these are one machine/,
        /node2: node_taints has 'oops'/,
        /pod_subent is not a setting: rename it to pod_subnet/,
        /service_subnet 10.78.0.0\/16 overlaps the network 10.78.0.0\/24 on eth1/,
        /node3: the built-in network needs all nodes on one subnet/,
        /Another machine answers at control_plane_vip 10.78.0.1/,
        /own-kubeconfig exists and is not this cluster's/,
      );
      await late.run("cat >/etc/machine-id", { input: machineId });
    });

    it("refuses an inventory without its groups", async () => {
      const { status, output } = await lab.keelson([
        "run",
        "-i",
        lab.writeInventory({ file: "flat.yml" }),
        "add_node",
      ]);
      assert.equal(status, 2);
      assert.match(output, /None of these hosts is in the group control_plane or workers/);
      const none = await lab.keelson(["run", "backup"]);
      assert.deepEqual([none.status, /The inventory has no hosts/.test(none.output)], [2, true]);
    });

    it("creates no cluster while a control plane cannot be inspected", async () => {
      const changes = { controlPlanes: [control, late], hostVars: { node3: { ansible_port: 2 } } };
      await cluster.assertRefused("add_node -l node1", changes, /node3: may hold the cluster/);
    });

    it("shows the plan for bare hosts in check mode", async () => {
      assert.match(await cluster.plan("add_node"), /node1: create the cluster\n.*node2: join as workers/);
      assert.equal(existsSync(lab.kubeconfig), false);
    });

    it("shows no registry password, however verbose", async () => {
      const registry = {
        configs: { "registry.test": { auth: { username: "me", password: "open-sesame" } } },
      };
      const vars = { containerd_config: { plugins: { "io.containerd.grpc.v1.cri": { registry } } } };
      for (const flags of ["-vvv", "--output json"]) {
        assert.doesNotMatch(await cluster.plan(`add_node ${flags}`, { vars }), /open-sesame/);
      }
    });

    it("builds the cluster although the first run and its kubeadm were killed mid-init", async () => {
      await control.run(`kill -KILL ${await cluster.killWhen(control, "/var/lib/etcd/member", "add_node")}`);
      const ca = await control.run("cat /etc/kubernetes/pki/ca.crt");

      const output = await cluster.run("add_node -vvv");
      assert.deepEqual(await cluster.readyNodes(), ["node1", "node2"]);
      assert.doesNotMatch(output, /Importing|changed: .*item=kubelet\)/, "nothing is sent twice");
      assert.equal(await control.run("cat /etc/kubernetes/pki/ca.crt"), ca);
      assert.doesNotMatch(output, /\b[a-z0-9]{6}\.[a-z0-9]{16}\b|PRIVATE KEY|client-key-data/);
      assert.equal(statSync(lab.kubeconfig).mode & 0o777, 0o600);
    });

    it("puts the Nodes, the API and etcd on the cluster's interface", async () => {
      for (const host of [control, worker]) {
        const { addresses } = (await cluster.get("node", host.name)).status;
        assert.equal(addresses.find(({ type }) => type === "InternalIP").address, clusterAddress(host));
      }
      assert.match(readFileSync(lab.kubeconfig, "utf8"), /server: https:\/\/10\.78\.0\.11:6443/);
      assert.match(await control.run("ss -ltn"), /10\.78\.0\.11:2380/);
    });

    it("lets pods on different hosts reach each other, by address and by Service name", async () => {
      await Promise.all([cluster.startPod(control), cluster.startPod(worker)]);
      await cluster.reaches(worker, () => cluster.podAddress(control));
      await cluster.kubectl("expose", "pod", worker.name, "--name=web", "--port=80");
      await cluster.reaches(control, () => "web.default.svc.cluster.local");
      assert.equal(
        await cluster.kubectl("exec", worker.name, "--", "cat", "/sys/class/net/eth0/mtu"),
        "1400",
      );
    });

    it("masquerades what leaves the cluster", async () => {
      // The hub has no route to the pods, so only a masqueraded ping is answered.
      await cluster.kubectl("exec", worker.name, "--", "ping", "-c1", "-w10", lab.hub.address);
    });

    it("changes nothing the second time, even if a member's settings have drifted", async () => {
      assert.deepEqual(changedCounts((await cluster.untouched("add_node")).output), [0, 0]);
      const vars = { containerd_config: { debug: { level: "debug" } }, kubelet_config: { maxPods: 50 } };
      const { output } = await cluster.untouched("add_node", { vars });
      assert.deepEqual(changedCounts(output), [0, 0]);
      assert.match(output, /maxPods.* differs from the inventory's. Run reconfigure/);
    });

    it("refuses another version, and a host of another cluster", async () => {
      await late.run("mkdir -p /etc/kubernetes/pki && touch /etc/kubernetes/kubelet.conf");
      const otherCa = await control.run("cat /etc/kubernetes/pki/etcd/ca.crt");
      await late.run("cat >/etc/kubernetes/pki/ca.crt", { input: otherCa });
      cluster.describe({ workers: [worker, late] });
      await cluster.assertRefused(
        "add_node -l node3",
        { vars: { kube_version: "1.35.0" } },
        /node3: belongs to another cluster/,
        new RegExp(`kube_version is "1.35.0", but the cluster has "${DEFAULT_VERSION}"`),
      );
      await cluster.assertRefused("reset --yes", {}, /node3: belongs to another cluster/);
      await late.run("rm -r /etc/kubernetes");
    });

    it("adds a worker under a limit, past a run killed mid-join, and disturbs nothing elsewhere", async () => {
      const elsewhere = () => onAll([control, worker], `${FILES}; ${DAEMONS}; dpkg -l`);
      const before = await elsewhere();
      const pid = await cluster.killWhen(late, "/etc/kubernetes/pki/ca.crt", "add_node -l node3");
      let resumed: Promise<string> | undefined;
      const onOutput = (output) => {
        if (output.includes("Waiting for an earlier run's job")) resumed ??= late.run(`kill -CONT ${pid}`);
      };
      const { status, output } = await cluster.attempt("add_node -l node3", {}, { onOutput });
      await resumed;
      assert.equal(status, 0, output);
      assert.match(output, /1 already in the cluster/);

      assert.deepEqual(await cluster.readyNodes(), ["node1", "node2", "node3"]);
      assert.deepEqual(await elsewhere(), before);
      await cluster.startPod(late);
      await cluster.reaches(worker, () => cluster.podAddress(late));
    });

    it("leaves no join token behind", async () => {
      const { items } = await cluster.get("secrets", "-n", "kube-system");
      const expiries = items.map(({ data }) => Date.parse(atob(data.expiration)));
      assert.deepEqual(
        expiries.filter((expiry) => expiry > Date.now()),
        [],
      );
      assert.equal(await late.run("find /run/keelson -name config.yaml -o -name job"), "");
    });

    it("keeps labels and taints in step with the inventory, and leaves others' alone", async () => {
      const hasTaint = async () =>
        (await cluster.get("node", "node3")).spec.taints?.some(({ key }) => key === "dedicated");
      assert.equal((await cluster.get("node", "node2")).metadata.labels.spot, "no");
      assert.ok(await hasTaint());
      await cluster.kubectl("label", "node", "node2", "theirs=kept");

      cluster.describe({
        hostVars: { node2: { ansible_user: SUDO_USER, node_labels: { tier: "db" } }, node3: {} },
      });
      assert.deepEqual(changedCounts(await cluster.run("add_node")), [0, 1, 1]);
      const { labels } = (await cluster.get("node", "node2")).metadata;
      assert.deepEqual([labels.tier, labels.spot, labels.theirs], ["db", undefined, "kept"]);
      assert.ok(!(await hasTaint()));
    });

    it("lets a control plane run workloads once it is also a worker", async () => {
      const taints = async () => (await cluster.get("node", control.name)).spec.taints?.map(({ key }) => key);
      assert.deepEqual(await taints(), ["node-role.kubernetes.io/control-plane"]);
      cluster.describe({ workers: [control, worker, late] });
      await cluster.run("add_node -l node1");
      assert.equal(await taints(), undefined);
    });

    it("brings the routes back after a reboot, even without the API", async () => {
      const routes = () => late.run("ip route show proto 75");
      const before = await routes();
      assert.equal(before.split("\n").length, 2);

      await control.run(`nft 'add table ip cut; add chain ip cut in { type filter hook input priority 0; };
        add rule ip cut in ip saddr ${clusterAddress(late)} tcp dport 6443 reject with tcp reset'`);
      await late.reboot();
      await waitFor("the routes", async () => (await routes()) === before);
      await control.run("nft delete table ip cut");
      await cluster.reaches(worker, () => cluster.podAddress(late));
    });
  });

  describe("status", () => {
    it("shows a healthy cluster that is as the inventory says", async () => {
      const { status, stdout } = await cluster.statusTable();
      assert.equal(status, 0, stdout);
      assert.match(stdout, /^node1 +control-plane +Ready +1\.34\.3 +1\.34\.3 +leader +36\dd$/m);
      assert.doesNotMatch(stdout, /Differs/);
    });

    it("names the fields that differ from the inventory", async () => {
      const { nodes } = await cluster.status({
        hostVars: { node3: { node_kubelet_config: { maxPods: 20 } } },
      });
      assert.match(nodes[2].drift.join(), /config\.yaml \(maxPods\)/);
    });
  });

  describe("reconfigure", () => {
    it("refuses a field that Kubernetes does not have", () =>
      cluster.assertRefused(
        "reconfigure",
        { vars: { kubelet_config: { maxpods: 20 } } },
        /has no setting maxpods/,
      ));
  });

  describe("delete_node", () => {
    it("needs a limit, an answer, and consent for pods that would be lost", async () => {
      await cluster.assertRefused("delete_node --yes", {}, /needs a limit/);
      await cluster.assertRefused(
        "delete_node -l node3 --yes",
        {},
        /no controller would replace: default\/node3/,
      );
      await cluster.assertRefused(
        "delete_node -l node3 -e drain_delete_unmanaged_pods=true",
        {},
        /node3: drain, erase.*, delete the Node/,
        /add --yes/,
      );
    });

    it("refuses the last control plane, and reset refuses a live member", async () => {
      await cluster.assertRefused(
        "delete_node -l node1 --yes",
        {},
        /no reachable control plane would be left/,
      );
      await cluster.assertRefused(
        "reset -l node3 --yes",
        {},
        /node3: is a member of a cluster that stays up. Run delete_node/,
      );
    });

    it("names a disruption budget that blocks it, gives up, and uncordons", async () => {
      await cluster.apply(budget("precious", { run: "node3" }, 1));
      const { status, output } = await cluster.attempt(
        "delete_node -l node3 --yes -e drain_delete_unmanaged_pods=true -e drain_timeout=3",
      );
      assert.equal(status, 2, output);
      assert.match(output, /the disruption budget default\/precious allowed no eviction/);
      assert.equal((await cluster.get("node", "node3")).spec.unschedulable, undefined);
      assert.equal((await cluster.get("pod", "node3")).metadata.deletionTimestamp, undefined);
    });

    it("passes the budget when told to, and leaves the host as it was before add_node", async () => {
      await cluster.run(
        "delete_node -l node3 --yes -e drain_delete_unmanaged_pods=true -e drain_ignore_budgets=true",
      );
      assert.deepEqual(await cluster.readyNodes(), ["node1", "node2"]);
      assert.equal(await late.run(TRACES), pristine.get(late));
      assert.equal(
        await late
          .run("nft list tables; iptables-save | grep -E 'KUBE|CNI'; true")
          .then((text) => /kube|keelson|cni/i.test(text)),
        false,
      );
      await waitFor(
        "the route to go",
        async () => !(await worker.run("ip route show proto 75")).includes(clusterAddress(late)),
      );
      assert.deepEqual(changedCounts(await cluster.run("delete_node -l node3")), [0]);
    });
  });

  describe("reset", () => {
    const VOLUME = "/var/lib/kubelet/pods/1234/volumes/kubernetes.io~csi/my volume/mount";
    const foreignRules = () => worker.run("iptables -S INPUT | grep -v KUBE; nft list table inet theirs");
    let rules;

    it("destroys the cluster, but only when told to", async () => {
      await worker.run(`mkdir -p /srv/volume '${VOLUME}' && echo precious >/srv/volume/data && mount --bind /srv/volume '${VOLUME}'
        mkdir -p /var/lib/etcd/member/of-other-software
        iptables -A INPUT -p tcp --dport 22 -m comment --comment 'not KUBE-FIREWALL' -j ACCEPT
        iptables -A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT
        iptables -P INPUT DROP
        nft 'add table inet theirs; add chain inet theirs in { type filter hook input priority 0; }; add rule inet theirs in tcp dport 9 drop'`);
      rules = await foreignRules();
      await cluster.assertRefused("reset", {}, /Destroy the cluster/, /add --yes/);
      await cluster.run("reset --yes");
      for (const host of lab.hosts) assert.equal(await host.run(TRACES), pristine.get(host));
      assert.equal(existsSync(lab.kubeconfig), false);
      assert.deepEqual(changedCounts(await cluster.run("reset")), [0, 0, 0]);
    });

    it("keeps the data of a volume that was still mounted below kubelet's folder", async () => {
      assert.equal(await worker.run("cat /srv/volume/data"), "precious");
    });

    it("keeps an etcd that is not kubeadm's", async () => {
      assert.equal(await worker.run("ls /var/lib/etcd/member"), "of-other-software");
    });

    it("keeps a DROP policy, its SSH rule and others' rules, and none of Kubernetes's", async () => {
      assert.equal(await foreignRules(), rules);
      assert.match(
        await worker.run("iptables -S INPUT"),
        /^-P INPUT DROP\n-A INPUT .*--dport 22 .*\n.*ESTABLISHED -j ACCEPT$/,
      );
      assert.doesNotMatch(await worker.run("nft list ruleset 2>/dev/null"), /chain KUBE|kube-proxy|keelson/);
    });

    it("lets the hosts form a cluster with another pod range, without a reboot", async () => {
      await worker.run("iptables -P INPUT ACCEPT");
      await cluster.run("add_node", { workers: [control, worker], vars: { pod_subnet: "10.200.0.0/16" } });
      await Promise.all([cluster.startPod(control), cluster.startPod(worker)]);
      assert.match(await cluster.podAddress(worker), /^10\.200\./);
      await cluster.reaches(worker, () => cluster.podAddress(control));
    });
  });
});
