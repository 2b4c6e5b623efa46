// A real kube-apiserver and etcd on loopback. Nothing else of a cluster runs: no garbage collector, no kubelet.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:https";
import { basename, join } from "node:path";
import { stringify } from "yaml";
import { Api } from "../../controller/runtime/api.ts";
import { labBundle } from "../lab/bundle.ts";
import { cached } from "../lab/cache.ts";
import { attempt, outputOf, run, waitFor } from "../lab/commands.ts";
import { ARCH } from "../lab/images.ts";
import { kubernetesPrograms } from "../lab/kubernetes.ts";
import { ensurePackages } from "../support/packages.ts";
import { scratch } from "../support/scratch.ts";
import { freePort } from "../support/sshd.ts";

/** The user of `kubeconfig`, `api` and `kubectl`. */
export const ADMIN = "kubernetes-admin";

const CERTIFICATES = `
  issue() {
    openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \\
      -keyout $1.key -out $1.crt -subj "\${@:2}"
  }
  issue ca /CN=kubernetes -addext basicConstraints=critical,CA:TRUE
  issue server /CN=kube-apiserver -CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1
  issue admin /O=system:masters/CN=${ADMIN} -CA ca.crt -CAkey ca.key -addext extendedKeyUsage=clientAuth`;

const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", users: ["system:apiserver"] },
    { level: "Metadata", verbs: ["create", "update", "patch", "delete", "deletecollection"] },
  ],
};

async function etcdPrograms() {
  const archive = join(await labBundle(), ARCH, "etcd.tar.gz");
  return cached("etcd", archive, (folder) =>
    run(["tar", "-xzf", archive, "-C", folder, "--strip-components=1"]),
  );
}

/** Runs a program that does not keep this process alive, and that the kernel kills when this one ends. */
function daemon(folder, program, flags) {
  const log = join(folder, `${basename(program)}.log`);
  const output = openSync(log, "a");
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${String(value)}`);
  const child = spawn("setpriv", ["--pdeathsig", "KILL", program, ...args], {
    cwd: folder,
    stdio: ["ignore", output, output],
  });
  closeSync(output);
  child.unref();
  const exited = once(child, "exit");
  return {
    assertRunning() {
      if ((child.exitCode ?? child.signalCode) === null) return;
      throw new Error(`${program} has exited:\n${readFileSync(log, "utf8").slice(-3000)}`);
    },
    async kill() {
      child.ref();
      child.kill("SIGKILL");
      await exited;
    },
  };
}

export async function startApiServer() {
  ensurePackages({ openssl: "openssl" });
  const folder = scratch({ "audit.yaml": stringify(AUDIT_POLICY), "audit.log": "" });
  const [programs, etcdFolder] = await Promise.all([
    kubernetesPrograms(),
    etcdPrograms(),
    run(["bash", "-ec", CERTIFICATES], { cwd: folder }),
  ]);
  const read = (name) => readFileSync(join(folder, name));
  const [port, etcdPort] = [await freePort(), await freePort()];
  const server = `https://127.0.0.1:${port}`;
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;

  const etcd = daemon(folder, join(etcdFolder, "etcd"), {
    "data-dir": "etcd",
    "listen-client-urls": etcdUrl,
    "advertise-client-urls": etcdUrl,
    "listen-peer-urls": "http://127.0.0.1:0",
    "unsafe-no-fsync": true,
    // A lone member still waits for an election.
    "heartbeat-interval": 20,
    "election-timeout": 200,
  });

  const tls = { ca: read("ca.crt"), cert: read("admin.crt"), key: read("admin.key"), agent: false };
  const answers = (path) =>
    new Promise((resolve) => {
      get(server + path, tls, (response) => resolve(response.resume().statusCode === 200)).on("error", () =>
        resolve(false),
      );
    });

  let apiServer;
  async function launch() {
    apiServer = daemon(folder, join(programs, "kube-apiserver"), {
      "etcd-servers": etcdUrl,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "endpoint-reconciler-type": "none",
      "secure-port": port,
      "tls-cert-file": "server.crt",
      "tls-private-key-file": "server.key",
      "client-ca-file": "ca.crt",
      "service-account-issuer": "https://kubernetes.default.svc",
      "service-account-key-file": "server.crt",
      "service-account-signing-key-file": "server.key",
      "service-cluster-ip-range": "10.96.0.0/24",
      "authorization-mode": "RBAC",
      "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
      "enable-priority-and-fairness": false,
      "audit-policy-file": "audit.yaml",
      "audit-log-path": "audit.log",
    });
    await waitFor("kube-apiserver", async () => {
      etcd.assertRunning();
      apiServer.assertRunning();
      return (await answers("/readyz")) && answers("/api/v1/namespaces/default");
    });
  }
  await launch();

  function writeKubeconfig(name, user, namespace?) {
    const path = join(folder, `${name}.conf`);
    const cluster = { "certificate-authority-data": tls.ca.toString("base64"), server };
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "kubernetes", cluster }],
      contexts: [{ name: `${name}@kubernetes`, context: { cluster: "kubernetes", user: name, namespace } }],
      "current-context": `${name}@kubernetes`,
      users: [{ name, user }],
    };
    writeFileSync(path, stringify(config, { lineWidth: 0 }), { mode: 0o600 });
    return path;
  }
  const kubeconfig = writeKubeconfig(ADMIN, {
    "client-certificate-data": tls.cert.toString("base64"),
    "client-key-data": tls.key.toString("base64"),
  });

  const kubectl = (args: string[], { input }: { input?: string } = {}) =>
    attempt([join(programs, "kubectl"), ...args], {
      input,
      env: { KUBECONFIG: kubeconfig, KUBECACHEDIR: join(folder, "kubectl") },
    });

  return {
    server,
    kubeconfig,
    api: Api.fromKubeconfig(readFileSync(kubeconfig, "utf8")),
    /** Resolves to `{ status, stdout, stderr }`, whatever the status. */
    kubectl,

    /** Resolves to the path of a kubeconfig for a service account that exists, set to its namespace. */
    async kubeconfigFor(namespace: string, serviceAccount: string) {
      const args = ["create", "token", serviceAccount, "--namespace", namespace, "--duration=24h"];
      const token = outputOf("kubectl create token", await kubectl(args));
      return writeKubeconfig(`${namespace}.${serviceAccount}`, { token }, namespace);
    },

    /**
     * The write requests so far, refused ones too, of a user such as `system:serviceaccount:NAMESPACE:NAME`.
     * Each reads like "patch playbooks/status default/site" or "create nodes node1".
     */
    writes: (user: string) =>
      read("audit.log")
        .toString()
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line))
        .filter((entry) => entry.user.username === user && entry.objectRef)
        .map(({ verb, objectRef: { resource, subresource, namespace, name } }) => {
          const path = (...parts) => parts.filter(Boolean).join("/");
          return `${verb} ${path(resource, subresource)} ${path(namespace, name)}`;
        }),

    /** Kills kube-apiserver, and starts it again on the same port and data. */
    async restart() {
      await apiServer.kill();
      await launch();
    },

    async stop() {
      await Promise.all([apiServer.kill(), etcd.kill()]);
    },
  };
}

let shared: ReturnType<typeof startApiServer> | undefined;

/** One server for all the test files of this process. Work in a namespace of your own, and never stop it. */
export const sharedApiServer = () => (shared ??= startApiServer());
