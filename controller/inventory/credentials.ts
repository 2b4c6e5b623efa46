// How runs log in to an Inventory's hosts, and how they know them.
import { Held } from "../hold.ts";
import { nameFrom } from "../names.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { Credentials } from "../run/protocol.ts";
import type { Api } from "../runtime/api.ts";
import { CONFIG_MAP } from "../runtime/kinds.ts";
import type { Name } from "../runtime/objects.ts";
import { keepStore, readStore, type StoreRef } from "../stores.ts";
import type { InventorySpec } from "./hosts.ts";

const KEYS = ["ssh-privatekey", "password", "become-password", "known_hosts"];

export const secretsOf = ({ credentialsRef, hostCredentials = {} }: InventorySpec): StoreRef[] =>
  [credentialsRef, ...Object.values(hostCredentials)].flatMap((secretRef) =>
    secretRef ? { secretRef } : [],
  );

/** A Secret's keys as text. */
export async function readCredentials(api: Api, namespace: string, name: string): Promise<Credentials> {
  const keys = await readStore(api, namespace, { secretRef: { name } });
  return Object.fromEntries(Array.from(keys, ([key, bytes]) => [key, bytes.toString()]));
}

/** Throws if a Secret is missing, or gives no way to log in. */
export async function credentialsOf(api: Api, namespace: string, spec: InventorySpec) {
  const byName = new Map<string | undefined, Credentials>();
  for (const name of new Set(secretsOf(spec).map(({ secretRef }) => secretRef?.name ?? ""))) {
    const all = await readCredentials(api, namespace, name);
    if (!KEYS.some((key) => all[key])) {
      throw new Held("InvalidCredentials", `The Secret ${name} has none of the keys ${KEYS.join(", ")}`);
    }
    byName.set(name, Object.fromEntries(KEYS.map((key) => [key, all[key]])));
  }
  const own = Object.entries(spec.hostCredentials ?? {});
  return {
    credentials: byName.get(spec.credentialsRef?.name) ?? {},
    hostCredentials: Object.fromEntries(own.map(([host, { name }]) => [host, byName.get(name) ?? {}])),
  };
}

/** It has no owner, so that an Inventory which is applied afresh still knows its hosts. */
const pinsOf = ({ namespace, name }: Name): Name => ({ namespace, name: nameFrom(name, "-host-keys") });

export const pinsKeys = ({ spec }: Inventory): boolean => spec.hostKeys === "PinOnFirstContact";

export const readPins = async (api: Api, inventory: Name): Promise<string> =>
  (await api.get(CONFIG_MAP, pinsOf(inventory)))?.data?.known_hosts ?? "";

/** A host's first key stands, even if two runs met it at once. */
export function addPins(api: Api, inventory: Name, lines: string): Promise<void> {
  const hostIn = (line: string) => line.split(" ")[0];
  const linesOf = (text: string) => text.split("\n").filter((line) => line.trim() !== "");
  return keepStore(api, CONFIG_MAP, "host-keys", pinsOf(inventory), ({ known_hosts = "" }) => {
    const pinned = new Set(linesOf(known_hosts).map(hostIn));
    const all = [...linesOf(known_hosts), ...linesOf(lines).filter((line) => !pinned.has(hostIn(line)))];
    return { known_hosts: `${all.join("\n")}\n` };
  });
}
