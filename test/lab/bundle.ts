// An ordinary offline bundle, with each file shaped like upstream's release of it.
import { readFileSync } from "node:fs";
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cached } from "./cache.ts";
import { run } from "./commands.ts";
import { containerd2, unpackedPackages } from "./debian.ts";
import { ARCH, BUSYBOX_IMAGE, sha256Of, shortName, type Sources, writeImage } from "./images.ts";
import { DEFAULT_VERSION, kubernetesPrograms } from "./kubernetes.ts";

const PACKAGES =
  "containerd runc containernetworking-plugins etcd-server etcd-client busybox-static nftables";

/** The upstream version of an unpacked package, from a name like containerd_1.7.24~ds1-6_amd64.deb. */
function versionOf(name: string, debian: string) {
  const version = new RegExp(`^${name}_([\\d.]+)`, "m").exec(readFileSync(join(debian, "packages"), "utf8"));
  if (!version) throw new Error(`${debian} does not hold the package ${name}`);
  return version[1]!;
}

function writeFiles(folder: string, version: string, { debian, kubernetes }: Sources, runtime: string) {
  const copy = (source: string) => (target: string) => copyFile(source, target);
  const pack = (from: string, members: string[], prefix: string) => (target: string) =>
    run(["tar", "-C", from, "-I", "gzip -1", `--transform=s,^,${prefix},`, "-cf", target, ...members]);
  const etcd = versionOf("etcd-server", debian);

  const files = [
    ...["kubeadm", "kubelet", "kubectl"].map((name) => ({
      component: name,
      version,
      name,
      write: copy(join(kubernetes, name)),
    })),
    {
      component: "runc",
      version: versionOf("runc", debian),
      name: "runc",
      write: copy(join(debian, "usr/sbin/runc")),
    },
    {
      component: "containerd",
      version: versionOf("containerd", runtime),
      name: "containerd.tar.gz",
      write: pack(join(runtime, "usr/bin"), ["containerd", "ctr", "containerd-shim-runc-v2"], "bin/"),
    },
    {
      component: "cni-plugins",
      version: versionOf("containernetworking-plugins", debian),
      name: "cni-plugins.tgz",
      write: pack(join(debian, "usr/lib/cni"), ["."], ""),
    },
    {
      component: "etcd",
      version: etcd,
      name: "etcd.tar.gz",
      write: pack(join(debian, "usr/bin"), ["etcd", "etcdctl", "etcdutl"], `etcd-v${etcd}-linux-${ARCH}/`),
    },
  ];
  return Promise.all(
    files.map(async ({ name, write, ...identity }) => ({
      ...identity,
      ...(await store(folder, name, write)),
    })),
  );
}

async function writeImages(folder: string, version: string, sources: Sources) {
  const kubeadm = join(sources.kubernetes, "kubeadm");
  const wanted = await run([kubeadm, "config", "images", "list", `--kubernetes-version=v${version}`]);
  // kubeadm picks etcd's flags by the image's tag, so the tag must tell the truth about Debian's etcd.
  const names = wanted
    .replace(/\/etcd:.*/, `/etcd:${versionOf("etcd-server", sources.debian)}-0`)
    .split("\n");
  return Promise.all(
    [...names, BUSYBOX_IMAGE].map(async (name) => ({
      name,
      ...(await store(folder, `images/${shortName(name)}.tar`, (target) =>
        writeImage(name, target, sources),
      )),
    })),
  );
}

async function store(folder: string, name: string, write: (target: string) => Promise<unknown>) {
  const path = join(ARCH, name);
  await write(join(folder, path));
  return { arch: ARCH, path, sha256: await sha256Of(join(folder, path)) };
}

/** The folder of a bundle for one Kubernetes version. Call it beside `Lab.create`: they build in parallel. */
export async function labBundle(version = DEFAULT_VERSION, { containerd = 1 } = {}) {
  const [debian, kubernetes] = await Promise.all([
    unpackedPackages("runtime", PACKAGES.split(" ")),
    kubernetesPrograms(version),
  ]);
  const sources = { debian, kubernetes };
  const runtime = containerd === 2 ? await containerd2() : debian;
  const code = ["bundle.ts", "images.ts"].map((file) =>
    readFileSync(join(import.meta.dirname, file), "utf8"),
  );

  return cached(`bundle-${version}`, [sources, runtime, code], async (folder) => {
    await mkdir(join(folder, ARCH, "images"), { recursive: true });
    const [files, images] = await Promise.all([
      writeFiles(folder, version, sources, runtime),
      writeImages(folder, version, sources),
    ]);
    const manifest = { format: 1, kubernetes: version, files, images };
    await writeFile(join(folder, "manifest.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  });
}
