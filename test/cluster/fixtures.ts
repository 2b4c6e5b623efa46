import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { scratch } from "../support/scratch.ts";

export const sha256 = (text) => createHash("sha256").update(text).digest("hex");

export const BARE = { hasKubeletConf: false, isControlPlane: false, hasEtcdData: false };
export const workerOf = (caHash) => ({ ...BARE, caHash, hasKubeletConf: true });
export const controlPlaneOf = (caHash) => ({ ...workerOf(caHash), isControlPlane: true, hasEtcdData: true });

/** A healthy, bare host at 192.0.2.NUMBER. */
export const hostState = (number, changes = {}) => ({
  arch: "amd64",
  machine: "x86_64",
  machineId: `machine-${number}`,
  bootId: `boot-${number}`,
  clockOffsetSeconds: 0,
  glibc: "2.34",
  hasSystemd: true,
  hasCgroupV2: true,
  hasSwap: false,
  processors: 4,
  memoryMiB: 8000,
  missingCommands: [],
  addresses: [{ device: "eth0", address: `192.0.2.${number}`, network: "192.0.2.0/24", mtu: 1500 }],
  defaultRouteDevice: "eth0",
  listeningPorts: [22],
  foreignCniConfigs: [],
  hasBuiltinNetwork: false,
  kubeadm: BARE,
  manifestVersions: [],
  certificates: [],
  ownedFiles: {},
  begun: [],
  hasOurPrograms: false,
  backups: [],
  ...changes,
});

/** A bundle's folder with stand-in contents. `edit` may change the manifest. */
export function bundleFolder(edit = (_manifest) => {}) {
  const stored = (path) => ({ arch: "amd64", path, sha256: sha256(path) });
  const versions = { kubeadm: "1.34.3", kubelet: "1.34.3", kubectl: "1.34.3", containerd: "2.1.9" };
  const images = ["apiserver", "controller-manager", "scheduler", "proxy"].map(
    (name) => `kube-${name}:v1.34.3`,
  );
  const manifest = {
    format: 1,
    kubernetes: "1.34.3",
    files: Object.entries({ ...versions, runc: "1.4.3", "cni-plugins": "1.9.1", etcd: "3.6.5" }).map(
      ([component, version]) => ({
        component,
        version,
        ...stored(component),
      }),
    ),
    images: [...images, "pause:3.10.1", "etcd:3.6.5-0", "coredns/coredns:v1.12.1"].map((name) => ({
      name: `registry.k8s.io/${name}`,
      ...stored(`images/${name}`),
    })),
  };
  const contents = Object.fromEntries(
    [...manifest.files, ...manifest.images].map(({ path }) => [path, path]),
  );
  edit(manifest);
  return scratch({ ...contents, "manifest.json": JSON.stringify(manifest) });
}

/** A new self-signed certificate, as a kubeconfig holds one. */
export function certificateData() {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "/dev/null"];
  const pem = execFileSync("openssl", ["req", "-x509", "-subj", "/CN=kubernetes", ...key], { stdio: "pipe" });
  return pem.toString("base64");
}
