// No registry is needed: the lab packs real programs under the image names that kubeadm asks for.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { run } from "./commands.ts";

export const ARCH = process.arch === "x64" ? "amd64" : process.arch;
export const BUSYBOX_IMAGE = "lab.test/busybox:1";

// Given an argument, pause must exit: kubeadm's upgrade check runs it with -v.
const PAUSE = `#!/usr/bin/busybox sh
[ $# = 0 ] || exit 0
trap exit TERM INT
busybox sleep 2147483647 & wait
`;

export interface Sources {
  /** Unpacked Debian packages. */
  debian: string;
  /** A folder of Kubernetes's programs and CoreDNS. */
  kubernetes: string;
}

export async function sha256Of(path: string) {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}

/** "etcd" for "registry.k8s.io/etcd:3.6.5-0". */
export const shortName = (image: string) => basename(image).replace(/:.*/, "");

/** Copies into `root` the shared libraries that a Debian `program` loads, and those that Go programs add. */
async function addLibraries(root: string, debian: string, program: string) {
  const trace = await run([
    "chroot",
    debian,
    "/usr/bin/busybox",
    "env",
    "LD_TRACE_LOADED_OBJECTS=1",
    program,
  ]);
  const loaded = trace.match(/\/\S+/g) ?? [];
  const folder = dirname(loaded.find((path) => path.endsWith("/libc.so.6"))!);
  const forGo = ["libresolv.so.2", "libpthread.so.0", "libdl.so.2"].map((name) => join(folder, name));
  await run(["cp", "-L", "--parents", ...[...loaded, ...forGo].map((path) => `.${path}`), root], {
    cwd: debian,
  });
}

/** Fills `root` with an image's files, and gives its part of the image's configuration. */
async function fill(root: string, name: string, { debian, kubernetes }: Sources) {
  const addPrograms = (...paths: string[]) =>
    run(["install", "-D", "-t", join(root, "usr/local/bin"), ...paths]);
  const addBusybox = () =>
    run(["install", "-D", join(debian, "usr/bin/busybox"), join(root, "usr/bin/busybox")]);

  switch (name) {
    case "pause":
      await addBusybox();
      await writeFile(join(root, "pause"), PAUSE);
      return { Entrypoint: ["/pause"] };
    case "busybox":
      await addBusybox();
      await run(["chroot", root, "/usr/bin/busybox", "--install", "-s", "/usr/bin"]);
      await symlink("usr/bin", join(root, "bin"));
      await mkdir(join(root, "tmp"));
      return { Cmd: ["sh"] };
    case "etcd":
      await addPrograms(...["etcd", "etcdctl", "etcdutl"].map((program) => join(debian, "usr/bin", program)));
      await addLibraries(root, debian, "/usr/bin/etcd");
      return {};
    case "kube-proxy":
      await addPrograms(join(kubernetes, name), join(debian, "usr/sbin/nft"));
      await addLibraries(root, debian, "/usr/sbin/nft");
      // Without these names nft lists numbers, and a restarted kube-proxy deletes every Service as a stranger's.
      await mkdir(join(root, "etc"), { recursive: true });
      await writeFile(join(root, "etc/protocols"), "tcp 6 TCP\nudp 17 UDP\nsctp 132 SCTP\n");
      return {};
    default:
      await addPrograms(join(kubernetes, name));
      await addLibraries(root, debian, "/usr/bin/etcd");
      return { Entrypoint: [name] };
  }
}

/** Writes a one-layer archive for `ctr images import`. It is not compressed, because CPU is what a lab lacks. */
export async function writeImage(image: string, archive: string, sources: Sources) {
  const cwd = await mkdtemp(`${archive}.parts-`);
  const root = join(cwd, "root");
  await mkdir(root);
  const config = await fill(root, shortName(image), sources);
  await run(["chmod", "-R", "u=rwx,go=rx", root]);
  if (image === BUSYBOX_IMAGE) await run(["chmod", "1777", join(root, "tmp")]);
  await run(["tar", "-C", root, "-cf", "layer.tar", "."], { cwd });

  const documents = {
    "config.json": {
      architecture: ARCH,
      os: "linux",
      config: { Env: ["PATH=/usr/local/bin:/usr/bin"], ...config },
      rootfs: { type: "layers", diff_ids: [`sha256:${await sha256Of(join(cwd, "layer.tar"))}`] },
    },
    "manifest.json": [{ Config: "config.json", RepoTags: [image], Layers: ["layer.tar"] }],
  };
  for (const [name, value] of Object.entries(documents))
    await writeFile(join(cwd, name), JSON.stringify(value));
  await run(["tar", "-cf", archive, ...Object.keys(documents), "layer.tar"], { cwd });
  await rm(cwd, { recursive: true });
}
