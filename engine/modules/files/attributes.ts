// Mode, owner and group: the arguments, what they ask of a path, and the commands that bring it about.
import type { Properties } from "../../schema/schema.ts";
import { sh, type Script } from "../../transport/script.ts";
import type { Diff } from "../module.ts";
import { formatMode, parseMode, type Mode } from "./mode.ts";
import { exactPath, groupPaths, inBatches } from "./paths.ts";
import type { FileType, Status } from "./status.ts";

const account = { type: "string", pattern: "^[^:]*$" } as const;

/** Spread these into the `args` of any module that makes files, and read them with `attributesOf`. */
export const attributeArgs = {
  mode: {
    type: ["string", "integer"],
    description: 'The permissions, in octal ("0644") or in chmod\'s symbols ("u=rw,go=r").',
  },
  owner: { ...account, description: "The user that owns it, by name or number." },
  group: { ...account, description: "The group that owns it, by name or number." },
} as const satisfies Properties;

/** What was asked for. Whatever is absent stays as it is, or takes the host's default. */
export interface Attributes {
  readonly mode?: Mode;
  readonly owner?: string;
  readonly group?: string;
}

export function attributesOf(args: { mode?: string | number; owner?: string; group?: string }): Attributes {
  const { mode, owner, group } = args;
  return {
    mode: mode === undefined ? undefined : parseMode(mode),
    owner: owner || undefined,
    group: group || undefined,
  };
}

/** What to set on one path. */
export interface Adjustment {
  readonly path: string;
  readonly mode?: number;
  readonly owner?: string;
  readonly group?: string;
  /** The mode while the owner changes, so that the new one never enjoys the old permissions. */
  readonly interimMode?: number;
}

const differing = (wanted: string | undefined, name: string, id: number) =>
  wanted === name || wanted === String(id) ? undefined : wanted;

/** What an existing path lacks, or undefined if it is as wanted. Links have no mode of their own. */
export function adjustExisting(
  path: string,
  status: Status,
  wanted: Attributes,
  umask: number,
): Adjustment | undefined {
  const { type, mode: current } = status;
  const mode =
    type === "link" ? undefined : wanted.mode?.(current, { isDirectory: type === "directory", umask });
  const owner = differing(wanted.owner, status.owner, status.uid);
  const group = differing(wanted.group, status.group, status.gid);
  const modeDiffers = mode !== undefined && mode !== current;
  if (!owner && !group) return modeDiffers ? { path, mode } : undefined;
  // chown clears the set-ID bits, so the mode is set afterwards even if it is right now.
  return { path, mode, owner, group, interimMode: modeDiffers ? mode & current : undefined };
}

/** What to set on something that was just created under the host's umask. */
export function adjustNew(path: string, type: FileType, wanted: Attributes, umask: number): Adjustment {
  const isDirectory = type === "directory";
  const natural = (isDirectory ? 0o777 : 0o666) & ~umask;
  const mode = type === "link" ? undefined : wanted.mode?.(natural, { isDirectory, umask });
  return { path, mode, owner: wanted.owner, group: wanted.group };
}

/** What to set on a file that takes the place of another, and keeps whatever is not asked for. */
export function adjustReplacement(path: string, old: Status, wanted: Attributes, umask: number): Adjustment {
  const mode = wanted.mode?.(old.mode, { isDirectory: false, umask }) ?? old.mode;
  return { path, mode, owner: wanted.owner ?? String(old.uid), group: wanted.group ?? String(old.gid) };
}

/** One command for each distinct value, however many paths share it. */
export function adjustCommands(adjustments: readonly Adjustment[]): Script[] {
  const run = (command: Script, valueOf: (adjustment: Adjustment) => string | undefined) =>
    [...groupPaths(adjustments.map((each) => [valueOf(each), each.path]))].flatMap(([value, paths]) =>
      inBatches(paths).map((batch) => sh`${command} -- ${value} ${batch}`),
    );
  // With fewer than five digits, GNU chmod leaves a directory's set-ID bits alone.
  const octal = (mode: number | undefined) => (mode === undefined ? undefined : `0${formatMode(mode)}`);
  return [
    ...run(sh`chmod`, ({ interimMode }) => octal(interimMode)),
    ...run(sh`chown -h`, ({ owner, group }) => (group ? `${owner ?? ""}:${group}` : owner)),
    ...run(sh`chmod`, ({ mode }) => octal(mode)),
  ];
}

/** Creates `folders`, which run from the outermost inwards, and gives each the attributes. */
export function makeFolderCommands(folders: readonly string[], wanted: Attributes, umask: number): Script[] {
  const innermost = folders.at(-1);
  if (innermost === undefined) return [];
  const adjustments = folders.toReversed().map((folder) => adjustNew(folder, "directory", wanted, umask));
  return [sh`mkdir -p ${exactPath(innermost)}`, ...adjustCommands(adjustments)];
}

export function attributeDiff(status: Status, { path, mode, owner, group }: Adjustment): Diff {
  const describe = (bits: number, user: string, team: string) =>
    `mode: ${formatMode(bits)}\nowner: ${user}\ngroup: ${team}\n`;
  return {
    path,
    before: describe(status.mode, status.owner, status.group),
    after: describe(mode ?? status.mode, owner ?? status.owner, group ?? status.group),
  };
}
