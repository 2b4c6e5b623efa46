// Keeps the Secrets and ConfigMaps that a cleanup will need from being deleted before it.
import { digestOf } from "./names.ts";
import { GROUP } from "./resources/schema.ts";
import type { Api } from "./runtime/api.ts";
import { addFinalizer, removeFinalizer } from "./runtime/finalizers.ts";
import { beside, isDeleting, type Kind, type KubeObject } from "./runtime/objects.ts";
import { kindOf, nameOf, type StoreRef } from "./stores.ts";

/** Lists what bears this object's finalizer, so that it can be lifted once the spec no longer names it. */
const PROTECTS = `${GROUP}/protects-v1`;

const idOf = (ref: StoreRef) => `${ref.secretRef ? "secret" : "configmap"}/${nameOf(ref)}`;

function refOf(id: string): StoreRef {
  const [kind, name = ""] = id.split("/");
  return kind === "secret" ? { secretRef: { name } } : { configMapRef: { name } };
}

/** Gives exactly the objects in `refs` a finalizer in `user`'s name. */
export async function protect<User extends KubeObject>(
  api: Api,
  kind: Kind<User>,
  user: User,
  refs: readonly StoreRef[],
): Promise<User> {
  const finalizer = `${GROUP}/used-by-${digestOf(kind.kind, user.metadata.name)}`;
  const listed = (object: User) => object.metadata.annotations?.[PROTECTS] ?? "";
  async function list(object: User, ids: Iterable<string>) {
    const text = [...ids].sort().join(",");
    if (text === listed(object)) return object;
    return api.update(kind, object, { metadata: { annotations: { [PROTECTS]: text || null } } });
  }

  const wanted = new Set(refs.map(idOf));
  const all = new Set([...wanted, ...(listed(user).match(/(secret|configmap)\/[a-z0-9][a-z0-9.-]*/g) ?? [])]);
  const announced = await list(user, all);
  for (const id of all) {
    const ref = refOf(id);
    const store = await api.get(kindOf(ref), beside(user, nameOf(ref)));
    if (!store) continue;
    if (!wanted.has(id)) await removeFinalizer(api, kindOf(ref), store, finalizer);
    else if (!isDeleting(store)) await addFinalizer(api, kindOf(ref), store, finalizer);
  }
  return list(announced, wanted);
}
