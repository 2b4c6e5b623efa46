// `npm start`: a real cluster in the lab, or a local example where the lab cannot run.
import { attempt } from "./commands.ts";
import { clusterSettings } from "./cluster-settings.ts";
import { DEFAULT_VERSION } from "./kubernetes.ts";
import { canRunLab, DEMO_LAB, KEELSON, Lab, labBundle } from "./lab.ts";

async function buildCluster() {
  console.log("Booting three Debian hosts in namespaces on this machine.");
  const [lab, bundle] = await Promise.all([Lab.keepUp(DEMO_LAB, 3), labBundle()]);
  const inventory = lab.writeInventory({
    groups: { control_plane: lab.hosts.slice(0, 1), workers: lab.hosts.slice(1) },
    vars: { ...clusterSettings(bundle, DEFAULT_VERSION), kubeconfig_path: lab.kubeconfig },
  });

  console.log(`\n$ keelson run -i ${inventory} add_node`);
  const build = await lab.keelson(["run", "-i", inventory, "add_node"], { live: true });
  if (build.status !== 0) {
    console.error("\nThe hosts are still up: `npm start` tries again, and `npm stop` removes them.");
    return build.status;
  }

  const ready = await lab.kubectl(["wait", "--for=condition=Ready", "nodes", "--all", "--timeout=2m"]);
  console.log("\n$ kubectl get nodes");
  await lab.kubectl(["get", "nodes"], { live: true });
  if (ready.status !== 0) {
    console.error(ready.stderr);
    return ready.status;
  }
  console.log(`
The cluster is up. Explore it:
  npm run lab -- kubectl get pods --all-namespaces
  npm run lab -- ssh node1
  npm run lab -- keelson run -i ${inventory} examples/hello.yml

Remove it:
  npm stop`);
  return 0;
}

async function runLocalExample() {
  const args = ["run", "-i", "examples/localhost.yml", "examples/hello.yml"];
  console.log(`$ keelson ${args.join(" ")}`);
  const { status } = await attempt([...KEELSON, ...args], { live: true });
  console.log(`
That example ran on this machine and changed nothing. To build a three-node Kubernetes cluster
instead, run \`npm start\` as root on Debian 12 or 13, on a machine or VM that may create namespaces.`);
  return status;
}

process.exitCode = (await canRunLab()) ? await buildCluster() : await runLocalExample();
