import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isFolder } from "../../engine/yaml/read.ts";
import { sharedPaths } from "../host/shared-files.ts";
import { localPath } from "../local-files.ts";
import { requireRunning } from "../preflight/members.ts";
import type { Running, Survey } from "../preflight/survey.ts";
import type { ClusterSettings } from "../settings.ts";
import { never, type Operation } from "./operation.ts";

/** What goes into a backup of this cluster, besides etcd's data. */
export const backupOf = ({
  version,
  endpoint,
  configurations,
  applied,
  hasBuiltinNetwork,
  members,
}: Running) => ({
  manifest: {
    format: 1,
    created: new Date().toISOString(),
    kubernetes: version,
    endpoint,
    configurations,
    applied,
    hasBuiltinNetwork,
    controlPlanes: members.map(({ name }) => name),
  },
  paths: sharedPaths(configurations.cluster),
});

/** Not beside the inventory by default, since that is often a repository. */
function destinationOf(
  { backup_path, cluster_name }: ClusterSettings,
  { folder }: Survey,
  created: string,
): string {
  const name = `${cluster_name}-${created.replaceAll(/[-:]|\.\d+/g, "")}.tar.gz`;
  if (!backup_path)
    return join(process.env.XDG_DATA_HOME || join(homedir(), ".local/share"), "keelson/backups", name);
  const path = localPath(backup_path, folder);
  return backup_path.endsWith("/") || isFolder(path) ? join(path, name) : path;
}

export const backup: Operation = {
  name: "backup",
  needsApi: true,
  locks: never,
  plan(found, findings) {
    const { settings, hosts } = found;
    const running = requireRunning(found, findings);
    if (!running || !settings) return Promise.resolve(undefined);
    for (const { failure, controlPlane } of hosts)
      if (failure && controlPlane) findings.warnings.push(failure);

    const source = running.via.find((name) => hosts.some((host) => host.name === name && host.targeted));
    if (!source) findings.refuse([], "The limit has no working control plane");
    const contents = backupOf(running);
    const dest = destinationOf(settings, found, contents.manifest.created);
    if (existsSync(dest))
      findings.refuse(
        [],
        `${dest} exists, and a backup never replaces a file`,
        "Give backup_path a folder or a new name.",
      );
    return Promise.resolve({
      cluster: { backup: { ...contents, dest } },
      hosts: source ? { [source]: { pending: true } } : {},
      headline: `Back up the cluster at ${running.endpoint}`,
      steps: [`${source}: save etcd's data and the keys to ${dest}`],
    });
  },
};
