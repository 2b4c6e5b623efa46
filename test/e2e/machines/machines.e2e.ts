// The controller as a real pod on real kubeadm. The CLI builds the cluster that it lives in; all the rest is kubectl.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "mocha";
import { parseAllDocuments, stringify } from "yaml";
import { quote } from "../../../engine/transport/script.ts";
import { CLUSTER_SUBNET, DAEMONS, LabCluster, onAll, ourFiles } from "../../cluster/lab-cluster.ts";
import { clusterSettings } from "../../lab/cluster-settings.ts";
import { outputOf } from "../../lab/commands.ts";
import { controllerImage } from "../../lab/controller-image.ts";
import { labBundle, waitFor } from "../../lab/lab.ts";
import { stopAtFirstFailure } from "../../support/in-order.ts";

const [OLD, NEW] = ["1.33.4", "1.34.3"];
/** On the hosts of the controller's own cluster, and in its pods. */
const SHARED = "/srv/keelson";
const SHARED_VOLUME = {
  volumes: [{ name: "shared", hostPath: { path: SHARED } }],
  containers: [{ name: "keelson", volumeMounts: [{ name: "shared", mountPath: SHARED, readOnly: true }] }],
};
const CONTROLLER = ["--namespace=keelson-system"];

const example = (name) =>
  parseAllDocuments(
    readFileSync(new URL(`../../../examples/controller/${name}.yml`, import.meta.url), "utf8"),
  ).map((document) => document.toJS());

