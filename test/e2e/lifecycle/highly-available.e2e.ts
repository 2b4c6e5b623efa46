// One cluster's whole life on real kubeadm. The tests run in order, each from where the last left it.
import assert from "node:assert/strict";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import {
  budget,
  changedCounts,
  clusterAddress,
  DAEMONS,
  LabCluster,
  onAll,
  VIP,
  webPod,
} from "../../cluster/lab-cluster.ts";
import { clusterSettings } from "../../lab/cluster-settings.ts";
import { labBundle, waitFor } from "../../lab/lab.ts";
import { stopAtFirstFailure } from "../../support/in-order.ts";

const [OLD, NEW] = ["1.33.4", "1.34.3"];
const NODE_PORT = 20080;
const SECRET = "a-plain-secret";
const ENCRYPTION = "/etc/kubernetes/encryption/config.yaml";

describe("a highly available cluster", function () {
  this.timeout(30 * 60_000);
  stopAtFirstFailure();
  let cluster: LabCluster;
  let lab, node1, node2, node3, node4, node5, controlPlanes, newBundle;

  const etcdMembers = async () =>
    (await cluster.status()).etcd.map(({ name, healthy }) => `${name} ${healthy}`).sort();
  const ALL_MEMBERS = ["node1 true", "node2 true", "node3 true"];
  const ALL_NODES = ["node1", "node2", "node3", "node4", "node5"];
  const apiAnswers = async () =>
    (await lab.kubectl(["get", "--request-timeout=3s", "--raw", "/readyz"])).status === 0;
  const maxPods = async (name) => (await cluster.get("node", name)).status.capacity.pods;
  const cordoned = async () =>
    (await cluster.get("nodes")).items
      .filter(({ spec }) => spec.unschedulable)
      .map(({ metadata }) => metadata.name);
  const backups = () => join(lab.folder, "backups");
  const backupFile = () => join(backups(), readdirSync(backups())[0]);
  const assertNoChange = async (command) =>
    assert.deepEqual(new Set(changedCounts(await cluster.run(command))), new Set([0]));

  async function vipHolders() {
    const running = controlPlanes.filter((host) => host.isRunning);
    const addresses = await onAll(running, "ip -o address");
    return running.filter((_, index) => addresses[index].includes(`${VIP}/`));
  }

  async function writeEncryptionKeys() {
    const key = Buffer.alloc(32, 7).toString("base64");
    const providers = [{ secretbox: { keys: [{ name: "one", secret: key }] } }, { identity: {} }];
    const encryption = {
      apiVersion: "apiserver.config.k8s.io/v1",
      kind: "EncryptionConfiguration",
      resources: [{ resources: ["secrets"], providers }],
    };
    await node1.run(`mkdir -p /etc/kubernetes/encryption && cat >${ENCRYPTION}`, {
      input: JSON.stringify(encryption),
    });
  }

  function writeRole(name, tasks) {
    mkdirSync(join(lab.folder, "roles", name, "tasks"), { recursive: true });
    writeFileSync(join(lab.folder, "roles", name, "tasks/main.yml"), JSON.stringify(tasks));
    return name;
  }
  const noting = (name) => writeRole(name, [{ shell: `echo ${name} {{ ansible_hostname }} >>/root/hooks` }]);

  before(async () => {
    [cluster, newBundle] = await Promise.all([
      LabCluster.create("lifecycle", 5, OLD),
      labBundle(NEW, { containerd: 2 }),
    ]);
    ({ lab } = cluster);
    [node1, node2, node3, node4, node5] = lab.hosts;
    controlPlanes = [node1, node2, node3];
  });
  after(() => cluster?.destroy());

  describe("growing", () => {
    it("begins with one control plane and a worker, and runs the user's roles around add_node", async () => {
      const node_hooks = { before_add_node: [noting("before")], after_add_node: [noting("after")] };
      cluster.describe({ controlPlanes: [node1], workers: [node4] });
      await cluster.run("add_node", { vars: { node_hooks } });
      assert.deepEqual(await cluster.readyNodes(), ["node1", "node4"]);
      assert.equal(await node4.run("cat /root/hooks"), "before node4\nafter node4");
    });

    it("takes no more control planes until they have an endpoint to share", async () => {
      await cluster.assertRefused("add_node", { controlPlanes }, /needs an endpoint that they share/);
    });

    it("moves to a virtual IP and applies other settings, only where they differ", async () => {
      await writeEncryptionKeys();
      const apiServer = {
        extraArgs: [
          { name: "service-node-port-range", value: "20000-32767" },
          // Otherwise each restart waits half a minute for the watches.
          { name: "shutdown-watch-termination-grace-period", value: "1s" },
          { name: "encryption-provider-config", value: ENCRYPTION },
        ],
        extraVolumes: [
          {
            name: "keys",
            hostPath: "/etc/kubernetes/encryption",
            mountPath: "/etc/kubernetes/encryption",
            readOnly: true,
          },
        ],
      };
      const { kubeadm_cluster_config } = cluster.description().vars;
      cluster.describe({
        vars: { control_plane_vip: VIP, kubeadm_cluster_config: { ...kubeadm_cluster_config, apiServer } },
        hostVars: { node4: { node_kubelet_config: { maxPods: 42, imageMinimumGCAge: "5m" } } },
      });
      const plan = await cluster.plan("reconfigure");
      assert.match(
        plan,
        /1\. node1: .*kube-apiserver\.yaml \(.*--service-node-port-range.*the API's certificate \(10\.78\.0\.5\)/,
      );
      assert.match(plan, /node4: .*config\.yaml \(.*maxPods.*kubelet's endpoint/);

      const spared = () => node1.run("pgrep -x 'etcd|containerd'");
      const before = await spared();
      await cluster.run("reconfigure");
      assert.equal(await spared(), before);
      assert.deepEqual(await vipHolders(), [node1]);
      for (const text of [
        readFileSync(lab.kubeconfig, "utf8"),
        await node4.run("cat /etc/kubernetes/kubelet.conf"),
      ]) {
        assert.match(text, /server: https:\/\/10\.78\.0\.5:6443/);
      }
      assert.deepEqual([await maxPods("node1"), await maxPods("node4")], ["110", "42"]);
      await assertNoChange("reconfigure");
    });

    it("takes back a configuration that kubelet does not survive", async () => {
      const hostVars = { node4: { node_kubelet_config: { maxPods: 42, imageGCLowThresholdPercent: 200 } } };
      const { status, output } = await cluster.attempt("reconfigure -l node4", { hostVars });
      assert.equal(status, 2, output);
      assert.match(output, /kubelet did not recover with the new configuration/);
      assert.doesNotMatch(await node4.run("cat /var/lib/kubelet/config.yaml"), /200/);
      await cluster.run("reconfigure -l node4");
      assert.ok((await cluster.status()).healthy);
    });

    it("joins two control planes in turn, clearing the learner of a join that was cut", async () => {
      // No token or uploaded certificate of the cluster's first day is left.
      await cluster.kubectl("delete", "secrets", "--all", "-n", "kube-system");
      cluster.describe({ controlPlanes });
      const pid = await cluster.killWhen(node2, "/etc/kubernetes/manifests/etcd.yaml", "add_node");
      await node2.run(`kill -KILL ${pid}`);
      assert.deepEqual(
        (await cluster.status()).etcd.map(({ learner }) => learner).sort((a, b) => a - b),
        [false, true],
      );

      assert.match(await cluster.run("add_node"), /remove the stale etcd member/);
      assert.deepEqual(await etcdMembers(), ALL_MEMBERS);
      assert.deepEqual((await cluster.get("secrets", "-n", "kube-system")).items, []);
      assert.match(await node3.run("ss -ltn"), new RegExp(`${clusterAddress(node3)}:2380`));
      await assertNoChange("add_node");
    });
  });

  describe("losing nodes", () => {
    it("moves the virtual IP away from an API server that hangs, on a host that is up", async () => {
      const signal = (hosts, name) => onAll(hosts, `pkill -${name} -x kube-apiserver`);
      const holds = (hosts) => async () =>
        (await vipHolders()).map((host) => hosts.includes(host)).join() === "true";
      await signal([node1], "STOP");
      await waitFor("the address to move", holds([node2, node3]));
      await waitFor("the API", apiAnswers);
      await signal([node1], "CONT");
      await signal([node2, node3], "STOP");
      await waitFor("the address to return", holds([node1]));
      await signal([node2, node3], "CONT");
      await waitFor("the cluster", async () => (await cluster.status()).healthy);
    });

    it("answers at the virtual IP after its holder is stopped", async () => {
      assert.deepEqual(await vipHolders(), [node1]);
      await node1.stop();
      await waitFor("the API", apiAnswers);
      assert.equal((await vipHolders()).length, 1);
    });

    it("spares no other control plane meanwhile", async () => {
      await cluster.assertRefused(
        "delete_node -l node2 --yes",
        {},
        /etcd would have no quorum without node2: node1 is unhealthy/,
      );
      await cluster.assertRefused(
        "maintain -l node2 -e maintain_reboot=true",
        {},
        /no quorum while node2 is down/,
      );
    });

    it("adds a worker while the control plane listed first is dead, and deletes that", async () => {
      cluster.describe({ workers: [node4, node5] });
      await cluster.run("add_node -l node5");
      await cluster.assertRefused("delete_node -l node1 --yes", {}, /add -e allow_unreachable=true/);
      assert.match(
        await cluster.run("delete_node -l node1 --yes -e allow_unreachable=true"),
        /node1: is unreachable, and is not cleaned/,
      );
      assert.deepEqual(await etcdMembers(), ["node2 true", "node3 true"]);
      assert.deepEqual(await cluster.readyNodes(), ALL_NODES.slice(1));
    });

    it("takes the deleted control plane back once it is wiped", async () => {
      await cluster.wipe(node1);
      await cluster.run("add_node");
      assert.deepEqual(await etcdMembers(), ALL_MEMBERS);
    });

    it("replaces the stale member of a control plane that was wiped without being deleted", async () => {
      await cluster.wipe(node3);
      await waitFor("the API", apiAnswers);
      assert.match(await cluster.run("add_node -l node3"), /remove the stale etcd member node3/);
      assert.deepEqual(await etcdMembers(), ALL_MEMBERS);
    });

    it("deletes a dead worker that had pods, and resets it when it returns", async () => {
      await cluster.startPod(node5, { terminationGracePeriodSeconds: 30 });
      await node5.stop();
      const output = await cluster.run("delete_node -l node5 --yes -e allow_unreachable=true");
      assert.match(output, /node5: is unreachable, and is not cleaned/);
      assert.deepEqual(await cluster.readyNodes(), ALL_NODES.slice(0, 4));

      await node5.start();
      await cluster.run(
        "delete_node -l node5 --yes -e keep_software=true -e drain_delete_unmanaged_pods=true",
      );
      assert.doesNotMatch(await cluster.run("add_node -l node5"), /Importing/);
      assert.deepEqual(await cluster.readyNodes(), ALL_NODES);
    });
  });

  describe("upgrading", () => {
    function upgraded(kube_bundle = newBundle) {
      const { containerd_config } = clusterSettings(newBundle, NEW);
      return { vars: { kube_version: NEW, kube_bundle, containerd_config } };
    }

    it("refuses two minors up and one down, with the legal next step", async () => {
      const next = "The next step is a later patch of 1.33, or 1.34";
      await cluster.assertRefused(
        "upgrade -e kube_version=1.35.0",
        {},
        new RegExp(`more than one minor above ${OLD}. ${next}`),
      );
      await cluster.assertRefused(
        "upgrade -e kube_version=1.32.3",
        {},
        new RegExp(`downgrade from ${OLD}. ${next}`),
      );
    });

    it("refuses a bundle that lacks the new pause image, and an edit that kubeadm would discard", async () => {
      const partial = join(lab.folder, "partial-bundle");
      const manifest = JSON.parse(readFileSync(join(newBundle, "manifest.json"), "utf8"));
      mkdirSync(partial);
      symlinkSync(join(newBundle, manifest.files[0].arch), join(partial, manifest.files[0].arch));
      const images = manifest.images.filter(({ name }) => !name.includes("/pause:"));
      writeFileSync(join(partial, "manifest.json"), JSON.stringify({ ...manifest, images }));
      await node5.run(
        "cp /var/lib/kubelet/config.yaml /root && echo 'podPidsLimit: 999' >>/var/lib/kubelet/config.yaml",
      );
      await cluster.assertRefused(
        "upgrade",
        upgraded(partial),
        /lacks the image registry.k8s.io\/pause:3.10.1/,
        /node5: kubeadm would discard podPidsLimit/,
      );
      await node5.run("mv /root/config.yaml /var/lib/kubelet");
    });

    it("goes from 1.33 to 1.34, and to containerd 2, past four kills, while a workload with a budget keeps answering", async () => {
      const labels = { app: "web" };
      const template = {
        metadata: { labels },
        spec: webPod({ readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 30 } }),
      };
      await cluster.apply(
        {
          apiVersion: "apps/v1",
          kind: "Deployment",
          metadata: { name: "web" },
          spec: { replicas: 2, selector: { matchLabels: labels }, template },
        },
        {
          apiVersion: "v1",
          kind: "Service",
          metadata: { name: "web" },
          spec: { type: "NodePort", selector: labels, ports: [{ port: 80, nodePort: NODE_PORT }] },
        },
        budget("web", labels, 1),
      );
      await cluster.kubectl("rollout", "status", "deployment/web");
      await cluster.kubectl("cordon", "node2");
      const ask = `curl -fsS --max-time 10 -o /dev/null http://${clusterAddress(node2)}:${NODE_PORT}/cgi-bin/who`;
      await waitFor("the workload", async () => (await node1.attempt(ask)).status === 0);
      const answers = node1.run(
        `touch /run/asking; while [ -e /run/asking ]; do ${ask} 2>&1 && echo ok || date; sleep 0.5; done`,
      );

      cluster.describe(upgraded());
      assert.match(
        await cluster.plan("upgrade"),
        /node1, node2, node3 \(one at a time\): upgrade the control plane\n.*\n.*node4, node5 \(one at a time\)/,
      );
      const pid = await cluster.killWhen(node1, "/etc/kubernetes/tmp", "upgrade");
      await node1.run(`kill -CONT ${pid}`);
      await cluster.killAt(/upgrade the control plane[^]*TASK \[recovery/, "upgrade");
      await cluster.killAt(/TASK \[upgrade_daemons/, "upgrade");
      assert.deepEqual(await cordoned(), ["node1", "node2"]);
      await cluster.killAt(/PLAY \[Upgrade the workers[^]*Make kubelet's folders/, "upgrade");
      assert.deepEqual(await cordoned(), ["node2", "node4"]);
      await cluster.run("upgrade");

      await node1.run("rm /run/asking");
      assert.deepEqual(new Set((await answers).split("\n")), new Set(["ok"]));
      const { nodes, healthy } = await cluster.status();
      assert.deepEqual(
        new Set(nodes.flatMap(({ kubelet, apiServer }) => [kubelet, apiServer ?? NEW])),
        new Set([NEW]),
      );
      assert.deepEqual(new Set(nodes.map(({ containerd }) => containerd[0])), new Set(["2"]));
      assert.ok(healthy);
    });

    it("has lifted only its own cordons, and has nothing left to do", async () => {
      assert.deepEqual(await cordoned(), ["node2"]);
      await cluster.kubectl("uncordon", "node2");
      await assertNoChange("upgrade");
      await assertNoChange("reconfigure");
    });

    it("has kept the NodePort range and one node's maxPods", async () => {
      for (const command of await onAll(controlPlanes, "pgrep -a kube-apiserver"))
        assert.match(command, /--service-node-port-range=20000-32767/);
      assert.deepEqual([await maxPods("node4"), await maxPods("node5")], ["42", "110"]);
    });

    it("refuses 1.35 on exactly the hosts that have cgroup v1, before any drain", async () => {
      const hasV1 = (await node1.attempt("test -e /sys/fs/cgroup/cgroup.controllers")).status !== 0;
      const { status, output } = await cluster.untouched("upgrade -e kube_version=1.35.0");
      assert.equal(status, 2);
      assert.equal(/uses cgroup v1, on which kubelet 1.35 refuses to start/.test(output), hasV1, output);
      assert.deepEqual(await cordoned(), []);
    });
  });

  describe("upkeep", () => {
    it("maintains a control plane and a worker with a reboot, while a second run waits for the lock", async () => {
      const bootIds = () => onAll([node2, node5], "cat /proc/sys/kernel/random/boot_id");
      const before = await bootIds();
      const vars = { maintain_roles: [noting("patch")], maintain_reboot: true };
      assert.match(
        await cluster.plan("maintain -l node2,node5", { vars }),
        /1\. node2: drain, run patch, reboot, uncordon\n +2\. node5/,
      );
      let rival: Promise<string> | undefined;
      const onOutput = (output) => {
        if (output.includes("TASK [drain")) rival ??= cluster.run("reconfigure -l node3");
      };
      const { status, output } = await cluster.attempt("maintain -l node2,node5", { vars }, { onOutput });
      assert.equal(status, 0, output);
      assert.match(await rival, /Waiting for the cluster's lock: another run \(maintain by /);
      assert.equal(new Set([...before, ...(await bootIds())]).size, 4);
      assert.equal(await node5.run("cat /root/hooks"), "patch node5");
      assert.deepEqual(await cordoned(), []);
    });

    it("renews certificates that have already expired, without the API", async () => {
      const config = (period) =>
        `apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: v${NEW}\ncertificateValidityPeriod: ${period}\n`;
      const expired = await node1.run(
        "cat >/root/config.yaml; kubeadm kubeconfig user --config /root/config.yaml --org system:nodes --client-name system:node:node4 --validity-period 1s | awk '/client-.*-data/ { print $2 }' | base64 -d",
        { input: config("1h") },
      );
      // While it is valid, kubelet would use it to get another.
      await node4.run(
        "sleep 2; cat >/var/lib/kubelet/pki/kubelet-client-current.pem; systemctl restart kubelet",
        {
          input: expired,
        },
      );
      for (const host of controlPlanes) {
        await host.run(
          "cat >/root/config.yaml; kubeadm certs renew all --config /root/config.yaml; pkill -KILL -x 'etcd|kube-apiserver'",
          { input: config("1s") },
        );
      }
      await waitFor("the API to fail", async () => !(await apiAnswers()));
      await cluster.assertRefused("upgrade", {}, /Certificates have expired. Run renew_certs/);

      assert.match(await cluster.run("renew_certs"), /node4: replace kubelet's expired certificate/);
      await waitFor("the cluster", async () => (await cluster.status()).healthy);
      await assertNoChange("renew_certs -e renew_within_days=300");
    });

    it("renews a healthy control plane's, behind the gate", async () => {
      const served = () => node2.run("sha256sum /etc/kubernetes/pki/apiserver.crt; pgrep -x kube-scheduler");
      const before = (await served()).split("\n");
      assert.match(await cluster.plan("renew_certs"), /node1, node2, node3 \(one at a time\): renew/);
      assert.match(
        await cluster.run("renew_certs -l node2"),
        /TASK \[health_gate[^]*TASK \[renew_certificates/,
      );
      assert.equal(new Set([...before, ...(await served()).split("\n")]).size, 4);
    });
  });

  describe("backup and restore", () => {
    const secret = async () => atob((await cluster.get("secret", "precious")).data.key);

    it("writes an archive that only its owner can read", async () => {
      await cluster.kubectl("create", "secret", "generic", "precious", `--from-literal=key=${SECRET}`);
      assert.match(await cluster.plan(`backup -e backup_path=${backups()}/`), /node1: save etcd/);
      assert.equal(existsSync(backups()), false);
      await cluster.run(`backup -e backup_path=${backups()}/`);
      assert.deepEqual(
        [statSync(backupFile()).mode & 0o777, statSync(backups()).mode & 0o777],
        [0o600, 0o700],
      );
    });

    it("asks first, and refuses a damaged archive or another version", async () => {
      await cluster.assertRefused(
        `restore -e restore_from=${backupFile()}`,
        {},
        /Undo every change/,
        /add --yes/,
      );
      const cut = join(lab.folder, "cut.tar.gz");
      writeFileSync(cut, readFileSync(backupFile()).subarray(0, statSync(backupFile()).size / 2));
      await cluster.assertRefused(`restore --yes -e restore_from=${cut}`, {}, /is not a usable backup/);
      const early = join(lab.folder, "early.tar.gz");
      writeFileSync(
        early,
        Buffer.from(await node1.run(`base64 /var/lib/keelson/backups/before-${NEW}.tar.gz`), "base64"),
      );
      await cluster.assertRefused(
        `restore --yes -e restore_from=${early}`,
        {},
        new RegExp(`runs Kubernetes ${NEW}, but the backup is of ${OLD}`),
      );
    });

    it("restores a running cluster, and keeps the old data", async () => {
      await cluster.kubectl("delete", "secret", "precious");
      await cluster.run(`restore --yes -e restore_from=${backupFile()}`);
      await waitFor("the API", apiAnswers);
      assert.equal(await secret(), SECRET);
      for (const names of await onAll(controlPlanes, "ls /var/lib/etcd"))
        assert.match(names, /^member\nmember\.before-\w+$/);
    });

    it("restores after every control plane has been wiped", async () => {
      for (const host of controlPlanes) await cluster.wipe(host);
      await cluster.assertRefused("add_node", {}, /node4, node5: belongs to another cluster/);
      assert.match(
        await cluster.plan(`restore -e restore_from=${backupFile()}`),
        /node1, node2, node3: install the software/,
      );
      await cluster.run(`restore --yes -e restore_from=${backupFile()}`);
      await waitFor("the cluster", async () => (await cluster.status()).healthy, 300);
      assert.equal(await secret(), SECRET);
      assert.deepEqual(await etcdMembers(), ALL_MEMBERS);
      await cluster.startPod(node3);
      await cluster.reaches(node3, () => "web.default.svc.cluster.local");
      await cluster.kubectl("delete", "pod", "node3");
      await assertNoChange("reconfigure");
    });
  });

  describe("ending", () => {
    it("deletes the live control plane that leads etcd", async () => {
      const { name } = (await cluster.status()).etcd.find(({ leader }) => leader);
      assert.match(await cluster.plan(`delete_node -l ${name}`), /drain, leave etcd, erase/);
      await cluster.run(`delete_node -l ${name} --yes`);
      assert.deepEqual(
        await etcdMembers(),
        ALL_MEMBERS.filter((member) => !member.startsWith(name)),
      );
      await waitFor("the API", apiAnswers);
    });

    it("resets every host, and builds three control planes behind the virtual IP at once", async () => {
      assert.match(await cluster.plan("reset"), /Destroy the cluster/);
      await cluster.run("reset --yes");
      assert.deepEqual(await onAll(lab.hosts, `${DAEMONS}; true`), ["", "", "", "", ""]);
      assert.deepEqual(await vipHolders(), []);
      assert.equal(
        (await node2.attempt(`test -e ${ENCRYPTION}`)).status,
        1,
        "the keys that Keelson brought are gone",
      );
      await writeEncryptionKeys();
      await cluster.run("add_node");
      assert.deepEqual(await cluster.readyNodes(), ALL_NODES);
      assert.deepEqual(await etcdMembers(), ALL_MEMBERS);
    });
  });
});
