import { memo } from "../memo.ts";

interface Revision {
  readonly first: unknown;
  last?: unknown;
}

/** Writes that can be taken back. Values in between are not kept, since a loop may build thousands. */
export class Journal {
  readonly #revisions = new Map<Map<string, unknown>, Map<string, Revision>>();

  set<Item>(table: Map<string, Item>, name: string, value: Item): void {
    const revisions = memo(this.#revisions, table, () => new Map<string, Revision>());
    memo(revisions, name, (): Revision => ({ first: table.get(name) })).last = value;
    table.set(name, value);
  }

  /** Leaves alone what others have written since. */
  undo(): void {
    for (const [table, revisions] of this.#revisions) {
      for (const [name, { first, last }] of revisions) {
        if (table.get(name) !== last) continue;
        if (first === undefined) table.delete(name);
        else table.set(name, first);
      }
    }
  }
}
