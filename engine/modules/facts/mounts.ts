import { sh } from "../../transport/script.ts";
import type { ValueMap } from "../../values.ts";
import { unescapeField } from "../system/fstab.ts";
import { rowsOf, type Collector } from "./survey.ts";

/** Asks for sizes only where no server can keep us waiting: not on, nor below, a network or FUSE mount. */
const sizes = sh`(
  set --
  risky=
  while read -r device folder type rest; do
    case $type in
      nfs | nfs4 | cifs | smb* | ceph | 9p | lustre | afs | fuse*) risky="$risky $folder" ;;
      ext[234] | xfs | btrfs | f2fs | vfat | exfat | ntfs3 | squashfs | erofs | iso9660) set -- "$@" "$folder" ;;
    esac
  done </proc/mounts
  set -f
  for folder; do
    shift
    for above in $risky; do
      case $folder/ in "$above"/*) continue 2 ;; esac
    done
    case $folder in *%*) ;; *\\\\*) folder=$(printf "$folder") ;; esac
    set -- "$@" "$folder"
  done
  [ $# = 0 ] || exec stat -f -c '%S %b %a %c %d %n' "$@"
)`;

const uuids = sh`for link in /dev/disk/by-uuid/*; do
  [ -e "$link" ] || continue
  for device in /dev/[hsv]d* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/md* /dev/mapper/* /dev/root; do
    if [ "$link" -ef "$device" ]; then echo "$device \${link##*/}"; fi
  done
done`;

function parseSizes(line: string): [string, ValueMap] {
  const words = line.split(" ");
  const [blockSize = 0, blocks = 0, freeBlocks = 0, inodes = 0, freeInodes = 0] = words.map(Number);
  const sizes = {
    size_total: blockSize * blocks,
    size_available: blockSize * freeBlocks,
    block_size: blockSize,
    block_total: blocks,
    block_available: freeBlocks,
    block_used: blocks - freeBlocks,
    inode_total: inodes,
    inode_available: freeInodes,
    inode_used: inodes - freeInodes,
  };
  return [words.slice(5).join(" "), sizes];
}

export const mounts: Collector = {
  subsets: ["hardware", "mounts"],
  minimal: false,
  files: ["/proc/mounts"],
  probes: { sizes, uuids },
  facts(survey) {
    const sizesOf = new Map(survey("sizes").split("\n").map(parseSizes));
    const uuidOf = new Map(rowsOf(survey("uuids")).map(([device, uuid]) => [device, uuid]));
    const storage = rowsOf(survey("/proc/mounts"))
      .map((row) => row.map(unescapeField))
      .filter(([device = "", , type]) => /^[/\\]|:\//.test(device) && type !== "none");
    return {
      mounts: storage.map(([device, mount = "", fstype, options, dump, passno]) => ({
        mount,
        device,
        fstype,
        options,
        dump: Number(dump),
        passno: Number(passno),
        uuid: uuidOf.get(device) ?? "N/A",
        ...sizesOf.get(mount),
      })),
    };
  },
};
