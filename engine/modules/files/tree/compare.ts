import { posix } from "node:path";
import { KeelsonError } from "../../../errors.ts";
import { childPath } from "../paths.ts";
import type { Status } from "../status.ts";
import type { Listed, Listing } from "./listing.ts";
import { parentOf, type TreeEntry } from "./tree.ts";

/** One entry of a tree, beside what the host has in its place. */
export interface Comparison<Entry extends TreeEntry = TreeEntry> {
  readonly entry: Entry;
  /** Free of links, so that a link which the tree itself changes cannot redirect a later write. */
  readonly path: string;
  readonly old: Status | undefined;
  /** "inside": it is within a directory that is itself written, and so travels with that. */
  readonly verdict: "same" | "write" | "inside";
}

export interface CompareRules {
  readonly keepExisting?: boolean;
  /** Refuse to go through a link that leads out of the root. */
  readonly confined?: boolean;
}

async function isSame(entry: TreeEntry, { status, checksum, linkTarget }: Listed): Promise<boolean> {
  if (entry.type !== status.type) return false;
  if (entry.type !== "file") return entry.linkTarget === linkTarget;
  return entry.size === status.size && checksum !== undefined && checksum === (await entry.checksum());
}

export async function compareTree<Entry extends TreeEntry>(
  entries: readonly Entry[],
  root: string,
  listing: Listing,
  { keepExisting, confined }: CompareRules,
): Promise<Comparison<Entry>[]> {
  const folders = new Map([["", { path: root, isNew: false }]]);
  const comparisons: Comparison<Entry>[] = [];
  for (const entry of entries) {
    const parent = folders.get(parentOf(entry.name));
    if (!parent) throw new KeelsonError(`Refusing to write ${entry.name}, whose parent is not a directory`);
    const path = childPath(parent.path, posix.basename(entry.name));
    const found = listing.entries.get(entry.name);
    const old = found?.status;
    const isDirectory = entry.type === "directory";

    if (isDirectory && found?.leadsTo !== undefined) {
      if (confined && !childPath(found.leadsTo, "").startsWith(childPath(root, ""))) {
        throw new KeelsonError(`Refusing to write through the link ${path}, which leads out of ${root}`);
      }
      folders.set(entry.name, { path: found.leadsTo, isNew: false });
      continue;
    }
    if (old && isDirectory !== (old.type === "directory")) {
      throw new KeelsonError(`Cannot put a ${entry.type} at ${path}, which is a ${old.type}`);
    }
    if (isDirectory) folders.set(entry.name, { path, isNew: !old });
    else if (old && keepExisting) continue;

    const verdict = parent.isNew ? "inside" : found && (await isSame(entry, found)) ? "same" : "write";
    comparisons.push({ entry, path, old, verdict });
  }
  return comparisons;
}
