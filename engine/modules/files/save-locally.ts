import { createHash, randomBytes } from "node:crypto";
import { dirname, join } from "node:path";
import { PassThrough, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import {
  chmod,
  createWriteStream,
  existsSync,
  mkdir,
  realpathSync,
  rename,
  rm,
  statSync,
} from "../../files.ts";

/** Writes what `produce` sends to a temporary file, which takes `path`'s place if `check` accepts it. */
export async function saveLocally(
  path: string,
  produce: (sink: Writable) => unknown,
  check: (size: number, checksum: string) => void,
): Promise<string> {
  await mkdir(dirname(path), { recursive: true });
  const target = existsSync(path) ? realpathSync(path) : path;
  const mode = statSync(target, { throwIfNoEntry: false })?.mode;
  const temporary = join(dirname(target), `.keelson-${randomBytes(6).toString("hex")}`);
  const file = createWriteStream(temporary, { flags: "wx", mode, highWaterMark: 4 * 1024 * 1024 });
  const hash = createHash("sha1");
  const sink = new PassThrough();
  const written = pipeline(sink, file);
  sink.on("data", (chunk: Buffer) => hash.update(chunk));
  const produced = (async () => {
    await produce(sink);
    sink.end();
  })();
  try {
    await Promise.all([written, produced]);
    const checksum = hash.digest("hex");
    check(file.bytesWritten, checksum);
    if (mode !== undefined) await chmod(temporary, mode);
    await rename(temporary, target);
    return checksum;
  } finally {
    sink.destroy();
    await written.catch(() => {});
    await rm(temporary, { force: true });
  }
}
