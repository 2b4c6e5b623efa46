// What stat and find have in common.
import { memo } from "../../memo.ts";
import type { ValueMap } from "../../values.ts";
import { formatMode } from "./mode.ts";
import { CHECKSUM_ALGORITHMS } from "./observe-path.ts";
import type { Status } from "./status.ts";

export const CHECKSUM_ALGORITHM_ARG = {
  type: "string",
  enum: CHECKSUM_ALGORITHMS,
  default: "sha1",
  aliases: ["checksum", "checksum_algo"],
  description: "The kind of checksum.",
} as const;

const TYPE_FLAGS = {
  isreg: "file",
  isdir: "directory",
  islnk: "link",
  ischr: "character device",
  isblk: "block device",
  isfifo: "fifo",
  issock: "socket",
};

/** From the highest bit of a mode to the lowest. Ansible has no name for the sticky bit. */
const MODE_FLAGS = [
  "isuid",
  "isgid",
  "",
  "rusr",
  "wusr",
  "xusr",
  "rgrp",
  "wgrp",
  "xgrp",
  "roth",
  "woth",
  "xoth",
];

const knownFlags = new Map<string, ValueMap>();

const flagsOf = ({ type, mode }: Status) =>
  memo(knownFlags, `${type} ${mode}`, () => ({
    ...Object.fromEntries(Object.entries(TYPE_FLAGS).map(([flag, each]) => [flag, type === each])),
    ...Object.fromEntries(
      MODE_FLAGS.flatMap((flag, at) => (flag ? [[flag, (mode & (0o4000 >> at)) !== 0]] : [])),
    ),
    mode: formatMode(mode),
  }));

/** Ansible's fields for a path. An owner or group without a name is reported as `nameless`. */
export function statFields(path: string, status: Status, nameless?: string): ValueMap {
  const { uid, gid, owner, group } = status;
  const unnamed = nameless !== undefined && { pw_name: nameless, gr_name: nameless };
  return {
    path,
    ...flagsOf(status),
    uid,
    gid,
    ...unnamed,
    ...(owner !== String(uid) && { pw_name: owner }),
    ...(group !== String(gid) && { gr_name: group }),
    size: status.size,
    inode: Number(status.inode),
    dev: status.device,
    nlink: status.links,
    atime: status.accessed.seconds,
    mtime: status.modified.seconds,
    ctime: status.changed.seconds,
  };
}
