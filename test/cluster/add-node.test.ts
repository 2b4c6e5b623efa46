// One cluster on real kubeadm. The tests run in order, each from where the last left it.
import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import { clusterSettings } from "../lab/cluster-settings.ts";
import { BUSYBOX_IMAGE } from "../lab/images.ts";
import { DEFAULT_VERSION } from "../lab/kubernetes.ts";
import { Lab, labBundle, SUDO_USER, waitFor } from "../lab/lab.ts";

// The cluster runs on a second interface, so that nothing can pass by using the address that SSH does.
const CLUSTER_SUBNET = "10.78.0.0/24";
const clusterAddress = (host) => host.address.replace(/^\d+\.\d+\.\d+/, "10.78.0");
const secondInterface = (host) => `[Unit]
Before=network-online.target
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=ip link add eth1 link eth0 mtu 1400 type macvlan mode bridge
ExecStart=ip address add ${clusterAddress(host)}/24 dev eth1
ExecStart=ip link set eth1 up
[Install]
WantedBy=multi-user.target
`;

const FILES = `find /etc /usr/local /opt /root /var/lib/keelson -type f ! -name 'pod-network.*' \
  -printf '%p %s %T@\\n' 2>/dev/null | sort`;
const DAEMONS = "ps -eo pid,comm | grep -E ' (kube(let|-.*)|etcd|containerd.*|coredns)$'";

