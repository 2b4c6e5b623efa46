import { ownerOf } from "../config/kubeconfig.ts";
import { localPath, readIfPresent } from "../local-files.ts";
import type { Findings } from "../problems.ts";
import type { Survey } from "./survey.ts";

/** Where the user wants the operator's kubeconfig. Null stands for the default. */
export const kubeconfigPathOf = ({ settings, folder }: Survey): string | null =>
  settings?.kubeconfig_path ? localPath(settings.kubeconfig_path, folder) : null;

export async function checkKubeconfig(found: Survey, caHash: string | undefined, findings: Findings) {
  const path = kubeconfigPathOf(found);
  const text = path && (await findings.attempt([], () => readIfPresent(path)));
  if (!text || ownerOf(text, caHash) !== "foreign") return;
  findings.refuse(
    [],
    `${path} exists and is not this cluster's kubeconfig`,
    "Move it away, or choose another kubeconfig_path.",
  );
}
