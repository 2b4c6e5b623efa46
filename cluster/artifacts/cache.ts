import { createHash, randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import type { LocalFile } from "../plan.ts";

export const cachePath = (folder: string, sha256: string): string => join(folder, "sha256", sha256);

export async function digestOf(path: string, signal: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path, { highWaterMark: 1 << 20 }), hash, { signal });
  return hash.digest("hex");
}

/** Whether the file is there and has its checksum. */
export async function isIntact({ path, sha256 }: LocalFile, signal: AbortSignal): Promise<boolean> {
  try {
    return (await digestOf(path, signal)) === sha256;
  } catch (cause) {
    signal.throwIfAborted();
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return false;
    throw new KeelsonError(`Could not read ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** Only a whole, verified file ever appears at `path`, so runs can share a cache and be killed. */
export async function download({ url, path, sha256 }: Required<LocalFile>, signal: AbortSignal) {
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await mkdir(dirname(path), { recursive: true });
    // Without this header, fetch would unpack an archive that a server labels as gzip-encoded.
    const response = await fetch(url, { signal, headers: { "accept-encoding": "identity" } });
    if (!response.ok || !response.body) {
      await response.body?.cancel();
      throw new Error(`the server answered ${response.status} ${response.statusText}`);
    }
    await pipeline(response.body, createWriteStream(partial), { signal });
    const found = await digestOf(partial, signal);
    if (found !== sha256) throw new Error(`its SHA-256 is ${found}, not ${sha256}`);
    await rename(partial, path);
  } catch (cause) {
    // If the cache's folder is what failed, that error is the one to report.
    await rm(partial, { force: true }).catch(() => undefined);
    signal.throwIfAborted();
    throw new KeelsonError(`Could not download ${url}: ${messageOf((cause as Error).cause ?? cause)}`, {
      cause,
      hint: "Without access to upstream, set download_mirror or kube_bundle.",
    });
  }
}
