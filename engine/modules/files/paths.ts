// Paths on a host. Nothing here resolves `..`, because only the host knows where its links lead.
import { posix } from "node:path";
import { KeelsonError } from "../../errors.ts";
import { Script, sh } from "../../transport/script.ts";
import { splitEscapedBytes } from "./lossless-text.ts";

/** One shell word for a path that came from the host, whose name need not be UTF-8. */
export const exactPath = (path: string): Script =>
  Script.join(
    splitEscapedBytes(path).map((part) =>
      typeof part === "string" ? sh`${part}` : Script.raw(`"$(printf '\\${part.toString(8)}')"`),
    ),
    "",
  );

/** One shell word for a path that a user wrote. Only a leading `~` or `~user` expands. */
export function hostPath(path: string): Script {
  if (path === "") throw new KeelsonError("A path cannot be empty");
  const [, home, rest] = /^(~(?:\w[\w.@-]*)?(?:\/|$))(.*)$/s.exec(path) ?? [];
  return home ? sh`${Script.raw(home)}${rest ? exactPath(rest) : []}` : exactPath(path);
}

/** Sets `$path` to the absolute form of a user's path, which no command can take for an option. */
export const setPath = (path: string): Script =>
  sh`path=${hostPath(path)}; case $path in /*) ;; *) path=\${PWD%/}/$path;; esac`;

export const withoutTrailingSlash = (path: string): string => path.replace(/(?<=[^/])\/+$/, "");

export const childPath = (folder: string, name: string): string =>
  folder.endsWith("/") ? folder + name : `${folder}/${name}`;

/** `path` and each folder above it that lies below `ancestor`, outermost first. */
export function pathsBelow(ancestor: string, path: string): string[] {
  const paths: string[] = [];
  for (let at = path; at.length > ancestor.length; at = withoutTrailingSlash(posix.dirname(at))) {
    if (at === posix.dirname(at) || at === "//") break;
    if (!/\/\.\.?$/.test(at)) paths.unshift(at);
  }
  return paths;
}

/** Small systems allow a command 128 KiB of arguments. */
const ARGUMENT_BYTES = 64 * 1024;

/** The paths as lists of words, each short enough for one command. */
export function inBatches(paths: readonly string[]): Script[][] {
  const batches: Script[][] = [];
  let room = 0;
  for (const path of paths) {
    const size = Buffer.byteLength(path) + 16;
    if (size > room) {
      batches.push([]);
      room = ARGUMENT_BYTES;
    }
    batches.at(-1)?.push(exactPath(path));
    room -= size;
  }
  return batches;
}

/** Paths gathered under the key that each was given. */
export function groupPaths<Key>(pairs: Iterable<readonly [key: Key | undefined, path: string]>) {
  const groups = new Map<Key, string[]>();
  for (const [key, path] of pairs) {
    if (key === undefined) continue;
    const group = groups.get(key);
    if (group) group.push(path);
    else groups.set(key, [path]);
  }
  return groups;
}
