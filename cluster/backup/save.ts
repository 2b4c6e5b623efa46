import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import { finished } from "node:stream/promises";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import { canFlush, link, mkdir, open, rm } from "../../engine/files.ts";
import type { Host } from "../../engine/transport/host.ts";
import { streamBackup } from "../host/backup.ts";
import type { BackupManifest } from "./format.ts";
import { readBackup } from "./read.ts";

/** Only a whole, verified archive ever appears at `dest`, readable by its owner alone. It replaces nothing. */
export async function saveBackup(
  host: Host,
  manifest: BackupManifest,
  dest: string,
  signal: AbortSignal,
): Promise<void> {
  const partial = `${dest}.${randomUUID()}.partial`;
  try {
    await mkdir(dirname(dest), { recursive: true, mode: 0o700 });
    const stream = (await open(partial, "wx", 0o600)).createWriteStream({ flush: canFlush });
    await Promise.all([finished(stream), streamBackup(host, manifest, stream).finally(() => stream.end())]);
    await readBackup(partial, signal);
    await link(partial, dest);
  } catch (cause) {
    if (cause instanceof KeelsonError) throw cause;
    throw new KeelsonError(`Could not write ${dest}: ${messageOf(cause)}`, { cause });
  } finally {
    await rm(partial, { force: true }).catch(() => undefined);
  }
}
