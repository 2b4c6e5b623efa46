import { createHash } from "node:crypto";
import { KeelsonError, messageOf } from "../../errors.ts";
import { createReadStream, readFileSync, statSync, type Stats } from "../../files.ts";
import type { Upload } from "../../transport/host.ts";

/** What a file is to hold. */
export interface Contents {
  readonly size: number;
  /** The bytes themselves, or a way to stream them. */
  read(): Buffer | Upload;
  /** SHA-1, which is what Ansible's results carry. */
  checksum(): string | Promise<string>;
}

export const sha1 = (bytes: Buffer): string => createHash("sha1").update(bytes).digest("hex");

export function contentsFrom(data: Buffer | string): Contents {
  const bytes = typeof data === "string" ? Buffer.from(data) : data;
  return { size: bytes.length, read: () => bytes, checksum: () => sha1(bytes) };
}

const IN_MEMORY_BYTES = 128 * 1024;
const CHUNK_BYTES = 1024 * 1024;

export const unreadable = (path: string, cause: unknown): KeelsonError =>
  new KeelsonError(`Cannot read ${path}: ${messageOf(cause)}`, { cause });

/** Runs `work` on one of our own files, and names that file if it fails. */
export function readingLocal<Result>(path: string, work: (path: string) => Result): Result {
  try {
    return work(path);
  } catch (cause) {
    throw unreadable(path, cause);
  }
}

export const localStats = (path: string): Stats => readingLocal(path, () => statSync(path));

/** Remembers `work`'s answer for each local file until the file changes, so that many hosts share one reading. */
export function oncePerVersion<Result>(work: (path: string) => Result): (path: string) => Result {
  const known = new Map<string, { version: string; result: Result }>();
  return (path) => {
    const { ino, size, ctimeMs } = localStats(path);
    const version = `${ino} ${size} ${ctimeMs}`;
    let entry = known.get(path);
    if (entry?.version !== version) known.set(path, (entry = { version, result: work(path) }));
    return entry.result;
  };
}

export const openLocal = (path: string) => createReadStream(path, { highWaterMark: CHUNK_BYTES });

const streamedChecksum = oncePerVersion(async (path) => {
  const hash = createHash("sha1");
  try {
    for await (const chunk of openLocal(path)) hash.update(chunk as Buffer);
  } catch (cause) {
    throw unreadable(path, cause);
  }
  return hash.digest("hex");
});

/** The contents of a file on our own machine. A large one is streamed. */
export function localContents(path: string, stats = localStats(path)): Contents {
  if (!stats.isFile()) throw new KeelsonError(`${path} is not a regular file`);
  const { size } = stats;
  if (size > IN_MEMORY_BYTES) {
    return {
      size,
      read: () => ({ size, open: () => openLocal(path) }),
      checksum: () => streamedChecksum(path),
    };
  }
  const read = () => readingLocal(path, () => readFileSync(path));
  // Files in /proc claim to be empty.
  return size === 0 ? contentsFrom(read()) : { size, read, checksum: () => sha1(read()) };
}
