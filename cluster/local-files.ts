import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { KeelsonError, messageOf } from "../engine/errors.ts";

/** A path from the inventory, where `~` is the operator's home. */
export const localPath = (path: string, base: string): string =>
  resolve(base, path.replace(/^~(?=\/|$)/, homedir));

export const defaultCacheFolder = (): string =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "keelson");

export const defaultKubeconfigPath = (name: string, caHash: string): string =>
  join(homedir(), ".kube", `${name}-${caHash.slice(-8)}.conf`);

/** A file's text, or nothing if there is no such file. */
export async function readIfPresent(path: string): Promise<string> {
  try {
    return await readFile(path, "utf8");
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return "";
    throw new KeelsonError(`Could not read ${path}: ${messageOf(cause)}`, { cause });
  }
}
