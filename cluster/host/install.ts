import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host, Upload } from "../../engine/transport/host.ts";
import { Script, sh } from "../../engine/transport/script.ts";
import type { Image, LocalFile } from "../plan.ts";
import { ENVIRONMENT, INSTALLED } from "./paths.ts";

type Program = LocalFile & { readonly component: string };

/** Where an artifact goes. `members` is the folder to take from an archive; without it, it is one program. */
export interface Placement {
  readonly dest: string;
  readonly members?: string;
}

// A receipt names the artifact and describes the files that it made, so that nothing is hashed or sent twice.
const receiptHeader = ({ sha256 }: LocalFile) => `format=1 sha256=${sha256}`;
const DESCRIBE = sh`stat -c '%s %Y %a %n'`;

async function uploadOf({ path }: LocalFile): Promise<Upload> {
  return { size: (await stat(path)).size, open: () => createReadStream(path, { highWaterMark: 1 << 20 }) };
}

/** Leaves standard input, verified, at $stage/download. The name is fixed, so a killed run leaves no litter. */
const receive = (file: LocalFile, stage: string) => sh`${ENVIRONMENT}
  set -e
  umask 022
  stage=${stage}
  mkdir -p ${INSTALLED}
  exec 8>${INSTALLED}/.lock
  flock 8
  rm -rf "$stage"
  mkdir -p "$stage/files"
  trap 'rm -rf "$stage"' EXIT
  cat >"$stage/download"
  found=$(sha256sum <"$stage/download")
  if [ "\${found%% *}" != ${file.sha256} ]; then
    echo "The file that arrived has the SHA-256 \${found%% *}, not" ${file.sha256} >&2; exit 1
  fi`;

export async function isInstalled(host: Host, artifact: Program, { dest }: Placement): Promise<boolean> {
  const receipt = `${INSTALLED}/${artifact.component}`;
  const { status } = await host.run(sh`cd ${dest} && [ -s ${receipt} ] &&
    now=$(echo ${receiptHeader(artifact)}; tail -n +2 ${receipt} | cut -d ' ' -f 4- | xargs -d '\\n' ${DESCRIBE} --) &&
    [ "$now" = "$(cat ${receipt})" ]`);
  return status === 0;
}

/** Each file is replaced by a rename, so none is ever half written, and a running program is not disturbed. */
export async function install(host: Host, artifact: Program, { dest, members }: Placement): Promise<void> {
  const { component } = artifact;
  const unpack =
    members === undefined
      ? sh`chmod 755 "$stage/download"; mv "$stage/download" "$stage/files/"${component}; cd "$stage/files"`
      : sh`tar -xzf "$stage/download" -C "$stage/files" --no-same-owner --no-same-permissions
          cd "$stage/files/"${members}`;
  const script = sh`${receive(artifact, `${dest}/.keelson-stage`)}
    ${unpack}
    { echo ${receiptHeader(artifact)}; ${DESCRIBE} -- *; } >${INSTALLED}/.new
    sync -- * ${INSTALLED}/.new
    mv -f -- * ${dest}
    mv ${INSTALLED}/.new ${INSTALLED}/${component}`;
  await runOrFail(host, `install ${component}`, script, { stdin: await uploadOf(artifact) });
}

const CTR = sh`ctr --namespace k8s.io images`;
const imageReceipt = ({ name }: Image) => `${INSTALLED}/image-${encodeURIComponent(name)}`;

/** The images that containerd does not hold, or holds from another archive. */
export async function missingImages(host: Host, images: readonly Image[]): Promise<Image[]> {
  const checks = images.map(
    (image) => sh`if grep -qsxF ${receiptHeader(image)} ${imageReceipt(image)} &&
      echo "$held" | grep -qxF ${image.name}; then echo ${image.name}; fi`,
  );
  const script = sh`${ENVIRONMENT}
    [ -S /run/containerd/containerd.sock ] || exit 0
    held=$(${CTR} list --quiet) || exit
    ${Script.join(checks)}`;
  const present = (await runOrFail(host, "list containerd's images", script)).toString().split("\n");
  return images.filter(({ name }) => !present.includes(name));
}

/** The image is pinned: were kubelet to collect it, an offline host could not get it back. */
export async function importImage(host: Host, image: Image): Promise<void> {
  const script = sh`${receive(image, `${INSTALLED}/.stage`)}
    ${CTR} import "$stage/download"
    ${CTR} label ${image.name} io.cri-containerd.pinned=pinned
    echo ${receiptHeader(image)} >${imageReceipt(image)}`;
  await runOrFail(host, `import the image ${image.name}`, script, { stdin: await uploadOf(image) });
}
