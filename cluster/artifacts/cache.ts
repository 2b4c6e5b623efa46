import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import type { LocalFile } from "../plan.ts";

export const cachePath = (folder: string, sha256: string): string => join(folder, "sha256", sha256);

export async function digestOf(path: string, signal?: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path, { highWaterMark: 1 << 20 }), hash, { signal });
  return hash.digest("hex");
}

/** Whether the file is there and has its checksum. */
export async function isIntact({ path, sha256 }: LocalFile, signal?: AbortSignal): Promise<boolean> {
  try {
    return (await digestOf(path, signal)) === sha256;
  } catch (cause) {
    signal?.throwIfAborted();
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return false;
    throw new KeelsonError(`Could not read ${path}: ${messageOf(cause)}`, { cause });
  }
}
