// oxlint-disable-next-line no-restricted-imports -- The check itself needs it.
import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { KeelsonError } from "./errors.ts";

/**
 * All that a confined run may do on this machine. It reaches hosts with ssh2 alone, starts no program and reads no
 * environment. Folders are real paths.
 */
export interface Capabilities {
  readonly readable: readonly string[];
  /** These can be read too. */
  readonly writable: readonly string[];
  /** Keys and known hosts, which only SSH may use. */
  readonly sshFolder: string;
  /** Where offline bundles may lie. These can be read too. */
  readonly bundleFolders: readonly string[];
  /** Downloads that strangers share. Each can be reached only by its digest. */
  readonly cacheFolder: string;
  /** A sentence that tells the user how to run without these limits. */
  readonly wayOut: string;
}

let granted: Capabilities | undefined;

/** Confines this whole process for good, so that no code has to be handed its limits to be bound by them. */
export function confine(capabilities: Capabilities): void {
  granted ??= capabilities;
}

/** Undefined unless this process is confined. */
export const confinement = (): Capabilities | undefined => granted;

/** `action` completes "cannot ...". The way out is in the message, since callers that wrap it drop hints. */
export function refuseIfConfined(action: string): void {
  if (granted) throw new KeelsonError(`A confined run cannot ${action}. ${granted.wayOut}`);
}

/** What does not exist stays as it is written. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? resolve(path) : join(realPathOf(dirname(path)), basename(path));
  }
}

export function liesIn(folders: readonly string[], path: string): boolean {
  const real = `${realPathOf(path)}/`;
  return folders.some((folder) => real.startsWith(join(folder, "/")));
}

export const mayRead = (path: string): boolean =>
  !granted || liesIn([...granted.writable, ...granted.readable, ...granted.bundleFolders], path);

/** Gives back `path` if this run may read it. */
export function readable(path: string): string {
  if (!mayRead(path)) refuseIfConfined(`read ${path}, which is outside its project`);
  return path;
}

/** Gives back `path` if this run may write it. */
export function writable(path: string): string {
  if (granted && !liesIn(granted.writable, path))
    refuseIfConfined(`write ${path}, which is outside its project`);
  return path;
}
