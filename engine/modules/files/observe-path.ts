import { createHash } from "node:crypto";
import { KeelsonError } from "../../errors.ts";
import type { Host } from "../../transport/host.ts";
import { Script, sh } from "../../transport/script.ts";
import { decodeLossless } from "./lossless-text.ts";
import { pathsBelow, setPath, withoutTrailingSlash } from "./paths.ts";
import { ask, failWith, type Query } from "./query.ts";
import { parseStatus, STATUS_FORMAT, type Status } from "./status.ts";

export const CHECKSUM_ALGORITHMS = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"] as const;
export type ChecksumAlgorithm = (typeof CHECKSUM_ALGORITHMS)[number];

export interface Probe {
  readonly path: string;
  /** If `path` is a directory, look at this name inside it instead. */
  readonly nameInside?: string;
  /** If it is a link, look at what that leads to. */
  readonly follow?: boolean;
  /** Bring back a file's contents, unless there are more bytes than this. */
  readonly contentsUpTo?: number;
  readonly checksum?: ChecksumAlgorithm;
  /** Spares the checksum of a file whose size already shows that it differs. */
  readonly checksumIfSize?: number;
}

export interface Observed {
  /** Absolute, with `~`, `nameInside` and `follow` applied. */
  readonly path: string;
  /** The same, before any link was followed. */
  readonly givenPath: string;
  /** Undefined if nothing is there. */
  readonly status: Status | undefined;
  /** The folders above `path` that do not exist, outermost first. */
  readonly missingFolders: readonly string[];
  readonly linkTarget: string | undefined;
  /** For a readable regular file, as far as the probe asked. */
  readonly contents: Buffer | undefined;
  readonly checksum: string | undefined;
  /** What the task's user may do, as letters of "rwx". */
  readonly access: string;
  readonly umask: number;
}

/** Up to this size, the shell's `read`, at a system call a byte, is cheaper than starting a program. */
const BUILTIN_READ_BYTES = 1024;

// The dot keeps the shell from dropping line breaks at the end of the target.
const READ_LINK = sh`target=$(readlink "$path" && echo .) || exit; target=\${target%??}`;

const FOLLOW_LINKS = sh`hops=0
while [ -L "$path" ]; do
  [ $((hops += 1)) -le 40 ] || ${failWith(sh`"$path: Too many levels of symbolic links"`)}
  ${READ_LINK}
  while :; do case $target in ?*/) target=\${target%/};; *) break;; esac; done
  case $target in /*) path=$target;; *) path=\${path%/*}/$target;; esac
done`;

const FIND_ANCESTOR = sh`above=\${path%/*}
until [ -e "\${above:-/}" ]; do above=\${above%/*}; done
[ ! -d "$above" ] || [ -x "$above" ] || ${failWith(sh`"$above: Permission denied"`)}`;

// `read` drops NUL bytes, which then shows in the length.
const READ_SMALL_FILE = sh`[ $size -gt 0 ] && [ $size -le ${BUILTIN_READ_BYTES} ] && {
  text=; while IFS= read -r line; do text="$text$line\n"; done <"$path"; text=$text$line
  [ \${#text} = $size ]
}`;

/** Prints a checksum, a NUL, and contents behind a `+`. Either may be missing. */
function readScript({ contentsUpTo, checksum, checksumIfSize }: Probe): Script {
  const branches: Script[] = [];
  if (contentsUpTo !== undefined) {
    const limit = Math.max(contentsUpTo, BUILTIN_READ_BYTES);
    branches.push(sh`[ $size -le ${limit} ]; then printf '\\0+'; head -c ${limit + 1} "$path" || exit`);
  }
  if (checksum) {
    const isWanted = checksumIfSize === undefined ? sh`:` : sh`[ $size = ${checksumIfSize} ]`;
    branches.push(sh`${isWanted}; then ${`${checksum}sum`} <"$path" || exit`);
  }
  if (branches.length === 0) return sh`:`;
  branches.unshift(sh`${READ_SMALL_FILE}; then printf '\\0+%s' "$text"`);
  return sh`if [ -f "$path" ] && [ -r "$path" ]; then
  size=\${status%%|*}; if ${Script.join(branches, "\nelif ")}; fi
fi`;
}

function probeScript(probe: Probe): Script {
  const { path, nameInside, follow } = probe;
  return sh`LC_ALL=C; ${setPath(withoutTrailingSlash(path))}
${nameInside === undefined ? [] : sh`[ ! -d "$path" ] || path=\${path%/}/${nameInside}`}
given=$path
${follow ? FOLLOW_LINKS : []}
status= above= target= access=
if [ -e "$path" ] || [ -L "$path" ]; then
  status=$(stat -c ${STATUS_FORMAT} "$path") || exit
  if [ -L "$path" ]; then ${READ_LINK}; fi
  for right in r w x; do [ ! -$right "$path" ] || access=$access$right; done
else ${FIND_ANCESTOR}; fi
umask; printf '\\0%s' "$path" "$given" "$status" "$above" "$target" "$access" ""
[ -L "$path" ] || ${readScript(probe)}`;
}

function parseAnswer(probe: Probe, output: Buffer): Observed {
  let start = 0;
  const field = () => {
    const end = output.indexOf(0, start);
    const text = decodeLossless(output.subarray(start, end < 0 ? undefined : end));
    start = end < 0 ? output.length : end + 1;
    return text;
  };
  const [umask, path = "", givenPath = "", status, above = "", target, access = "", sum] = Array.from(
    { length: 8 },
    field,
  );
  const read = start < output.length ? output.subarray(start + 1) : undefined;
  // Files in /proc claim to be empty, so only reading shows that one is past the limit.
  const isWhole = read && read.length <= Math.max(probe.contentsUpTo ?? 0, BUILTIN_READ_BYTES);
  const contents = isWhole ? read : undefined;
  const digest = probe.checksum && contents && createHash(probe.checksum).update(contents).digest("hex");
  return {
    path,
    givenPath,
    status: status ? parseStatus(status) : undefined,
    missingFolders: status ? [] : pathsBelow(above, path).filter((folder) => folder !== path),
    linkTarget: target || undefined,
    contents,
    checksum: digest ?? sum?.match(/^[0-9a-f]+/)?.[0],
    access,
    umask: Number.parseInt(umask ?? "", 8),
  };
}

/** For `ask`, to observe a path together with other things. It starts one program, or two to read. */
export const pathQuery = (probe: Probe): Query<Observed> => ({
  script: probeScript(probe),
  parse: (output) => parseAnswer(probe, output),
});

export async function observePath(host: Host, probe: Probe): Promise<Observed> {
  const [observed] = await ask(host, `look at ${probe.path}`, [pathQuery(probe)]);
  return observed;
}

/** The status of a regular file that the task's user can read, or an error that says why there is none. */
export function readableFile({ path, status, access }: Observed): Status {
  if (!status) throw new KeelsonError(`${path} does not exist`);
  if (status.type !== "file") throw new KeelsonError(`${path} is a ${status.type}, not a file`);
  if (!access.includes("r")) throw new KeelsonError(`Cannot read ${path}: permission denied`);
  return status;
}

/** The most that is held in memory. Probe with this as `contentsUpTo`, then call `contentsOf`. */
export const MAX_CONTENTS_BYTES = 64 * 1024 * 1024;

export function contentsOf(observed: Observed): Buffer {
  readableFile(observed);
  if (!observed.contents) throw new KeelsonError(`${observed.path} is larger than 64 MiB`);
  return observed.contents;
}
