import { basename, dirname } from "node:path/posix";
import { defineModule } from "../../engine/modules/module.ts";
import type { BackupManifest } from "../backup/format.ts";
import { keepBackup } from "../host/backup.ts";
import {
  finishRestore,
  prepareRestore,
  startRestored,
  stopControlPlane,
  type Restoration,
} from "../host/restore.ts";
import { TEXTS, TIMEOUT } from "./arguments.ts";

export const kubeBackup = defineModule({
  name: "kube_backup",
  summary: "Makes an archive of a control plane's etcd data and keys.",
  showsResult: true,
  args: {
    manifest: { type: "object", description: "Describes the cluster." },
    paths: { ...TEXTS, description: "The files to include." },
    dest: { type: "string", pattern: "^/", description: "The archive." },
    on_host: {
      type: "boolean",
      default: false,
      description: "Keep it on the host, as the only file in its folder.",
    },
  },
  required: ["manifest", "paths", "dest"],
  plan({ manifest, paths, dest, on_host }, { host, signal }) {
    const request = { manifest: manifest as BackupManifest, paths };
    async function apply() {
      if (on_host) await keepBackup(host, request, dirname(dest), basename(dest));
      else await (await import("../backup/save.ts")).saveBackup(host, request, dest, signal);
      return { msg: `Saved ${dest}` };
    }
    return { change: { apply } };
  },
});

export const kubeRestore = defineModule({
  name: "kube_restore",
  summary: "One step of a restore. Every control plane has to take each before any takes the next.",
  args: {
    step: { type: "string", enum: ["prepare", "stop", "start", "finish"], description: "In this order." },
    restoration: { type: "object", description: "`kube_host.restoration`, with its files staged." },
    timeout: TIMEOUT,
  },
  required: ["step", "restoration"],
  plan({ step, restoration, timeout }, { host }) {
    const take = {
      prepare: prepareRestore,
      stop: stopControlPlane,
      start: startRestored,
      finish: finishRestore,
    }[step];
    return { change: { apply: () => take(host, restoration as Restoration, timeout) } };
  },
});
