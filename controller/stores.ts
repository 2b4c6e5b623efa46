// Secrets and ConfigMaps: those that users refer to, and those that the controller keeps.
import { isDeepStrictEqual } from "node:util";
import { Held } from "./hold.ts";
import { CONTENT_LABEL } from "./names.ts";
import type { Api } from "./runtime/api.ts";
import { CONFIG_MAP, SECRET, type ConfigMap, type Secret } from "./runtime/kinds.ts";
import type { Draft, Kind, KubeObject, Name, TextMap } from "./runtime/objects.ts";

/** Names one of the two. */
export interface StoreRef {
  readonly configMapRef?: { readonly name: string };
  readonly secretRef?: { readonly name: string };
}

export type Store = Secret | ConfigMap;

export const kindOf = ({ secretRef }: StoreRef): Kind<Store> => (secretRef ? SECRET : CONFIG_MAP);
export const nameOf = ({ secretRef, configMapRef }: StoreRef): string =>
  (secretRef ?? configMapRef)?.name ?? "";
export const titleOf = (ref: StoreRef): string => `${kindOf(ref).kind} ${nameOf(ref)}`;

const bytesOf = (texts: TextMap | undefined, encoding: BufferEncoding) =>
  Object.entries(texts ?? {}).map(([key, text]) => [key, Buffer.from(text, encoding)] as const);

export const encoded = (content: string | Buffer): string => Buffer.from(content).toString("base64");

export const secretText = (secret: Secret | undefined, key: string): string =>
  Buffer.from(secret?.data?.[key] ?? "", "base64").toString();

/** The keys of a Secret or ConfigMap that has to exist. With `key`, only that one, which has to as well. */
export async function readStore(
  api: Api,
  namespace: string,
  ref: StoreRef & { readonly key?: string },
): Promise<Map<string, Buffer>> {
  const store: ConfigMap | undefined = await api.get(kindOf(ref), { namespace, name: nameOf(ref) });
  if (!store) throw new Held("ReferenceMissing", `The ${titleOf(ref)} does not exist`);
  const all = [
    ...bytesOf(store.data, ref.secretRef ? "base64" : "utf8"),
    ...bytesOf(store.binaryData, "base64"),
  ];
  if (ref.key === undefined) return new Map(all);
  const chosen = all.filter(([key]) => key === ref.key);
  if (chosen.length === 0) throw new Held("ReferenceMissing", `The ${titleOf(ref)} has no key '${ref.key}'`);
  return new Map(chosen);
}

export const holds = (store: KubeObject | undefined, content: string): boolean =>
  store?.metadata.labels?.[CONTENT_LABEL] === content;

/** Creates or updates a Secret or ConfigMap of ours. `dataFor` is given the present data. */
export async function keepStore(
  api: Api,
  kind: Kind<Store>,
  content: string,
  metadata: Draft<Store>["metadata"],
  dataFor: (present: TextMap) => TextMap,
): Promise<void> {
  const present = await api.get(kind, metadata);
  const data = dataFor(present?.data ?? {});
  const labelled = { ...metadata, labels: { ...metadata.labels, [CONTENT_LABEL]: content } };
  if (!present) await api.create(kind, { metadata: labelled, data });
  else if (!holds(present, content)) {
    throw new Held(
      "NameTaken",
      `The ${kind.kind} ${metadata.name} exists, and is not Keelson's to overwrite`,
    );
  } else if (!isDeepStrictEqual(present.data, data))
    await api.update(kind, present, { metadata: labelled, data });
}

export async function deleteStore(api: Api, kind: Kind<Store>, content: string, name: Name): Promise<void> {
  const present = await api.get(kind, name);
  if (present && holds(present, content)) await api.delete(kind, present);
}
