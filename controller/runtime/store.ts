import { keyOf, type KubeObject } from "./objects.ts";

export type Change<Item> = readonly [now: Item | undefined, before: Item | undefined];

/** Within one kind, the API server's versions are integers that rise. */
const versionOf = ({ metadata }: KubeObject) => BigInt(metadata.resourceVersion);

/**
 * Merges a watch, which is complete but late, with the answers to our own requests, which are early but come
 * in any order. The newer always wins. `shown` is what to keep of an object, or undefined for nothing.
 */
export class Store<Item extends KubeObject> {
  readonly items = new Map<string, Item>();
  /** The watch has delivered everything up to this version. */
  position = 0n;
  /** By key, the version that an answer has shown. */
  readonly #answered = new Map<string, { readonly version: bigint; readonly list: number }>();
  /** By uid, since the answer to a deletion has no version. */
  readonly #gone = new Map<string, { readonly list: number }>();
  #listsBegun = 0;

  answered(item: Item, shown: Item | undefined): Change<Item>[] {
    const [key, version] = [keyOf(item.metadata), versionOf(item)];
    if (version <= this.position || this.#isSuperseded(key, version)) return [];
    this.#answered.set(key, { version, list: this.#listsBegun });
    return this.#put(key, shown);
  }

  answeredGone(item: Item): Change<Item>[] {
    const { metadata } = item;
    this.#gone.set(metadata.uid, { list: this.#listsBegun });
    const key = keyOf(metadata);
    // Its having existed also outdates any earlier object of that name.
    const earlier = this.answered(item, undefined);
    return this.items.get(key)?.metadata.uid === metadata.uid ? this.#put(key, undefined) : earlier;
  }

  watched(item: Item, shown: Item | undefined): Change<Item>[] {
    const key = keyOf(item.metadata);
    this.position = versionOf(item);
    if (this.#isSuperseded(key, this.position)) return [];
    this.#answered.delete(key);
    if (!shown) this.#gone.delete(item.metadata.uid);
    return this.#put(key, shown);
  }

  /** Call this before asking for a list, and its result with the list. */
  beginList(): (shown: readonly Item[], resourceVersion: string) => Change<Item>[] {
    const thisList = ++this.#listsBegun;
    return (shown, resourceVersion) => {
      // It includes all that was known before it began, even if a restored etcd has turned versions back.
      for (const notes of [this.#answered, this.#gone]) {
        for (const [id, { list }] of notes) if (list < thisList) notes.delete(id);
      }
      this.position = BigInt(resourceVersion);
      const listed = new Map(shown.map((item) => [keyOf(item.metadata), item]));
      return [...new Set([...this.items.keys(), ...listed.keys()])]
        .filter((key) => !this.#isSuperseded(key, this.position))
        .flatMap((key) => this.#put(key, listed.get(key)));
    };
  }

  #isSuperseded(key: string, version: bigint): boolean {
    return version < (this.#answered.get(key)?.version ?? 0n);
  }

  #put(key: string, item: Item | undefined): Change<Item>[] {
    const now = item && !this.#gone.has(item.metadata.uid) ? item : undefined;
    const before = this.items.get(key);
    if (now?.metadata.resourceVersion === before?.metadata.resourceVersion) return [];
    if (now) this.items.set(key, now);
    else this.items.delete(key);
    return [[now, before]];
  }
}
