import type { Writable } from "node:stream";
import { runOrFail } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh } from "../../engine/transport/script.ts";
import { FILES, MANIFEST, SNAPSHOT, type BackupManifest } from "../backup/format.ts";
import { etcdctl, FIND_ETCD } from "./etcd.ts";
import { write } from "./job.ts";
import { sharedPathsOn } from "./shared-files.ts";
import { ETCD_DATA } from "./static-pods.ts";

/** Writes a backup archive to standard output. etcd's container can write only to its data folder. */
const archive = (manifest: BackupManifest, paths: readonly string[]) => sh`${FIND_ETCD}
  set -e
  umask 077
  work=$(${ETCD_DATA})/keelson-backup
  exec 8<"\${work%/*}"
  flock 8
  rm -rf "$work"
  mkdir -p "$work"/${FILES}
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  ${etcdctl(["snapshot", "save", sh`"$work"/${SNAPSHOT}`])} >&2
  for path in ${paths}; do [ ! -f "$path" ] || cp -L --parents "$path" ${FILES}; done
  ${write(MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`)}
  tar -czf - ${MANIFEST} ${SNAPSHOT} ${FILES}`;

export async function streamBackup(host: Host, manifest: BackupManifest, stdout: Writable) {
  await runOrFail(host, "back up the cluster", archive(manifest, await sharedPathsOn(host)), { stdout });
}

/** Keeps a backup on the host, in place of any others in that folder. */
export async function keepBackup(host: Host, manifest: BackupManifest, folder: string, name: string) {
  const script = sh`set -e
    umask 077
    mkdir -p ${folder}
    cd ${folder}
    trap 'rm -f .partial' EXIT
    (${archive(manifest, await sharedPathsOn(host))}) >.partial
    sync .partial
    mv .partial ${name}
    find . -type f ! -name ${name} -delete`;
  await runOrFail(host, "back up the cluster", script);
}
