import { KeelsonError } from "../../errors.ts";
import type { ValueMap } from "../../values.ts";
import { formatMode } from "./mode.ts";

const TYPES = {
  0x1: "fifo",
  0x2: "character device",
  0x4: "directory",
  0x6: "block device",
  0x8: "file",
  0xa: "link",
  0xc: "socket",
} as const;

export type FileType = (typeof TYPES)[keyof typeof TYPES];

export interface Timestamp {
  readonly seconds: number;
  /** In the host's time zone, as `touch -t` takes it. */
  readonly local: string;
}

/** What `stat` says of a path itself, never of a link's target. */
export interface Status {
  readonly type: FileType;
  readonly mode: number;
  readonly size: number;
  readonly uid: number;
  readonly gid: number;
  /** The name, or the number if there is none. */
  readonly owner: string;
  readonly group: string;
  readonly links: number;
  /** Text, because a number cannot hold every inode exactly. */
  readonly inode: string;
  readonly device: number;
  readonly blocks: number;
  readonly blockSize: number;
  readonly accessed: Timestamp;
  readonly modified: Timestamp;
  readonly changed: Timestamp;
}

/** For `stat -c`, in coreutils and BusyBox alike. The size is first, for scripts to cut out. */
export const STATUS_FORMAT = "%s|%f|%u|%g|%U|%G|%h|%i|%d|%b|%o|%X %x|%Y %y|%Z %z";

function parseTimestamp(text = ""): Timestamp {
  const [, whole, minute = "", second, fraction = 0] = /^(\S+) (\S+ \d+:\d+):(\d+)(\.\d+)?/.exec(text) ?? [];
  return { seconds: Number(whole) + Number(fraction), local: `${minute.replace(/\D/g, "")}.${second}` };
}

export function parseStatus(line: string): Status {
  const [size, raw = "", uid = "", gid = "", owner, group, links, inode = "", device, ...rest] =
    line.split("|");
  const [blocks, blockSize, accessed, modified, changed] = rest;
  const bits = Number.parseInt(raw, 16);
  const type = (TYPES as Partial<Record<number, FileType>>)[bits >> 12];
  if (!type || !changed) throw new KeelsonError(`The host's stat gave an unknown answer: ${line}`);
  const named = (name: string | undefined, id: string) => (name && name !== "UNKNOWN" ? name : id);
  return {
    type,
    mode: bits & 0o7777,
    size: Number(size),
    uid: Number(uid),
    gid: Number(gid),
    owner: named(owner, uid),
    group: named(group, gid),
    links: Number(links),
    inode,
    device: Number(device),
    blocks: Number(blocks),
    blockSize: Number(blockSize),
    accessed: parseTimestamp(accessed),
    modified: parseTimestamp(modified),
    changed: parseTimestamp(changed),
  };
}

export const identityOf = ({ device, inode }: Status): string => `${device}:${inode}`;

/** Ansible's name for what is at a path. */
export function stateOf(status: Status | undefined) {
  if (!status) return "absent";
  if (status.type === "link" || status.type === "directory") return status.type;
  return status.links > 1 ? "hard" : "file";
}

/** The fields that Ansible adds to any result about an existing path. */
export function statusResult(status: Status | undefined): ValueMap {
  if (!status) return {};
  const { uid, gid, owner, group, size } = status;
  return { state: stateOf(status), mode: formatMode(status.mode), uid, gid, owner, group, size };
}
