// Saves what a run has brought about, besides its own status.
import { operatorKubeconfig } from "../../cluster/config/kubeconfig.ts";
import type { Context } from "../context.ts";
import { holdFor } from "../hold.ts";
import { addPins, pinsKeys } from "../inventory/credentials.ts";
import { labelFrom, nameFrom, PLAYBOOK_LABEL } from "../names.ts";
import { INVENTORY } from "../resources/inventory.ts";
import { PLAYBOOK, type Playbook, type Result } from "../resources/playbook.ts";
import type { RunReport } from "../run/protocol.ts";
import { CONFIG_MAP, SECRET } from "../runtime/kinds.ts";
import { beside, ownedBy } from "../runtime/objects.ts";
import { encoded, keepStore } from "../stores.ts";

export const logName = ({ metadata }: Playbook): string => nameFrom(metadata.name, "-log");

/** A log that cannot be kept, as under a quota, does not hold up the run. */
export async function saveLog(
  { api, events }: Context,
  playbook: Playbook,
  { log }: RunReport,
): Promise<void> {
  const metadata = {
    ...beside(playbook, logName(playbook)),
    labels: { [PLAYBOOK_LABEL]: labelFrom(playbook.metadata.name) },
    ownerReferences: ownedBy(PLAYBOOK, playbook),
  };
  await keepStore(api, CONFIG_MAP, "log", metadata, () => ({ log })).catch((error: unknown) =>
    events.record(PLAYBOOK, playbook, "Warning", "LogNotSaved", holdFor(error).message),
  );
}

/** What the run has learnt of the Inventory's hosts: their keys, and whether they answer. */
export async function saveContacts(context: Context, playbook: Playbook, report: RunReport): Promise<void> {
  const { api, inventories, events } = context;
  const inventory = inventories.get(beside(playbook, playbook.spec.inventoryRef.name));
  if (!inventory) return;
  if (pinsKeys(inventory) && report.pinnedKeys !== "") {
    await addPins(api, inventory.metadata, report.pinnedKeys).catch((error: unknown) =>
      events.record(PLAYBOOK, playbook, "Warning", "HostKeysNotSaved", holdFor(error).message),
    );
  }
  const known = inventory.status?.unreachable ?? {};
  const changes = Object.entries(report.reached)
    .filter(
      ([host, reached]) =>
        Object.hasOwn(inventory.spec.hosts ?? {}, host) && reached === Object.hasOwn(known, host),
    )
    .map(([host, reached]) => [host, reached ? null : new Date().toISOString()] as const);
  if (changes.length > 0)
    await api.patchStatus(INVENTORY, inventory.metadata, {
      status: { unreachable: Object.fromEntries(changes) },
    });
}

/** The result of a run that succeeded, once its kubeconfig is in the Secret that asked for it. */
export async function withKubeconfig(
  { api }: Context,
  playbook: Playbook,
  result: Result,
  text = "",
): Promise<Result> {
  const { kubeconfigSecretRef, check } = playbook.spec;
  if (!kubeconfigSecretRef || check) return result;
  const failed = (message: string): Result => ({
    ...result,
    reason: "TaskFailed",
    untouched: false,
    message,
  });
  if (text === "") return failed("It wrote no kubeconfig to kubeconfig_path");
  try {
    const { name } = kubeconfigSecretRef;
    const { text: value, caHash } = operatorKubeconfig(text, name.replace(/-kubeconfig$/, ""));
    await keepStore(api, SECRET, "kubeconfig", beside(playbook, name), () => ({ value: encoded(value) }));
    return { ...result, caHash };
  } catch (error) {
    return failed(`Its kubeconfig was not saved: ${holdFor(error).message}`);
  }
}
