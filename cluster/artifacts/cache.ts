// Files that are known by their digest. This alone reaches into the cache that confined runs share.
import { createHash, randomUUID } from "node:crypto";
// oxlint-disable-next-line no-restricted-imports -- Each path is checked below.
import { createReadStream, readFileSync } from "node:fs";
// oxlint-disable-next-line no-restricted-imports -- Each path is checked below.
import { copyFile, mkdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { confinement, readable } from "../../engine/confinement.ts";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import type { LocalFile } from "../plan.ts";

const CHUNK = { highWaterMark: 1 << 20 };

export const cachePath = (folder: string, sha256: string): string => join(folder, "sha256", sha256);

/** Whether the file lies under its own digest in the cache of confined runs. */
export function isShared({ path, sha256 }: LocalFile): boolean {
  const folder = confinement()?.cacheFolder;
  return folder !== undefined && /^[0-9a-f]{64}$/.test(sha256) && path === cachePath(folder, sha256);
}

const pathOf = (file: LocalFile) => (isShared(file) ? file.path : readable(file.path));

export const openArtifact = (file: LocalFile): Readable => createReadStream(pathOf(file), CHUNK);
export const readArtifact = (file: LocalFile): Buffer => readFileSync(pathOf(file));
export const artifactSize = async (file: LocalFile): Promise<number> => (await stat(pathOf(file))).size;

async function hashOf(contents: Readable, signal?: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(contents, hash, { signal });
  return hash.digest("hex");
}

export const digestOf = (path: string, signal?: AbortSignal): Promise<string> =>
  hashOf(createReadStream(readable(path), CHUNK), signal);

/** Whether the file is there and has its checksum. */
export async function isIntact(file: LocalFile, signal?: AbortSignal): Promise<boolean> {
  const contents = openArtifact(file);
  try {
    return (await hashOf(contents, signal)) === file.sha256;
  } catch (cause) {
    signal?.throwIfAborted();
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return false;
    throw new KeelsonError(`Could not read ${file.path}: ${messageOf(cause)}`, { cause });
  }
}

/** Copies a file into the shared cache. The copy is what is hashed and named, since the run cannot alter that. */
export async function share(path: string, cacheFolder: string): Promise<void> {
  const draft = cachePath(cacheFolder, `${randomUUID()}.partial`);
  await mkdir(dirname(draft), { recursive: true });
  try {
    await copyFile(readable(path), draft);
    await rename(draft, cachePath(cacheFolder, await hashOf(createReadStream(draft, CHUNK))));
  } finally {
    await rm(draft, { force: true });
  }
}
