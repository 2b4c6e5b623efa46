// The Dockerfile's image as nearly as a lab can make it without a builder: this machine's Node, and no apt or Perl.
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { HOME } from "../../controller/install/pod.ts";
import { scratch } from "../support/scratch.ts";
import { cached } from "./cache.ts";
import { run } from "./commands.ts";
import { unpackedPackages } from "./debian.ts";
import { ARCH, sha256Of } from "./images.ts";

const PROJECT = join(import.meta.dirname, "../..");
const UID = 10_001;

export const IMAGE_CONFIG = {
  User: `${UID}:${UID}`,
  WorkingDir: HOME,
  Entrypoint: ["tini", "--", "keelson"],
  Cmd: ["--help"],
  Env: ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"],
};

const PACKAGES =
  "ca-certificates git openssh-client tini libstdc++6 dash coreutils sed grep findutils util-linux tar gzip";
const UNUSED = [
  "usr/share/doc",
  "usr/share/man",
  "usr/share/locale",
  "usr/share/perl",
  "usr/lib/*/*perl*",
  "var/cache",
  "var/lib",
  "dev",
];

// What installing the packages, and the Dockerfile's last stage, would have done.
const CONFIGURE = `
  mkdir -p usr/local/bin etc/ssl/certs .${HOME}
  cat usr/share/ca-certificates/mozilla/*.crt >etc/ssl/certs/ca-certificates.crt
  printf '%s\\n' root:x:0:0::/root:/bin/sh keelson:x:${UID}:${UID}::${HOME}:/bin/sh >etc/passwd
  printf '%s\\n' root:x:0: keelson:x:${UID}: >etc/group
  chown ${UID}:${UID} .${HOME}
  ln -s /opt/keelson/dist/keelson.js usr/local/bin/keelson
  install "$1" usr/local/bin/node`;

/** The layer that does not change with the product. */
async function baseLayer() {
  const debian = await unpackedPackages("controller-packages", PACKAGES.split(" "));
  const folder = await cached(
    "controller-base",
    [debian, process.version, UNUSED, CONFIGURE],
    async (cwd) => {
      await run(["cp", "-a", debian, "root"], { cwd });
      await run(["sh", "-ec", `rm -rf ${UNUSED.join(" ")}\n${CONFIGURE}`, "sh", process.execPath], {
        cwd: join(cwd, "root"),
      });
      await run(["tar", "-C", "root", "--numeric-owner", "-cf", "base.tar", "."], { cwd });
      await rm(join(cwd, "root"), { recursive: true });
      await writeFile(join(cwd, "sha256"), await sha256Of(join(cwd, "base.tar")));
    },
  );
  return { folder, sha256: await readFile(join(folder, "sha256"), "utf8") };
}

/** Writes product.tar. The same files give the same bytes. */
async function productLayer(cwd: string) {
  await run([process.execPath, "scripts/stage.js", join(cwd, "opt/keelson")], { cwd: PROJECT });
  const uniform = ["--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--mode=a+rX"];
  await run(["tar", ...uniform, "-cf", "product.tar", "opt"], { cwd });
  return sha256Of(join(cwd, "product.tar"));
}

/**
 * An archive of the present build for `ctr -n k8s.io images import`, which lasts as long as this process.
 * The tag follows from the product's files, so a node never takes an older build for it.
 */
export async function controllerImage() {
  const cwd = scratch();
  const [base, product] = await Promise.all([baseLayer(), productLayer(cwd)]);
  const name = `lab.test/keelson:${product.slice(0, 12)}`;
  const rootfs = { type: "layers", diff_ids: [`sha256:${base.sha256}`, `sha256:${product}`] };
  const documents = {
    "config.json": { architecture: ARCH, os: "linux", config: IMAGE_CONFIG, rootfs },
    "manifest.json": [{ Config: "config.json", RepoTags: [name], Layers: ["base.tar", "product.tar"] }],
  };
  for (const [file, value] of Object.entries(documents))
    await writeFile(join(cwd, file), JSON.stringify(value));
  const archive = join(cwd, "image.tar");
  await run(
    ["tar", "-cf", archive, ...Object.keys(documents), "product.tar", "-C", base.folder, "base.tar"],
    { cwd },
  );
  return { name, archive };
}
