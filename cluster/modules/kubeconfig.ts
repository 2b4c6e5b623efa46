import { randomUUID } from "node:crypto";
import { mkdir, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import { defineModule } from "../../engine/modules/module.ts";
import { runOrFail } from "../../engine/modules/remote.ts";
import { quote, sh } from "../../engine/transport/script.ts";
import { ADMIN_CONF } from "../host/paths.ts";
import { readIfPresent } from "../local-files.ts";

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
  },
  required: ["name"],
  async plan({ name, dest }, task) {
    const { operatorKubeconfig, ownerOf } = await import("../config/kubeconfig.ts");
    const adminConf = await runOrFail(task.host, `read ${ADMIN_CONF}`, sh`cat ${ADMIN_CONF}`);
    const { text, caHash, key } = operatorKubeconfig(adminConf.toString(), name);
    task.mask(key);

    const path = dest ?? join(homedir(), ".kube", `${name}-${caHash.slice(-8)}.conf`);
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
