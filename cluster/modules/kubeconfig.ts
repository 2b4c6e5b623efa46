import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import { mkdir, realpath, rename, rm, stat, writeFile } from "../../engine/files.ts";
import { defineModule } from "../../engine/modules/module.ts";
import { runOrFail } from "../../engine/modules/remote.ts";
import { quote, sh } from "../../engine/transport/script.ts";
import { ADMIN_CONF } from "../host/paths.ts";
import { defaultKubeconfigPath, readIfPresent } from "../local-files.ts";
import { anyHost } from "../host/any-host.ts";
import { VIA } from "./arguments.ts";

async function writePrivately(link: string, text: string) {
  const path = await realpath(link).catch(() => link);
  const temporary = `${path}.${randomUUID()}`;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(temporary, text, { mode: 0o600, flag: "wx" });
    await rename(temporary, path).finally(() => rm(temporary, { force: true }));
  } catch (cause) {
    throw new KeelsonError(`Could not write ${path}: ${messageOf(cause)}`, { cause });
  }
}

export const kubeconfig = defineModule({
  name: "kubeconfig",
  summary: "Writes the operator's kubeconfig on this machine, from a control-plane host's admin.conf.",
  showsResult: true,
  args: {
    name: { type: "string", description: "The name of the cluster and its context." },
    dest: { type: "string", description: "By default ~/.kube/NAME-HASH.conf, where HASH identifies the CA." },
    via: VIA,
  },
  required: ["name", "via"],
  async plan({ name, dest, via }, task) {
    const { operatorKubeconfig, ownerOf } = await import("../config/kubeconfig.ts");
    const adminConf = await runOrFail(anyHost(task, via), `read ${ADMIN_CONF}`, sh`cat ${ADMIN_CONF}`);
    const { text, caHash, key } = operatorKubeconfig(adminConf.toString(), name);
    task.mask(key);

    const path = dest ?? defaultKubeconfigPath(name, caHash);
    const existing = await readIfPresent(path);
    const owner = ownerOf(existing, caHash);
    if (owner === "foreign") {
      throw new KeelsonError(`${path} exists and is not this cluster's kubeconfig`, {
        hint: "Move it away, or choose another kubeconfig_path.",
      });
    }
    const result = { msg: `Next: kubectl --kubeconfig ${quote(path)} get nodes` };
    const isCurrent = existing === text && ((await stat(path)).mode & 0o077) === 0;
    if (owner === "users" || isCurrent) return { result };
    return { result, change: { apply: () => writePrivately(path, text) } };
  },
});

export const kubeconfigRemoval = defineModule({
  name: "kubeconfig_removal",
  summary: "Removes the operator's kubeconfig for a cluster that is going, if it is as Keelson wrote it.",
  args: {
    dest: { type: "string", description: "Its path on this machine." },
    ca_hash: { type: "string", description: "Identifies the cluster." },
  },
  required: ["dest", "ca_hash"],
  async plan({ dest, ca_hash }) {
    const { ownerOf } = await import("../config/kubeconfig.ts");
    const existing = await readIfPresent(dest);
    if (existing.trim() === "" || ownerOf(existing, ca_hash) !== "ours") return {};
    return { change: { apply: async () => rm(await realpath(dest)) } };
  },
});
