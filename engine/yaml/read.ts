import { readable } from "../confinement.ts";
import { KeelsonError, messageOf } from "../errors.ts";
import { readFileSync, statSync } from "../files.ts";

const MAX_TEXT_BYTES = 32 * 1024 * 1024;
const utf8 = new TextDecoder("utf-8", { fatal: true });

export const isFile = (path: string): boolean => statOf(path)?.isFile() ?? false;
export const isFolder = (path: string): boolean => statOf(path)?.isDirectory() ?? false;

function statOf(path: string) {
  readable(path);
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The text of one of the user's files, without any byte-order mark. */
export function readText(path: string): string {
  let bytes: Buffer;
  try {
    if (!statOf(path)) throw new Error("there is no such file");
    if (statSync(path).size > MAX_TEXT_BYTES) throw new Error("it is larger than 32 MiB");
    bytes = readFileSync(path);
  } catch (cause) {
    throw new KeelsonError(`Cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
  try {
    return utf8.decode(bytes);
  } catch (cause) {
    throw new KeelsonError(`${path} is not UTF-8 text`, { cause, hint: "Save it with the UTF-8 encoding." });
  }
}
