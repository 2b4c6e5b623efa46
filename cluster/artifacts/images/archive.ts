import { createHash } from "node:crypto";
import { pipeline } from "node:stream/promises";
import { Header } from "tar/header";
import { createReadStream, createWriteStream } from "../../../engine/files.ts";
import { cachePath } from "../cache.ts";
import { sha256Of, type ResolvedImage } from "./registry.ts";

const BLOCK = 512;
const CHUNK = { highWaterMark: 1 << 20 };

/** With no owner or time, so that the same image always has the same checksum and hosts are not sent it twice. */
async function* member(path: string, size: number, content: AsyncIterable<Buffer> | Iterable<Buffer>) {
  const header = Buffer.alloc(BLOCK);
  new Header({ path, size, type: "File", mode: 0o644, uid: 0, gid: 0, mtime: new Date(0) }).encode(header);
  yield header;
  let written = 0;
  for await (const chunk of content) {
    written += chunk.length;
    yield chunk;
  }
  if (written !== size)
    throw new Error(`${path} has ${written} bytes, but the image's manifest says ${size}`);
  yield Buffer.alloc((BLOCK - (size % BLOCK)) % BLOCK);
}

const json = (value: unknown) => Buffer.from(JSON.stringify(value));
const small = (path: string, bytes: Buffer) => member(path, bytes.length, [bytes]);
const blobPath = (sha256: string) => `blobs/sha256/${sha256}`;

/** An OCI image layout. Its index leads straight to one architecture, since containerd would miss the others. */
async function* layout(
  { mediaType, manifest, config, layers }: ResolvedImage,
  names: readonly string[],
  cache: string,
) {
  const manifests = names.map((name) => ({
    mediaType,
    digest: `sha256:${sha256Of(manifest)}`,
    size: manifest.length,
    annotations: { "io.containerd.image.name": name },
  }));
  yield* small("oci-layout", json({ imageLayoutVersion: "1.0.0" }));
  yield* small("index.json", json({ schemaVersion: 2, manifests }));
  for (const bytes of [manifest, config]) yield* small(blobPath(sha256Of(bytes)), bytes);
  // An image may repeat a layer.
  for (const [sha256, size] of new Map(layers.map((layer) => [layer.sha256, layer.size]))) {
    yield* member(blobPath(sha256), size, createReadStream(cachePath(cache, sha256), CHUNK));
  }
  yield Buffer.alloc(2 * BLOCK);
}

/** Writes an image whose layers are in `cache` as `ctr images import` takes it. Gives the archive's SHA-256. */
export async function writeArchive(
  path: string,
  image: ResolvedImage,
  { names, cache, signal }: { names: readonly string[]; cache: string; signal?: AbortSignal },
): Promise<string> {
  const hash = createHash("sha256");
  async function* hashed() {
    for await (const chunk of layout(image, names, cache)) {
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(hashed, createWriteStream(path, CHUNK), { signal });
  return hash.digest("hex");
}
