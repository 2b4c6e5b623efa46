import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host, Upload } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { artifactSize, openArtifact } from "../artifacts/cache.ts";
import type { LocalFile } from "../plan.ts";
import { ENVIRONMENT, INSTALLED, STAGED } from "./paths.ts";

type Program = LocalFile & { readonly component: string };

/** Where an artifact goes. `members` is the folder to take from an archive; without it, it is one program. */
export interface Placement {
  readonly dest: string;
  readonly members?: string;
}

// A receipt names the artifact and describes the files that it made, so that nothing is hashed or sent twice.
export const receiptHeader = ({ sha256 }: LocalFile) => `format=1 sha256=${sha256}`;
const DESCRIBE = sh`stat -c '%s %Y %a %n'`;

export async function uploadOf(file: LocalFile): Promise<Upload> {
  return { size: await artifactSize(file), open: () => openArtifact(file) };
}

export const stagedPath = ({ sha256 }: LocalFile): string => `${STAGED}/${sha256}`;

export async function isStaged(host: Host, file: LocalFile): Promise<boolean> {
  return (await host.run(sh`[ -e ${stagedPath(file)} ]`)).status === 0;
}

/** Takes a lock, and leaves the file, verified, at $stage/download. Names are fixed, so a killed run leaves no litter. */
export const receive = (file: LocalFile, stage: string) => sh`${ENVIRONMENT}
  set -e
  umask 022
  stage=${stage}
  mkdir -p ${INSTALLED}
  exec 8>${INSTALLED}/.lock
  flock 8
  rm -rf "$stage"
  mkdir -m 700 -p "$stage"
  mkdir "$stage/files"
  trap 'rm -rf "$stage"' EXIT
  if [ -e ${stagedPath(file)} ]; then cp ${stagedPath(file)} "$stage/download"; else cat >"$stage/download"; fi
  found=$(sha256sum <"$stage/download")
  if [ "\${found%% *}" != ${file.sha256} ]; then
    rm -f ${stagedPath(file)}
    echo "The file that arrived has the SHA-256 \${found%% *}, not" ${file.sha256} >&2; exit 1
  fi`;

/** Keeps a file on the host, so that a later step needs no transfer. */
export async function stage(host: Host, file: LocalFile): Promise<void> {
  const script = sh`${receive(file, `${INSTALLED}/.stage`)}
    install -d -m 700 ${STAGED}
    chmod 700 "$stage/download"
    mv "$stage/download" ${stagedPath(file)}`;
  await runOrFail(host, `send ${file.path}`, script, { stdin: await uploadOf(file) });
}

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
  const stdin = (await isStaged(host, artifact)) ? undefined : await uploadOf(artifact);
  await runOrFail(host, `install ${component}`, script, { stdin });
}
