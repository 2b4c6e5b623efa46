// Reads what a local tar archive holds, so that a host which has it all is sent nothing.
import { createHash } from "node:crypto";
import { pipeline } from "node:stream/promises";
import { Parser } from "tar/parse";
import type { ReadEntry } from "tar/read-entry";
import { KeelsonError } from "../../../errors.ts";
import { oncePerVersion, openLocal } from "../contents.ts";
import { parentOf, type TreeEntry } from "./tree.ts";

interface Member extends Pick<ReadEntry, "path" | "type" | "mode" | "size" | "linkpath"> {
  checksum?: string;
}

const TYPES: Partial<Record<Member["type"], TreeEntry["type"]>> = {
  File: "file",
  OldFile: "file",
  Link: "file",
  Directory: "directory",
  SymbolicLink: "link",
};

/** Names that are not UTF-8, span lines or stand for sparse files may read differently on the host. */
const isPlain = ({ type, path, linkpath = "" }: Member) =>
  type in TYPES && !/[\n\ufffd]|GNUSparseFile/.test(path + linkpath);

const readMembers = oncePerVersion(async (archive): Promise<Member[] | undefined> => {
  const members: Member[] = [];
  const parser = new Parser({ strict: true, zstd: false, maxDecompressionRatio: Infinity });
  parser.on("ignoredEntry", (entry: ReadEntry) => members.push(entry));
  parser.on("entry", (entry: ReadEntry) => {
    const { path, type, mode, size, linkpath } = entry;
    const member: Member = { path, type, mode, size, linkpath };
    const hash = createHash("sha1");
    members.push(member);
    entry.on("end", () => (member.checksum = hash.digest("hex")));
    entry.on("data", (chunk) => hash.update(chunk));
  });
  try {
    await pipeline(openLocal(archive), parser as NodeJS.WritableStream);
  } catch {
    return undefined;
  }
  return members.every(isPlain) ? members : undefined;
});

/**
 * The entries that unpacking would give, or undefined if only the host's tools can say: for any format but
 * tar and gzip, and for a damaged archive.
 */
export async function indexArchive(archive: string, strip: number): Promise<TreeEntry[] | undefined> {
  const members = await readMembers(archive);
  if (!members) return undefined;
  const refuse = (why: string) => new KeelsonError(`Refusing to unpack ${archive}: ${why}`);
  const nameOf = (path: string) => {
    const parts = path.split("/").filter(Boolean);
    if (parts.includes("..")) throw refuse(`${path} leads out of the destination`);
    return parts
      .slice(strip)
      .filter((part) => part !== ".")
      .join("/");
  };

  const entries = new Map<string, TreeEntry>();
  const add = (entry: TreeEntry) => {
    const parent = parentOf(entry.name);
    if (parent && !entries.has(parent)) {
      add({ name: parent, type: "directory", mode: undefined, size: 0, checksum: () => undefined });
    }
    entries.set(entry.name, entry);
  };
  for (const { path, type, mode = 0, size, linkpath = "", checksum } of members) {
    const name = nameOf(path);
    if (name === "") continue;
    if (type === "Link") {
      const original = entries.get(nameOf(linkpath));
      if (!original) throw refuse(`${path} is a hard link to ${linkpath}, which is not in the archive`);
      add({ ...original, name });
    } else {
      const linkTarget = type === "SymbolicLink" ? linkpath : undefined;
      add({
        name,
        type: TYPES[type] ?? "file",
        mode: mode & 0o7777,
        size,
        linkTarget,
        checksum: () => checksum,
      });
    }
  }
  return [...entries.values()];
}
