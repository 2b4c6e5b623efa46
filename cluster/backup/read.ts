import { createHash } from "node:crypto";
import { list, type ReadEntry } from "tar";
import { readable } from "../../engine/confinement.ts";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import { digestOf } from "../artifacts/cache.ts";
import { caHashOf } from "../certificates.ts";
import { parseDataFile } from "../data-file.ts";
import { CA_CERTIFICATE } from "../host/paths.ts";
import type { LocalFile } from "../plan.ts";
import { BACKUP_MANIFEST, FILES, MANIFEST, SNAPSHOT, type BackupManifest } from "./format.ts";

export interface Backup {
  readonly file: LocalFile;
  readonly manifest: BackupManifest;
  readonly caHash: string;
}

const MAX_TEXT_BYTES = 16 << 20;
const CHECKSUM_BYTES = 32;

/** etcd ends a snapshot with the SHA-256 of all before it. */
function checkSnapshot(entry: ReadEntry, onIntact: () => void) {
  const hash = createHash("sha256");
  const ending: Buffer[] = [];
  let remaining = entry.size - CHECKSUM_BYTES;
  entry.on("data", (chunk: Buffer) => {
    const body = chunk.subarray(0, Math.max(0, remaining));
    hash.update(body);
    remaining -= body.length;
    if (body.length < chunk.length) ending.push(chunk.subarray(body.length));
  });
  entry.on("end", () => hash.digest().equals(Buffer.concat(ending)) && onIntact());
}

/** Reads a whole backup, and refuses one that is damaged. */
export async function readBackup(path: string, signal: AbortSignal): Promise<Backup> {
  const texts = new Map<string, Buffer[]>([MANIFEST, `${FILES}${CA_CERTIFICATE}`].map((name) => [name, []]));
  let hasSnapshot = false;
  const strays: string[] = [];
  const onReadEntry = (entry: ReadEntry) => {
    if (!["File", "Directory"].includes(entry.type) || entry.path.split("/").includes(".."))
      strays.push(entry.path);
    else if (entry.path === SNAPSHOT) checkSnapshot(entry, () => (hasSnapshot = true));
    else if (entry.size < MAX_TEXT_BYTES)
      entry.on("data", (chunk: Buffer) => texts.get(entry.path)?.push(chunk));
  };
  const refusal = (reason: string) => new KeelsonError(`${path} is not a usable backup: ${reason}`);
  await list({ file: readable(path), strict: true, onReadEntry }).catch((error: unknown) => {
    const { code = "" } = error as NodeJS.ErrnoException;
    throw refusal(
      code === "ENOENT"
        ? "there is no such file"
        : /^(TAR|Z)_/.test(code)
          ? `it is cut short, or is no .tar.gz (${messageOf(error)})`
          : messageOf(error),
    );
  });

  const [manifest, ca] = [...texts.values()].map((chunks) => Buffer.concat(chunks));
  if (!manifest?.length) throw refusal(`it has no ${MANIFEST}`);
  const parsed = parseDataFile(manifest, `${MANIFEST} in ${path}`, BACKUP_MANIFEST);
  const caHash = ca && caHashOf(ca);
  if (strays.length > 0) throw refusal(`${strays[0]} is not a plain file inside it`);
  if (!caHash) throw refusal("it has no CA certificate");
  if (!hasSnapshot) throw refusal(`${SNAPSHOT} is missing or damaged`);
  return { file: { path, sha256: await digestOf(path, signal) }, manifest: parsed, caHash };
}
