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
import { TIMEOUT } from "./arguments.ts";

export const kubeBackup = defineModule({
  name: "kube_backup",
  summary: "Makes an archive of a control plane's etcd data and keys.",
  showsResult: true,
  args: {
    manifest: { type: "object", description: "Describes the cluster." },
    dest: { type: "string", pattern: "^/", description: "The archive." },
    on_host: {
      type: "boolean",
      default: false,
      description: "Keep it on the host, as the only file in its folder.",
    },
  },
  required: ["manifest", "dest"],
  plan({ dest, on_host, ...args }, { host, signal }) {
    const manifest = args.manifest as BackupManifest;
    async function apply() {
      if (on_host) await keepBackup(host, manifest, dirname(dest), basename(dest));
      else await (await import("../backup/save.ts")).saveBackup(host, manifest, dest, signal);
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
