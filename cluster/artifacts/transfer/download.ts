import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { confinement } from "../../../engine/confinement.ts";
import { KeelsonError } from "../../../engine/errors.ts";
import { createWriteStream, mkdir, rename, rm, stat } from "../../../engine/files.ts";
import { ownCacheFolder } from "../../local-files.ts";
import type { LocalFile } from "../../plan.ts";
import { cachePath, digestOf, isIntact, isShared, share } from "../cache.ts";
import { get, persist, reasonOf, Setback, StatusError, type Request } from "./http.ts";
import { whileLocked } from "./lock.ts";
import type { Meter } from "./meter.ts";

export type Download = Required<LocalFile> & { readonly size?: number };

interface Options extends Request {
  readonly meter?: Meter;
  /** The next step after a failure. */
  readonly hint?: string;
}

const partialOf = ({ path }: Download) => `${path}.partial`;
const sizeOf = async (path: string) => (await stat(path).catch(() => undefined))?.size ?? 0;

/** Brings the partial file from `held` bytes to its end. Says whether those bytes were kept. */
async function receive(file: Download, held: number, options: Options, reach: (held: number) => void) {
  const range = held > 0 ? { range: `bytes=${held}-` } : undefined;
  const response = await get(file.url, { ...options, headers: range }).catch((error: unknown) => {
    // There is nothing past what is held.
    if (!(range && error instanceof StatusError && error.status === 416)) throw error;
  });
  if (!response) return { resumed: true };

  const { statusCode, headers, body } = response;
  const [, from = 0, whole = headers["content-length"]] =
    (statusCode === 206 && /^bytes (\d+)-\d+\/(\d+|\*)$/.exec(String(headers["content-range"]))) || [];
  const [start, size] = [Number(from), file.size ?? (Number(whole) || undefined)];
  let position = start;
  async function* counted(chunks: AsyncIterable<Buffer>) {
    for await (const chunk of chunks) {
      position += chunk.length;
      if (position > (size ?? Infinity)) throw new Error(`it is larger than the ${size} bytes expected`);
      options.meter?.set(file.path, position, size);
      reach(position);
      yield chunk;
    }
  }
  // A server that ignores Range starts over, and so does the file.
  const output = createWriteStream(partialOf(file), {
    flags: start > 0 ? "r+" : "w",
    start,
    highWaterMark: 1 << 20,
  });
  try {
    await pipeline(body, counted, output, { signal: options.signal });
  } finally {
    // The next try must not begin while a write is under way.
    if (!output.closed) await new Promise<void>((closed) => output.once("close", closed));
  }
  if (statusCode === 206 && position < (size ?? 0)) throw new Setback("the server sent only a part of it");
  return { resumed: start > 0 };
}

async function complete(file: Download, options: Options): Promise<void> {
  const partial = partialOf(file);
  let reached = 0;
  async function attempt() {
    const { resumed } = await receive(file, await sizeOf(partial), options, (held) => (reached = held));
    const found = await digestOf(partial, options.signal);
    if (found === file.sha256) return rename(partial, file.path);
    await rm(partial);
    // Told the digest, a confined run could ask again, and so read whatever this machine can reach.
    const told = confinement() ? "" : `${found}, `;
    // The earlier part may be what was wrong.
    throw new (resumed ? Setback : Error)(`its SHA-256 is ${told}not ${file.sha256}`);
  }
  await persist(attempt, options, () => reached);
}

/**
 * Makes sure that the file is at `path`. Only a whole, verified file ever appears there, and one run at a time
 * adds to its partial file, so runs can share a cache and be killed.
 */
export async function download(file: Download, options: Options = {}): Promise<void> {
  const cacheFolder = confinement()?.cacheFolder;
  if (cacheFolder && isShared(file)) {
    // With a shared lock or partial file, one run's slow server would hold up everyone's.
    const path = cachePath(ownCacheFolder(), file.sha256);
    await download({ ...file, path }, options);
    return share(path, cacheFolder);
  }
  const { signal, meter, hint } = options;
  const onWait = async () => meter?.set(file.path, await sizeOf(partialOf(file)), file.size);
  try {
    await mkdir(dirname(file.path), { recursive: true });
    await whileLocked(file.path, { signal, onWait }, async (signal) => {
      if (!(await isIntact(file, signal))) await complete(file, { ...options, signal });
    });
    const size = await sizeOf(file.path);
    meter?.set(file.path, size, size);
  } catch (cause) {
    signal?.throwIfAborted();
    throw new KeelsonError(`Could not download ${file.url}: ${reasonOf(cause)}`, { cause, hint });
  }
}
