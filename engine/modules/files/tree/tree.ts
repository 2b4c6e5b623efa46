import type { RunOptions } from "../../../transport/host.ts";
import type { Script } from "../../../transport/script.ts";
import type { FileType } from "../status.ts";
import type { Listing } from "./listing.ts";

export interface TreeEntry {
  /** The path from the tree's root. */
  readonly name: string;
  readonly type: FileType;
  /** Undefined for a directory that an archive only implies. */
  readonly mode: number | undefined;
  readonly size: number;
  readonly linkTarget?: string;
  checksum(): string | undefined | Promise<string>;
  /** For diffs, where the contents are at hand. */
  read?(): unknown;
}

/** Files, directories and links to put on a host, from wherever they come. */
export interface Tree<Entry extends TreeEntry = TreeEntry> {
  /** Each comes after its parent. */
  readonly entries: readonly Entry[];
  /** How to build `./tree` on the host with at least these entries, and nothing else in new directories. */
  build(entries: readonly Entry[]): Promise<Recipe> | Recipe;
}

export interface Recipe {
  readonly commands: readonly Script[];
  readonly stdin?: RunOptions["stdin"];
}

export const parentOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf("/")));

export const stagedPath = (name: string): string => `tree/${name}`;

export const entriesListed = ({ entries }: Listing): TreeEntry[] =>
  Array.from(entries, ([name, { status, checksum, linkTarget }]) => {
    const { type, mode, size } = status;
    return { name, type, mode, size, linkTarget, checksum: () => checksum };
  });
