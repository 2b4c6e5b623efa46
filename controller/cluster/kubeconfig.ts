// The Secret with a cluster's kubeconfig. Its control planes' Playbooks write it.
import { operatorKubeconfig } from "../../cluster/config/kubeconfig.ts";
import { KeelsonError } from "../../engine/errors.ts";
import { nameFrom } from "../names.ts";
import type { Cluster } from "../resources/cluster.ts";
import type { Observation } from "../runtime/conditions.ts";
import type { Secret } from "../runtime/kinds.ts";
import { beside, type Name } from "../runtime/objects.ts";
import { holds, secretText } from "../stores.ts";

const EXPIRING_MS = 30 * 86_400_000;

export const kubeconfigName = (cluster: Cluster): Name =>
  beside(cluster, nameFrom(cluster.metadata.name, "-kubeconfig"));

export type Kubeconfig = ReturnType<typeof operatorKubeconfig>;

/** A tenant can edit the Secret, so only its server, inline CA and inline credentials are taken. */
export function kubeconfigIn(
  secret: Secret | undefined,
  cluster: Cluster,
  caHash: string | undefined,
): Kubeconfig | undefined {
  try {
    const kubeconfig = operatorKubeconfig(secretText(secret, "value"), cluster.metadata.name);
    return kubeconfig.caHash === caHash && kubeconfig.expires ? kubeconfig : undefined;
  } catch (error) {
    if (error instanceof KeelsonError) return undefined;
    throw error;
  }
}

/** A machine runs renew_certs when this says `Missing` or `Expiring`. */
export function kubeconfigCondition(
  secret: Secret | undefined,
  kubeconfig: Kubeconfig | undefined,
  caHash: string | undefined,
): Observation {
  const state = (status: boolean, reason: string, message?: string) => ({
    type: "KubeconfigAvailable",
    status,
    reason,
    message,
  });
  if (secret && !holds(secret, "kubeconfig")) {
    return state(
      false,
      "NameTaken",
      `The Secret ${secret.metadata.name} exists, and is not Keelson's to overwrite`,
    );
  }
  if (!caHash) return state(false, "NotInitialized");
  if (!kubeconfig?.expires) return state(false, "Missing", "A control plane will write it again");
  const isExpiring = Date.parse(kubeconfig.expires) - Date.now() < EXPIRING_MS;
  return state(!isExpiring, isExpiring ? "Expiring" : "Fresh", `It is valid until ${kubeconfig.expires}`);
}
