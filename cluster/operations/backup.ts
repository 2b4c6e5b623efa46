import { homedir } from "node:os";
import { join } from "node:path";
import { liesIn } from "../../engine/confinement.ts";
import { existsSync } from "../../engine/files.ts";
import { isFolder } from "../../engine/yaml/read.ts";
import { fileNameOf, localPath } from "../local-files.ts";
import { apiServerEdits } from "../preflight/drift.ts";
import { requireRunning } from "../preflight/members.ts";
import type { Running } from "../preflight/survey.ts";
import { Findings } from "../problems.ts";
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
});

/** Not beside the inventory by default, since that is often a repository. */
function destinationOf({ backup_path, cluster_name }: ClusterSettings, created: string): string {
  const name = fileNameOf(cluster_name, `${created.replaceAll(/[-:]|\.\d+/g, "")}.tar.gz`);
  if (!backup_path)
    return join(process.env.XDG_DATA_HOME || join(homedir(), ".local/share"), "keelson/backups", name);
  const path = localPath(backup_path, ".");
  return backup_path.endsWith("/") || isFolder(path) ? join(path, name) : path;
}

export const backup: Operation = {
  name: "backup",
  needsApi: true,
  locks: never,
  async plan(found, findings, probe) {
    const { settings, hosts } = found;
    const running = requireRunning(found, findings);
    if (!running || !settings) return undefined;
    for (const { failure, controlPlane } of hosts)
      if (failure && controlPlane) findings.warnings.push(failure);

    const source = running.via.find((name) => hosts.some((host) => host.name === name && host.targeted));
    if (!source) findings.refuse([], "The limit has no working control plane");
    // Whatever is wrong with a cluster, it must still be possible to back it up.
    const edits = await new Findings().attempt([], () => apiServerEdits(found, probe));
    if (edits)
      findings.warn(
        [],
        `A restore on bare hosts would lack ${edits}`,
        "Put that in the inventory, and run reconfigure.",
      );
    const contents = backupOf(running);
    const dest = destinationOf(settings, contents.manifest.created);
    const { scratchFolder } = probe;
    if (scratchFolder && (!settings.backup_path || liesIn([scratchFolder], dest))) {
      const hint = "Use `executor: Job`, with a backup_path on a volume that its pod mounts.";
      findings.refuse([], "The backup would be lost when this run ends", hint);
    }
    if (existsSync(dest))
      findings.refuse(
        [],
        `${dest} exists, and a backup never replaces a file`,
        "Give backup_path a folder or a new name.",
      );
    return {
      cluster: { backup: { ...contents, dest } },
      hosts: source ? { [source]: { pending: true } } : {},
      headline: `Back up the cluster at ${running.endpoint}`,
      steps: [`${source}: save etcd's data and the keys to ${dest}`],
    };
  },
};
