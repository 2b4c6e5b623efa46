import { homedir } from "node:os";
import { basename, join, posix, resolve } from "node:path";
import type { Writable } from "node:stream";
import { KeelsonError, messageOf } from "../../errors.ts";
import { statSync } from "../../files.ts";
import { sh } from "../../transport/script.ts";
import { toText } from "../../values.ts";
import { isFile, isFolder } from "../../yaml/read.ts";
import { defineModule, type TaskContext } from "../module.ts";
import { runOrFail } from "../remote.ts";
import { localContents } from "./contents.ts";
import { contentDiffs, MAX_DIFF_BYTES, NOTHING } from "./diff.ts";
import { observePath, readableFile } from "./observe-path.ts";
import { exactPath } from "./paths.ts";
import { saveLocally } from "./save-locally.ts";

/** Where the file at `remote` belongs. A host may have chosen that path, so it cannot climb out of `dest`. */
function localPath(task: TaskContext, dest: string, flat: boolean, remote: string): string {
  const base = toText(task.variables.get("playbook_dir") ?? "");
  const folder = resolve(base, dest.replace(/^~(?=\/|$)/, homedir));
  const rooted = posix.resolve("/", remote);
  if (flat) return dest.endsWith("/") ? join(folder, basename(rooted)) : folder;
  if (/\/|^\.\.?$/.test(task.hostName))
    throw new KeelsonError(`'${task.hostName}' cannot be a folder's name`);
  return join(folder, task.hostName, rooted);
}

export const fetch = defineModule({
  name: "fetch",
  summary: "Copies a file from the host to the machine that runs Keelson.",
  args: {
    src: { type: "string", description: "The file on the host." },
    dest: { type: "string", description: "The folder, from the playbook's, to save it in as HOST/PATH." },
    flat: {
      type: "boolean",
      default: false,
      description: "Save it as dest, or in dest if that ends in a slash.",
    },
    fail_on_missing: { type: "boolean", default: true, description: "Fail if there is no file to read." },
    validate_checksum: {
      type: "boolean",
      default: true,
      description: "Fail if the file turns out to have changed while it was fetched.",
    },
  },
  required: ["src", "dest"],
  async plan({ src, dest, flat, fail_on_missing, validate_checksum }, task) {
    if (dest === "") throw new KeelsonError("dest cannot be empty");
    const needsHome = src.startsWith("~");
    const expected = localPath(task, dest, flat, src);
    const observed = await observePath(task.host, {
      path: src,
      follow: true,
      contentsUpTo: MAX_DIFF_BYTES,
      checksum: "sha1",
      checksumIfSize: needsHome ? undefined : isFile(expected) ? statSync(expected).size : -1,
    });
    let size: number;
    try {
      size = observed.contents?.length ?? readableFile(observed).size;
    } catch (error) {
      if (fail_on_missing) throw error;
      return { result: { file: src, msg: `${messageOf(error)}, so it was not fetched` } };
    }

    const path = needsHome ? localPath(task, dest, flat, observed.givenPath) : expected;
    if (isFolder(path)) throw new KeelsonError(`${path} is a directory`, { hint: "End dest with a slash." });
    const local = isFile(path) ? localContents(path) : undefined;
    const result = { file: src, dest: path, checksum: observed.checksum };
    if (local?.size === size && (await local.checksum()) === observed.checksum) return { result };

    const produce = (stdout: Writable) =>
      observed.contents
        ? stdout.write(observed.contents)
        : runOrFail(task.host, `read ${observed.path}`, sh`cat ${exactPath(observed.path)}`, { stdout });
    const check = (received: number, checksum: string) => {
      // Files in /proc claim to be empty.
      const isIntact = (size === 0 || received === size) && checksum === (observed.checksum ?? checksum);
      if (validate_checksum && !isIntact) throw new KeelsonError(`${src} changed while it was being fetched`);
    };
    const apply = async () => {
      const checksum = await saveLocally(path, produce, check).catch((cause: unknown) => {
        if (cause instanceof KeelsonError || task.signal.aborted) throw cause;
        throw new KeelsonError(`Cannot write ${path}: ${messageOf(cause)}`, { cause });
      });
      return { checksum, remote_checksum: observed.checksum ?? checksum };
    };
    const diffs = task.wantsDiff ? contentDiffs(path, local?.read() ?? NOTHING, observed.contents) : [];
    return { result, change: { diffs, apply } };
  },
});
