import { posix } from "node:path";
import { KeelsonError } from "../../errors.ts";
import type { Properties } from "../../schema/schema.ts";
import type { Host, RunOptions } from "../../transport/host.ts";
import { sh, type Script } from "../../transport/script.ts";
import type { ValueMap } from "../../values.ts";
import type { Change } from "../module.ts";
import { runOrFail } from "../remote.ts";
import {
  adjustCommands,
  adjustExisting,
  adjustNew,
  adjustReplacement,
  attributeArgs,
  attributeDiff,
  attributesOf,
  makeFolderCommands,
  type Attributes,
} from "./attributes.ts";
import { sha1 } from "./contents.ts";
import type { Observed } from "./observe-path.ts";
import { childPath, exactPath } from "./paths.ts";
import { failWith, steps } from "./query.ts";
import {
  backUp,
  enterStage,
  inheritSecurity,
  labelNew,
  moveInto,
  replacementArgs,
  stagingFailure,
  validator,
} from "./staging.ts";
import { parseStatus, STATUS_FORMAT, statusResult } from "./status.ts";

/** The arguments of a module that writes one file. Read them with `writeOptionsOf`. */
export const writeArgs = {
  ...attributeArgs,
  ...replacementArgs,
  unsafe_writes: {
    type: "boolean",
    default: false,
    description: "Overwrite the file in place if nothing can be renamed over it, as with a bind mount.",
  },
} as const satisfies Properties;

export interface WriteOptions {
  readonly attributes?: Attributes;
  /** Create missing folders above the file, with these attributes. Without it, they have to exist. */
  readonly folders?: Attributes;
  readonly backup?: boolean;
  /** The result's field for the backup's path, where Ansible does not call it `backup_file`. */
  readonly backupField?: string;
  readonly validate?: (staged: string) => Script;
  readonly mayOverwriteInPlace?: boolean;
}

export function writeOptionsOf(
  args: Parameters<typeof attributesOf>[0] & { backup?: boolean; validate?: string; unsafe_writes?: boolean },
): WriteOptions {
  return {
    attributes: attributesOf(args),
    backup: args.backup,
    validate: args.validate ? validator(args.validate) : undefined,
    mayOverwriteInPlace: args.unsafe_writes,
  };
}

/** Where the new bytes come from. */
export interface Source {
  /** Prints them, and fails if it cannot. */
  readonly command: Script;
  readonly stdin?: RunOptions["stdin"];
  /** If known. `cat` cannot tell input that was cut short from input that ended. */
  readonly size?: number;
}

export const uploadOf = (stdin: Exclude<Source["stdin"], string | undefined>): Source => ({
  command: sh`cat`,
  stdin,
  size: Buffer.isBuffer(stdin) ? stdin.length : stdin.size,
});

/** The file is no longer what a write was planned from. Nothing was changed. */
export class ConcurrentChange extends KeelsonError {}

const CHANGED_MEANWHILE = 75;

/**
 * Stops unless the file is as observed, and holds a lock from that check to the rename. That takes
 * milliseconds, so a lock that stays for five seconds was left by a crash, and is taken over.
 */
function unchangedGuard({ path, contents }: Observed): Script {
  const file = exactPath(path);
  const lock = childPath(posix.dirname(path), `.keelson-${sha1(Buffer.from(posix.basename(path)))}.lock`);
  const isUnchanged = contents
    ? sh`[ "$(sha1sum <${file})" = ${`${sha1(contents)}  -`} ]`
    : sh`[ ! -e ${file} ]`;
  return sh`set -C; waits=0
until true 2>/dev/null >${exactPath(lock)} || [ $((waits += 1)) -gt 100 ]; do sleep 0.05; done
held=${exactPath(lock)}; set +C
${isUnchanged} || exit ${CHANGED_MEANWHILE}`;
}

/** Throws unless a regular file can take the observed path's place. */
export function checkWritable({ path, status, missingFolders }: Observed, options: WriteOptions): void {
  if (status && status.type !== "file" && status.type !== "link") {
    throw new KeelsonError(`${path} is a ${status.type}, not a file`);
  }
  if (missingFolders.length > 0 && !options.folders) {
    throw new KeelsonError(`Cannot write ${path}: the directory ${posix.dirname(path)} does not exist`);
  }
}

/**
 * Puts a file at the observed path, atomically and in one round trip, and returns Ansible's result fields.
 * With `ifUnchanged`, it throws ConcurrentChange unless the file still has the observed contents.
 */
export async function writeFile(
  host: Host,
  observed: Observed,
  source: Source,
  options: WriteOptions & { readonly ifUnchanged?: boolean },
): Promise<ValueMap> {
  checkWritable(observed, options);
  const { path, status, umask } = observed;
  const { attributes = {}, folders = {}, validate } = options;
  const old = status?.type === "file" ? status : undefined;
  const folder = posix.dirname(path);
  const name = `./${posix.basename(path)}`;
  const staged = exactPath(name);
  const backup = options.backup && status ? backUp(path) : undefined;
  const rename = moveInto([staged], folder);
  const script = steps([
    ...makeFolderCommands(observed.missingFolders, folders, umask),
    enterStage(exactPath(folder)),
    sh`{ ${source.command}\n} >${staged}`,
    ...(old ? [inheritSecurity([exactPath(path)], sh`.`)] : []),
    ...adjustCommands([
      old ? adjustReplacement(name, old, attributes, umask) : adjustNew(name, "file", attributes, umask),
    ]),
    sh`status=$(stat -c ${STATUS_FORMAT} ${staged})`,
    ...(source.size === undefined
      ? []
      : [sh`[ "\${status%%|*}" = ${source.size} ] || ${failWith(sh`"The upload was cut short"`)}`]),
    ...(validate ? [validate(name)] : []),
    ...(options.ifUnchanged ? [unchangedGuard(observed)] : []),
    ...(backup ? [backup.command] : []),
    old && options.mayOverwriteInPlace ? sh`${rename} || cat ${staged} >${exactPath(path)}` : rename,
    ...(old ? [] : [labelNew([exactPath(path)])]),
    sh`printf '\\0%s' "$status"`,
  ]);
  const outcome = await host.run(script, { stdin: source.stdin, foreign: validate !== undefined });
  if (outcome.status === CHANGED_MEANWHILE)
    throw new ConcurrentChange(`${path} keeps being changed by others`);
  if (outcome.status !== 0) throw stagingFailure(path, outcome);
  const written = parseStatus(outcome.stdout.toString("utf8", outcome.stdout.lastIndexOf(0) + 1));
  return {
    ...statusResult(written),
    ...(backup && { [options.backupField ?? "backup_file"]: backup.backupPath }),
  };
}

/** Runs commands that change `path`, and returns Ansible's result fields for what is there afterwards. */
export async function changePath(host: Host, purpose: string, path: string, commands: readonly Script[]) {
  const script = steps([...commands, sh`stat -c ${STATUS_FORMAT} ${exactPath(path)}`]);
  return statusResult(parseStatus((await runOrFail(host, purpose, script)).toString()));
}

/** The change that gives an existing path its attributes, if it lacks any. */
export function attributeChange(host: Host, observed: Observed, wanted: Attributes = {}): Change | undefined {
  const { path, status, umask } = observed;
  const adjustment = status && adjustExisting(path, status, wanted, umask);
  if (!adjustment) return undefined;
  return {
    diffs: [attributeDiff(status, adjustment)],
    apply: () => changePath(host, `set the attributes of ${path}`, path, adjustCommands([adjustment])),
  };
}