describe("add_node", function () {
  this.timeout(300_000);
  this.bail(true);
  let lab, settings, bundle, control, worker, late;

  function inventory({ vars = {}, hostVars = {}, workers = [worker], controlPlanes = [control] } = {}) {
    return lab.writeInventory({
      groups: { control_plane: controlPlanes, workers },
      vars: { ...settings, ...vars },
      hostVars: {
        node2: { ansible_user: SUDO_USER, node_labels: { tier: "web", spot: "no" } },
        node3: { node_taints: ["dedicated=batch:PreferNoSchedule"] },
        ...hostVars,
      },
    });
  }
  const attempt = (changes = {}, flags = [], options = {}) =>
    lab.keelson(["run", "-i", inventory(changes), "add_node", ...flags], options);

  async function addNode(changes = {}, flags = []) {
    const { status, output } = await attempt(changes, flags);
    assert.equal(status, 0, output);
    return output;
  }

  /** Freezes the run's kubeadm on `host` once `path` exists there, and kills the run. Gives kubeadm's pid. */
  async function killRunWhen(host, path, changes = {}, flags = []) {
    const abort = new AbortController();
    const run = attempt(changes, flags, { signal: abort.signal });
    const freeze = host.run(`until [ -e ${path} ]; do sleep 0.05; done
      job=$(systemctl show --property=MainPID --value "$(basename /run/keelson/keelson-kubeadm-*)")
      pid=$(pgrep --parent "$job" --exact kubeadm) && kill -STOP "$pid" && echo "$pid"`);
    const pid = await Promise.race([freeze, run.then(({ output }) => assert.fail(output))]);
    abort.abort();
    await run;
    return pid;
  }

  async function kubectl(...args) {
    const { status, stdout, output } = await lab.kubectl(args);
    assert.equal(status, 0, output);
    return stdout.trim();
  }
  const get = async (...args) => JSON.parse(await kubectl("get", "-o=json", ...args));
  const snapshot = (hosts, command = FILES) => Promise.all(hosts.map((host) => host.run(command)));
  const changedCounts = (output) => [...output.matchAll(/ changed=(\d+)/g)].map(([, count]) => Number(count));

  async function readyNodes() {
    const { items } = await get("nodes");
    const isReady = ({ status }) => status.conditions.some((c) => c.type === "Ready" && c.status === "True");
    return items.filter(isReady).map(({ metadata }) => metadata.name);
  }

  async function assertRefused(changes, flags, ...expected) {
    const before = await snapshot(lab.hosts.filter((host) => host.isRunning));
    const { status, output } = await attempt(changes, flags);
    assert.equal(status, 2, output);
    for (const pattern of expected) assert.match(output, pattern);
    assert.deepEqual(await snapshot(lab.hosts.filter((host) => host.isRunning)), before);
  }

  /** A pod on `host` that tells each caller the address that it came from. */
  async function startPod(host) {
    const serve = `mkdir -p /tmp/cgi-bin; cd /tmp
      printf '#!/bin/sh\\necho; echo $REMOTE_ADDR\\n' >cgi-bin/who; chmod +x cgi-bin/who
      trap exit TERM; httpd -f -p 0.0.0.0:80 & wait`;
    const overrides = JSON.stringify({ spec: { nodeName: host.name, terminationGracePeriodSeconds: 0 } });
    await waitFor(
      "the default account",
      async () => (await lab.kubectl(["get", "sa", "default"])).status === 0,
    );
    await kubectl(
      "run",
      host.name,
      `--image=${BUSYBOX_IMAGE}`,
      `--overrides=${overrides}`,
      "--",
      "sh",
      "-c",
      serve,
    );
    await kubectl("wait", "--for=condition=Ready", `pod/${host.name}`, "--timeout=120s");
  }
  const podAddress = async (host) => (await get("pod", host.name)).status.podIP;

  /** Waits until the pod on `from` reaches a server, and is seen there under its own address. */
  const reaches = (from, server) =>
    waitFor(`${from.name}'s pod to reach another`, async () => {
      const url = `http://${await server()}/cgi-bin/who`;
      const { stdout } = await lab.kubectl(["exec", from.name, "--", "timeout", "3", "wget", "-qO-", url]);
      return stdout.trim() === (await podAddress(from));
    });

  before(async () => {
    [lab, bundle] = await Promise.all([Lab.create("add-node", { hosts: 3 }), labBundle()]);
    [control, worker, late] = lab.hosts;
    settings = {
      ...clusterSettings(bundle, DEFAULT_VERSION),
      kubeconfig_path: lab.kubeconfig,
      node_subnet: CLUSTER_SUBNET,
    };
    await lab.hub.ip("address", "add", "10.78.0.1/24", "dev", "br0");
    for (const host of lab.hosts) {
      const install = "cat >/etc/systemd/system/eth1.service && systemctl enable --now eth1";
      await host.run(install, { input: secondInterface(host) });
    }
  });
  after(() => lab?.destroy());

  it("reports every host's problems at once, and changes nothing", async () => {
    const machineId = await late.run("cat /etc/machine-id");
    await late.run("cat >/etc/machine-id", { input: await worker.run("cat /etc/machine-id") });
    const ownConfig = join(lab.folder, "own-kubeconfig");
    writeFileSync(ownConfig, "clusters: []\n");

    await assertRefused(
      {
        workers: [worker, late, { name: "again", address: control.address }],
        vars: { service_subnet: "10.78.0.0/16", kubeconfig_path: ownConfig },
        hostVars: { node2: { node_taints: ["oops"] }, node3: { node_address: late.address } },
      },
      [],
      /node2, node3: these share the machine-id/,
      /node1, again: these are one machine/,
      /node2: node_taints has 'oops'/,
      /service_subnet 10.78.0.0\/16 overlaps the network 10.78.0.0\/24 on eth1/,
      /node3: the built-in network needs all nodes on one subnet/,
      /own-kubeconfig exists and is not this cluster's/,
    );
    await late.run("cat >/etc/machine-id", { input: machineId });
  });

  it("creates no cluster while a control plane cannot be inspected", async () => {
    const hostVars = { node3: { ansible_port: 2 } };
    await assertRefused(
      { controlPlanes: [control, late], hostVars },
      ["-l", "node1"],
      /node3: may hold the cluster/,
    );
  });

  it("shows the plan for bare hosts in check mode", async () => {
    const before = await snapshot(lab.hosts);
    assert.match(
      await addNode({}, ["--check", "--diff"]),
      /node1: create the cluster\n.*node2: join as workers/,
    );
    assert.deepEqual(await snapshot(lab.hosts), before);
    assert.equal(existsSync(lab.kubeconfig), false);
  });

  it("shows no registry password, however verbose", async () => {
    const registry = { configs: { "registry.test": { auth: { username: "me", password: "open-sesame" } } } };
    const vars = { containerd_config: { plugins: { "io.containerd.grpc.v1.cri": { registry } } } };
    for (const flags of [["-vvv"], ["--output", "json"]]) {
      assert.doesNotMatch(await addNode({ vars }, ["--check", "--diff", ...flags]), /open-sesame/);
    }
  });

  it("builds the cluster although the first run and its kubeadm were killed mid-init", async () => {
    await control.run(`kill -KILL ${await killRunWhen(control, "/var/lib/etcd/member")}`);
    const ca = await control.run("cat /etc/kubernetes/pki/ca.crt");

    const output = await addNode({}, ["-vvv"]);
    assert.deepEqual(await readyNodes(), ["node1", "node2"]);
    assert.doesNotMatch(output, /Importing|changed: .*item=kubelet\)/, "nothing is sent twice");
    assert.equal(await control.run("cat /etc/kubernetes/pki/ca.crt"), ca);
    assert.doesNotMatch(output, /\b[a-z0-9]{6}\.[a-z0-9]{16}\b|PRIVATE KEY|client-key-data/);
    assert.equal(statSync(lab.kubeconfig).mode & 0o777, 0o600);
  });

  it("puts the Nodes, the API and etcd on the cluster's interface", async () => {
    for (const host of [control, worker]) {
      const { addresses } = (await get("node", host.name)).status;
      assert.equal(addresses.find(({ type }) => type === "InternalIP").address, clusterAddress(host));
    }
    assert.match(readFileSync(lab.kubeconfig, "utf8"), /server: https:\/\/10\.78\.0\.11:6443/);
    assert.match(await control.run("ss -ltn"), /10\.78\.0\.11:2380/);
  });

  it("lets pods on different hosts reach each other, by address and by Service name", async () => {
    await Promise.all([startPod(control), startPod(worker)]);
    await reaches(worker, () => podAddress(control));
    await kubectl("expose", "pod", worker.name, "--name=web", "--port=80");
    await reaches(control, () => "web.default.svc.cluster.local");
    assert.equal(await kubectl("exec", worker.name, "--", "cat", "/sys/class/net/eth0/mtu"), "1400");
  });

  it("masquerades what leaves the cluster", async () => {
    // The hub has no route to the pods, so only a masqueraded ping is answered.
    await kubectl("exec", worker.name, "--", "ping", "-c1", "-w10", lab.hub.address);
  });

  it("changes nothing the second time, even if a member's settings have drifted", async () => {
    const before = await snapshot([control, worker]);
    assert.deepEqual(changedCounts(await addNode()), [0, 0]);

    const output = await addNode({ vars: { containerd_config: { debug: { level: "debug" } } } });
    assert.deepEqual(changedCounts(output), [0, 0]);
    assert.deepEqual(await snapshot([control, worker]), before);
  });

  it("refuses another version, and a host of another cluster", async () => {
    await late.run("mkdir -p /etc/kubernetes/pki && touch /etc/kubernetes/kubelet.conf");
    const otherCa = await control.run("cat /etc/kubernetes/pki/etcd/ca.crt");
    await late.run("cat >/etc/kubernetes/pki/ca.crt", { input: otherCa });
    await assertRefused(
      { workers: [worker, late], vars: { kube_version: "1.35.0" } },
      ["-l", "node3"],
      /node3: belongs to another cluster/,
      new RegExp(`kube_version is "1.35.0", but the cluster has "${DEFAULT_VERSION}"`),
    );
    await late.run("rm -r /etc/kubernetes");
  });

  it("adds a worker under a limit, past a run killed mid-join, and disturbs nothing elsewhere", async () => {
    const elsewhere = () => snapshot([control, worker], `${FILES}; ${DAEMONS}`);
    const before = await elsewhere();
    const changes = { workers: [worker, late] };
    const pid = await killRunWhen(late, "/etc/kubernetes/pki/ca.crt", changes, ["-l", "node3"]);
    let resumed: Promise<string> | undefined;
    const onOutput = (output) => {
      if (output.includes("Waiting for an earlier run's job")) resumed ??= late.run(`kill -CONT ${pid}`);
    };
    const { status, output } = await attempt(changes, ["-l", "node3"], { onOutput });
    await resumed;
    assert.equal(status, 0, output);
    assert.match(output, /1 already in the cluster/);

    assert.deepEqual(await readyNodes(), ["node1", "node2", "node3"]);
    assert.deepEqual(await elsewhere(), before);
    await startPod(late);
    await reaches(worker, () => podAddress(late));
  });

  it("leaves no join token behind", async () => {
    const { items } = await get("secrets", "-n", "kube-system");
    const expiries = items.map(({ data }) => Date.parse(atob(data.expiration)));
    assert.deepEqual(
      expiries.filter((expiry) => expiry > Date.now()),
      [],
    );
    assert.equal(await late.run("find /run/keelson -name config.yaml"), "");
  });

  it("keeps labels and taints in step with the inventory, and leaves others' alone", async () => {
    const hasTaint = async () =>
      (await get("node", "node3")).spec.taints?.some(({ key }) => key === "dedicated");
    assert.equal((await get("node", "node2")).metadata.labels.spot, "no");
    assert.ok(await hasTaint());
    await kubectl("label", "node", "node2", "theirs=kept");

    const hostVars = { node2: { node_labels: { tier: "db" } }, node3: {} };
    assert.deepEqual(changedCounts(await addNode({ workers: [worker, late], hostVars })), [0, 1, 1]);
    const { labels } = (await get("node", "node2")).metadata;
    assert.deepEqual([labels.tier, labels.spot, labels.theirs], ["db", undefined, "kept"]);
    assert.ok(!(await hasTaint()));
  });

  it("lets a control plane run workloads once it is also a worker", async () => {
    const taints = async () => (await get("node", control.name)).spec.taints?.map(({ key }) => key);
    assert.deepEqual(await taints(), ["node-role.kubernetes.io/control-plane"]);
    await addNode({ workers: [control, worker, late] }, ["-l", control.name]);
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
    await reaches(worker, () => podAddress(late));
  });

  it("drops the route to a Node that is deleted", async () => {
    await late.stop();
    await kubectl("delete", "node", "node3");
    const routes = () => worker.run("ip route show proto 75");
    await waitFor("the route to go", async () => !(await routes()).includes(clusterAddress(late)));
    assert.match(await routes(), /via 10\.78\.0\.11/);
  });
});
