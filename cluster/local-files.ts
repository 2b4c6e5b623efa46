import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { confinement } from "../engine/confinement.ts";
import { KeelsonError, messageOf } from "../engine/errors.ts";
import { readFile } from "../engine/files.ts";

/** A path from the inventory, where `~` is the operator's home. */
export const localPath = (path: string, base: string): string =>
  resolve(base, path.replace(/^~(?=\/|$)/, homedir));

export const ownCacheFolder = (): string =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "keelson");

export const defaultCacheFolder = (): string => confinement()?.cacheFolder ?? ownCacheFolder();

/** A cluster's name can be nearly as long as a file's, which also needs room for a temporary suffix. */
export const fileNameOf = (clusterName: string, ending: string): string =>
  `${clusterName.slice(0, 180)}-${ending}`;

export const defaultKubeconfigPath = (name: string, caHash: string): string =>
  join(homedir(), ".kube", fileNameOf(name, `${caHash.slice(-8)}.conf`));

/** A file's text, or nothing if there is no such file. */
export async function readIfPresent(path: string): Promise<string> {
  try {
    return await readFile(path, "utf8");
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return "";
    throw new KeelsonError(`Could not read ${path}: ${messageOf(cause)}`, { cause });
  }
}