describe("the controller, in a cluster that the CLI built", function () {
  this.timeout(30 * 60_000);
  stopAtFirstFailure();
  let home: LabCluster;
  let lab, node1, node2, node3, node4, node5, bundles;

  const kubectl = (...args) => home.kubectl(...args);
  const keelson = async (...args) => outputOf("keelson", await lab.keelson(args));
  const applyText = async (input) =>
    outputOf("kubectl apply", await lab.kubectl(["apply", "--server-side", "-f-"], { input }));
  const patch = (name, spec) => kubectl("patch", name, "--type=merge", `--patch=${JSON.stringify({ spec })}`);
  const controllerPods = async () =>
    (await home.get("pods", ...CONTROLLER)).items.filter(({ metadata }) => !metadata.deletionTimestamp);
  const condition = ({ status }, type) => status?.conditions?.find((one) => one.type === type) ?? {};

  /** Waits for each machine to be Ready and to have all that it should, and gives up as soon as one has. */
  async function settled(names, version) {
    await waitFor(
      `${names.join(", ")} to be Ready at ${version}`,
      async () => {
        const { status, stdout } = await lab.kubectl([
          "get",
          "keelsonmachines",
          "-o=json",
          "--request-timeout=10s",
        ]);
        const machines =
          status === 0
            ? JSON.parse(stdout).items.filter(({ metadata }) => names.includes(metadata.name))
            : [];
        for (const { reason, message } of machines.flatMap((machine) => machine.status?.conditions ?? [])) {
          assert.notEqual(reason, "RetriesExhausted", message);
        }
        const isDone = (machine) =>
          machine.status?.version === version &&
          ["Ready", "UpToDate"].every((type) => condition(machine, type).status === "True");
        return machines.filter(isDone).length === names.length;
      },
      1200,
    );
  }

  const runsOf = async (machine) =>
    (await home.get("playbooks", `--selector=keelson.dev/machine=${machine}`)).items.map(
      ({ spec, status }) => `${spec.playbook} ${status.result?.reason}`,
    );

  function varsFor(version) {
    const settings = clusterSettings(bundles[version], version);
    return {
      ...settings,
      kube_version: undefined,
      kube_bundle: `${SHARED}/${version}`,
      node_subnet: CLUSTER_SUBNET,
    };
  }

  /** An example, fitted to the lab. */
  function fitted(name, hosts, clusterSpec) {
    const changes = {
      Inventory: {
        vars: { ansible_user: "root" },
        hosts: Object.fromEntries(hosts.map(({ name, address }) => [name, { ansible_host: address }])),
      },
      KeelsonCluster: { version: OLD, vars: varsFor(OLD), retry: { limit: 1, delay: "5s" }, ...clusterSpec },
    };
    return example(name)
      .map((item) => stringify({ ...item, spec: { ...item.spec, ...changes[item.kind] } }))
      .join("---\n");
  }

  async function inProd(...args) {
    const path = join(lab.folder, "prod.conf");
    writeFileSync(path, Buffer.from((await home.get("secret", "prod-kubeconfig")).data.value, "base64"));
    return kubectl(`--kubeconfig=${path}`, ...args);
  }

  before(async () => {
    const [cluster, older, newer] = await Promise.all([
      LabCluster.create("machines", 5, OLD),
      labBundle(OLD),
      labBundle(NEW, { containerd: 2 }),
    ]);
    [home, bundles] = [cluster, { [OLD]: older, [NEW]: newer }];
    ({ lab } = home);
    [node1, node2, node3, node4, node5] = lab.hosts;
  });
  after(() => home?.destroy());

  it("is installed from its manifests", async () => {
    home.describe({ controlPlanes: [node1], workers: [node2] });
    await home.run("add_node");
    const image = await controllerImage();
    for (const host of [node1, node2]) {
      const send = async (source, command) =>
        outputOf(
          "ssh",
          await lab.exec([
            "sh",
            "-c",
            `${source} | ${[...lab.sshCommand(host), command].map(quote).join(" ")}`,
          ]),
        );
      await send(`cat ${quote(image.archive)}`, "ctr -n k8s.io images import -");
      for (const [version, folder] of Object.entries(bundles)) {
        await send(
          `tar -C ${quote(folder)} -ch .`,
          `mkdir -p ${SHARED}/${version} && tar -C ${SHARED}/${version} -x && chmod -R a+rX ${SHARED}`,
        );
      }
      await host.run(`cat >${SHARED}/job-pod.yml`, { input: stringify(SHARED_VOLUME) });
    }
    await applyText(await keelson("manifests", `--image=${image.name}`));
    await applyText(await keelson("manifests", "--runner=default"));
    const args = [
      "controller",
      `--image=${image.name}`,
      `--bundle-folder=${SHARED}`,
      `--job-pod=${SHARED}/job-pod.yml`,
    ];
    const spec = { ...SHARED_VOLUME, containers: [{ ...SHARED_VOLUME.containers[0], args }] };
    await kubectl(
      "patch",
      "deployment/keelson-controller",
      ...CONTROLLER,
      `--patch=${JSON.stringify({ spec: { template: { spec } } })}`,
    );
    await kubectl("rollout", "status", "deployment/keelson-controller", ...CONTROLLER, "--timeout=300s");
    await waitFor(
      "the first pod to go",
      async () => (await home.get("pods", ...CONTROLLER)).items.length === 1,
    );
    await kubectl(
      "create",
      "secret",
      "generic",
      "ssh",
      `--from-file=ssh-privatekey=${lab.privateKey}`,
      `--from-file=known_hosts=${lab.knownHosts}`,
    );
  });

  describe("adopting it", () => {
    const MACHINES = ["home-node1", "home-node2"];

    it("restarts nothing", async () => {
      const daemons = () => onAll([node1, node2], `${DAEMONS} | grep -v shim`);
      const before = await daemons();
      await applyText(fitted("adopt", [node1, node2], {}));
      await settled(MACHINES, OLD);
      assert.deepEqual(await daemons(), before);
      assert.equal((await home.get("node", "node2")).spec.providerID, "keelson://default/home/node2");
    });

    it("runs a Playbook as a Job", async () => {
      const [files, playbook] = example("playbook");
      await home.apply(files, {
        ...playbook,
        spec: { ...playbook.spec, inventoryRef: { name: "home" }, executor: "Job" },
      });
      await kubectl("wait", "--for=condition=Succeeded", "playbook/motd", "--timeout=180s");
      assert.match(await node2.run("cat /etc/motd"), /node2 belongs to the platform team/);
      assert.match((await home.get("configmap", "motd-log")).data.log, /PLAY RECAP/);
      const events = (await home.get("events")).items;
      assert.ok(
        events.some(
          ({ involvedObject, reason }) =>
            involvedObject.kind === "Pod" && involvedObject.name.startsWith("motd-") && reason === "Started",
        ),
      );
    });

    it("reconfigures the node that it started on", async () => {
      const [{ metadata, spec }] = await controllerPods();
      await patch(`keelsonmachine/home-${spec.nodeName}`, { vars: { node_kubelet_config: { maxPods: 77 } } });
      await waitFor(
        "the new setting",
        async () => (await home.get("node", spec.nodeName)).status.capacity.pods === "77",
        300,
      );
      await settled(MACHINES, OLD);
      assert.deepEqual(await runsOf(`home-${spec.nodeName}`), [
        "add_node Completed",
        "reconfigure Completed",
      ]);
      assert.equal((await controllerPods())[0].metadata.uid, metadata.uid);
    });
  });

  describe("building another", () => {
    const MACHINES = ["prod-control-plane", "prod-worker-1", "prod-worker-2"];
    const hostOf = async (machine) => {
      const { host } = (await home.get("keelsonmachine", machine)).status;
      return lab.hosts.find(({ name }) => name === host);
    };
    const kubeadmRuns = async (host) =>
      (await host.run("journalctl -o cat | grep -E '^Starting keelson-kubeadm' || true"))
        .split("\n")
        .filter(Boolean).length;

    it("makes three machines Ready, and does nothing twice although it is killed mid-join", async () => {
      const hosts = [node3, node4, node5];
      await applyText(
        fitted("cluster", hosts, {
          controlPlaneEndpoint: undefined,
          network: { podSubnet: "10.245.0.0/16" },
        }),
      );
      await settled(["prod-control-plane"], OLD);
      await waitFor("the workers' hosts", () => hostOf("prod-worker-1"));
      const worker = await hostOf("prod-worker-1");
      const pid = await worker.run(
        `until pid=$(pgrep --oldest --full '^[a-z/]*kubeadm join'); do sleep 0.02; done; kill -STOP $pid; echo $pid`,
      );
      const [{ spec }] = await controllerPods();
      await lab.hosts
        .find(({ name }) => name === spec.nodeName)
        .run("pkill -KILL --full '^node .*keelson [c]ontroller'");
      await worker.run(`kill -CONT ${pid}`);

      await settled(MACHINES, OLD);
      assert.deepEqual(await runsOf("prod-worker-1"), ["add_node Interrupted", "add_node Completed"]);
      assert.deepEqual(await Promise.all(hosts.map(kubeadmRuns)), [1, 1, 1]);
      const { items } = JSON.parse(await inProd("get", "nodes", "-o=json"));
      assert.deepEqual(
        items.map(({ spec }) => spec.providerID),
        hosts.map(({ name }) => `keelson://default/rack1/${name}`),
      );
      assert.equal(
        await inProd(
          "get",
          "secrets",
          "-A",
          "--field-selector=type=bootstrap.kubernetes.io/token",
          "-o=name",
        ),
        "",
      );
    });

    it("upgrades it, with Jobs", async () => {
      await patch("keelsoncluster/prod", {
        paused: true,
        version: NEW,
        executor: "Job",
        vars: { containerd_config: null },
      });
      await patch("keelsoncluster/prod", { vars: varsFor(NEW), paused: false });
      await settled(MACHINES, NEW);
      const { items } = JSON.parse(await inProd("get", "nodes", "-o=json"));
      assert.deepEqual(
        items.map(({ spec, status }) => [status.nodeInfo.kubeletVersion, spec.unschedulable]),
        Array(3).fill([`v${NEW}`, undefined]),
      );
      assert.deepEqual(await runsOf("prod-control-plane"), [
        "add_node Completed",
        "upgrade Completed",
        "reconfigure Completed",
      ]);
    });

    it("deletes a machine: its host is reset, and its finalizer goes", async () => {
      const host = await hostOf("prod-worker-2");
      await kubectl("delete", "keelsonmachine", "prod-worker-2", "--cascade=foreground", "--timeout=600s");
      assert.equal(await ourFiles(host), "");
      assert.doesNotMatch(await inProd("get", "nodes", "-o=name"), new RegExp(host.name));
      assert.deepEqual((await home.get("inventory", "rack1")).status.free, [host.name]);
    });

    it("deletes the cluster and its Inventory at once, and leaves every host clean", async () => {
      await patch("keelsoncluster/prod", { executor: "Confined" });
      await kubectl("delete", "inventory/rack1", "keelsoncluster/prod", "--timeout=600s");
      assert.deepEqual(await Promise.all([node3, node4, node5].map(ourFiles)), ["", "", ""]);
      await waitFor(
        "the garbage collector",
        async () =>
          !/prod|rack1/.test(await kubectl("get", "km,pb,khc,secrets,configmaps,jobs,pods", "-o=name")),
      );
    });
  });

  describe("upgrading its own", () => {
    it("hands over before its node is drained", async () => {
      await patch("keelsoncluster/home", { paused: true, vars: { containerd_config: null } });
      await patch("keelsoncluster/home", {
        paused: false,
        version: NEW,
        vars: varsFor(NEW),
        retry: { limit: 4 },
      });
      await settled(["home-node1", "home-node2"], NEW);
      const { items } = await home.get("nodes");
      assert.deepEqual(
        items.map(({ spec, status }) => [status.nodeInfo.kubeletVersion, spec.unschedulable]),
        Array(2).fill([`v${NEW}`, undefined]),
      );
      const handedOver = (await home.get("events", "--field-selector=reason=HandingOver")).items.map(
        ({ involvedObject }) => involvedObject.name,
      );
      assert.ok(handedOver.length > 0);
      // A hand-over goes on in the same Playbook, so it costs no retry.
      const succeeded = (await home.get("events", "--field-selector=reason=Completed")).items.map(
        ({ involvedObject }) => involvedObject.name,
      );
      assert.ok(handedOver.includes(succeeded.findLast((name) => /^home-node2-\d+-upgrade$/.test(name))));
    });
  });
});
