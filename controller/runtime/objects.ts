// What every Kubernetes object has. Timestamps are RFC 3339 text.

export type TextMap = Readonly<Record<string, string>>;

export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  readonly controller?: boolean;
}

export interface Metadata {
  readonly name: string;
  /** Absent for kinds that have none. */
  readonly namespace: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly generation?: number;
  readonly creationTimestamp: string;
  readonly deletionTimestamp?: string;
  readonly labels?: TextMap;
  readonly annotations?: TextMap;
  readonly finalizers?: readonly string[];
  readonly ownerReferences?: readonly OwnerReference[];
}

export interface KubeObject {
  readonly metadata: Metadata;
}

/** Where the API keeps objects of one type. */
export interface Kind<Item extends KubeObject = KubeObject> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  /** Never set: it only carries the type. */
  readonly item?: Item;
}

export type Name = Pick<Metadata, "name" | "namespace">;

/** An object that is yet to be created. */
export type Draft<Item extends KubeObject> = Partial<Omit<Item, "metadata">> & {
  readonly metadata: Name & Partial<Metadata>;
};

export const keyOf = ({ namespace, name }: Name): string => (namespace ? `${namespace}/${name}` : name);

/** The name of another object in the same namespace. References never leave it. */
export const beside = ({ metadata }: KubeObject, name: string): Name => ({
  namespace: metadata.namespace,
  name,
});

export const isDeleting = ({ metadata }: KubeObject): boolean => metadata.deletionTimestamp !== undefined;

export const ownedBy = (
  { apiVersion, kind }: Kind,
  { metadata: { name, uid } }: KubeObject,
): OwnerReference[] => [{ apiVersion, kind, name, uid, controller: true }];

export const controllerOf = ({ metadata }: KubeObject): OwnerReference | undefined =>
  metadata.ownerReferences?.find(({ controller }) => controller);

export const owns = (owner: KubeObject, object: KubeObject): boolean =>
  controllerOf(object)?.uid === owner.metadata.uid;
