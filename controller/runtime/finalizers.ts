import { isMissing, type Api } from "./api.ts";
import type { Kind, KubeObject } from "./objects.ts";

export const hasFinalizer = ({ metadata }: KubeObject, name: string): boolean =>
  metadata.finalizers?.includes(name) ?? false;

export async function addFinalizer<Item extends KubeObject>(
  api: Api,
  kind: Kind<Item>,
  object: Item,
  name: string,
): Promise<Item> {
  if (hasFinalizer(object, name)) return object;
  return api.update(kind, object, {
    metadata: { finalizers: [...(object.metadata.finalizers ?? []), name] },
  });
}

/** Gives the object as it last was, which may since have gone. */
export async function removeFinalizer<Item extends KubeObject>(
  api: Api,
  kind: Kind<Item>,
  object: Item,
  name: string,
): Promise<Item> {
  if (!hasFinalizer(object, name)) return object;
  const finalizers = object.metadata.finalizers?.filter((other) => other !== name);
  try {
    return await api.update(kind, object, { metadata: { finalizers } });
  } catch (error) {
    if (isMissing(error)) return object;
    throw error;
  }
}
