// node:fs, within what the run may do. The linter keeps engine/ and cluster/ from going around it.
// oxlint-disable-next-line no-restricted-imports -- This is the guard.
import * as fs from "node:fs";
// oxlint-disable-next-line no-restricted-imports -- This is the guard.
import * as promises from "node:fs/promises";
import { readable, writable } from "./confinement.ts";

export type Stats = fs.Stats;
export const { constants } = fs;

/** Node's permission model forbids fsync. */
export const canFlush = !("permission" in process);

type Check = (path: string) => string;

/** `checks` are for the leading arguments. A refusal is thrown at once, past any `.catch` that expects ENOENT. */
function guarded<Call extends (...args: never[]) => unknown>(call: Call, ...checks: Check[]): Call {
  const checked = (...args: never[]) => {
    checks.forEach((check, index) => check(String(args[index])));
    return call(...args);
  };
  return checked as Call;
}

export const createReadStream = guarded(fs.createReadStream, readable);
export const existsSync = guarded(fs.existsSync, readable);
export const lstatSync = guarded(fs.lstatSync, readable);
export const readdir = guarded(promises.readdir, readable);
export const readdirSync = guarded(fs.readdirSync, readable);
export const readFile = guarded(promises.readFile, readable);
export const readFileSync = guarded(fs.readFileSync, readable);
export const readlinkSync = guarded(fs.readlinkSync, readable);
export const realpath = guarded(promises.realpath, readable);
export const realpathSync = guarded(fs.realpathSync.native, readable);
export const stat = guarded(promises.stat, readable);
export const statSync = guarded(fs.statSync, readable);

export const chmod = guarded(promises.chmod, writable);
export const copyFile = guarded(promises.copyFile, readable, writable);
export const createWriteStream = guarded(fs.createWriteStream, writable);
export const link = guarded(promises.link, writable, writable);
export const linkSync = guarded(fs.linkSync, writable, writable);
export const mkdir = guarded(promises.mkdir, writable);
export const mkdirSync = guarded(fs.mkdirSync, writable);
export const mkdtempSync = guarded(fs.mkdtempSync, writable);
export const open = guarded(promises.open, writable);
export const rename = guarded(promises.rename, writable, writable);
export const renameSync = guarded(fs.renameSync, writable, writable);
export const rm = guarded(promises.rm, writable);
export const rmSync = guarded(fs.rmSync, writable);
export const writeFile = guarded(promises.writeFile, writable);
export const writeFileSync = guarded(fs.writeFileSync, writable);

/** The first bytes of a file, with zeros after its end. */
export function readStart(path: string, length: number): Buffer {
  const start = Buffer.alloc(length);
  const descriptor = fs.openSync(readable(path), "r");
  try {
    fs.readSync(descriptor, start);
  } finally {
    fs.closeSync(descriptor);
  }
  return start;
}
