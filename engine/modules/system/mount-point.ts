// What is mounted at a path, and the commands that change it.
import { sh, type Script } from "../../transport/script.ts";
import { pathsBelow, withoutTrailingSlash } from "../files/paths.ts";
import { failWith, type Query } from "../files/query.ts";
import { parseEntry, type Entry } from "./fstab.ts";

export interface Mounted extends Entry {
  /** The host knows `src` and the source that was asked about for two names of one thing. */
  readonly isFromSource: boolean;
}

const isBind = (opts: string) => /(^|,)r?bind(,|$)/.test(opts);

/** Unless it is told `bind`, which fstab cannot do, mount remounts the whole file system behind a bind mount. */
export const remountOption = (opts = ""): string => (isBind(opts) ? "remount,bind" : "remount");

/** Or a user could have root mount over any folder, by way of a link in their home. */
const refuseUsersLinks = (path: string) =>
  sh`for step in ${pathsBelow("/", path)}; do
    if [ -L "$step" ] && [ "$(stat -c %u "$step")" != 0 ]; then
      ${failWith(sh`"$step is a symbolic link that does not belong to root"`)}
    fi
  done`;

/** The topmost mount at `path`, if any. */
export const mountQuery = (path: string, src: string | undefined): Query<Mounted | undefined> => ({
  script: sh`${refuseUsersLinks(path)}
    readlink -f ${path} || printf '%s\\n' ${path}; printf '\\0'
    cat /proc/mounts || exit; printf '\\0'
    ${
      src === undefined
        ? []
        : sh`if [ ${src} -ef ${path} ] || findmnt --source ${src} --mountpoint ${path} >/dev/null 2>&1; then
            printf same
          fi`
    }`,
  parse(output) {
    const [resolved = "", table = "", same] = output.toString().split("\0");
    const entries = table.split("\n").map(parseEntry);
    const entry = entries.findLast((each) => each?.path === resolved.slice(0, -1));
    return entry && { ...entry, isFromSource: same === "same" };
  },
});

/** Whether the mount could be what `wanted` describes. The kernel does not keep every source as it was given. */
export function mayBeFrom(mounted: Mounted, { src, fstype, opts }: Entry): boolean {
  if (mounted.isFromSource) return true;
  if (isBind(opts)) return false;
  if (withoutTrailingSlash(mounted.src) === withoutTrailingSlash(src)) return true;
  const isImage = mounted.src.startsWith("/dev/loop") && /^\/(?!dev\/)/.test(src);
  const isMereLabel = !/[/:=]/.test(src) && mounted.fstype === fstype;
  return isImage || isMereLabel;
}

/** Runs `mount` with the folder in place. If that fails, the folders that were made for it go again. */
export const withFolder = (path: string, mount: Script): Script =>
  sh`${refuseUsersLinks(path)}
    set --
    for folder in ${pathsBelow("/", path)}; do
      [ -e "$folder" ] || { mkdir "$folder" && set -- "$folder" "$@"; } || exit
    done
    ${mount} || { code=$?; [ $# = 0 ] || rmdir "$@"; exit $code; }`;
