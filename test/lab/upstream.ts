// Kubernetes's programs from their makers' own releases, for machines without micromamba.
import { chmod } from "node:fs/promises";
import { join } from "node:path";
import { download } from "../../cluster/artifacts/transfer/download.ts";
import { type Architecture, loadRelease } from "../../cluster/versions.ts";
import { run } from "./commands.ts";
import { ARCH } from "./images.ts";

const PINNED = ["kubeadm", "kubelet", "kubectl"] as const;
const UNPINNED = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"];
const COREDNS = `https://github.com/coredns/coredns/releases/download/v1.12.1/coredns_1.12.1_linux_${ARCH}.tgz`;

async function publishedChecksum(url: string) {
  const response = await fetch(`${url}.sha256`);
  if (!response.ok) throw new Error(`${url}.sha256 answered ${response.status}`);
  return (await response.text()).slice(0, 64);
}

export async function downloadPrograms(version: string, folder: string) {
  const { components } = await loadRelease(version, undefined);
  const kubeadmUrl = components.kubeadm.url.replace("{version}", version).replace("{arch}", ARCH);
  const urlOf = (program: string) => new URL(program, kubeadmUrl).href;

  async function save(url: string, name: string, pin?: string) {
    const path = join(folder, name);
    await download({ url, path, sha256: pin ?? (await publishedChecksum(url)) });
    await chmod(path, 0o755);
  }

  await Promise.all([
    ...PINNED.map((name) =>
      save(urlOf(name), name, components[name].sha256[version]?.[ARCH as Architecture]),
    ),
    ...UNPINNED.map((name) => save(urlOf(name), name)),
    save(COREDNS, "coredns.tgz").then(() => run(["tar", "-xf", "coredns.tgz"], { cwd: folder })),
  ]);
}
