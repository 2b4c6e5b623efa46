// Whatever is new is first built in a private folder beside its destination, and then renamed into place.
import { randomBytes, randomInt } from "node:crypto";
import { posix } from "node:path";
import { split } from "shlex";
import { KeelsonError, messageOf } from "../../errors.ts";
import type { Properties } from "../../schema/schema.ts";
import type { RunResult } from "../../transport/host.ts";
import { Script, sh } from "../../transport/script.ts";
import type { TaskFailure } from "../module.ts";
import { scriptFailure } from "../remote.ts";
import { childPath, exactPath } from "./paths.ts";

/** Spread these into the `args` of any module that replaces files. */
export const replacementArgs = {
  backup: {
    type: "boolean",
    default: false,
    description: "Keep the old file beside the new one, under a name with the time in it.",
  },
  validate: {
    type: "string",
    description: "A command that has to accept the new file, given as %s, before it takes its place.",
  },
} as const satisfies Properties;

/**
 * Creates a private folder inside `folder` and enters it. It is removed however the script ends, as is the
 * file that `$held` names. `$origin` is the directory that the script began in.
 */
export function enterStage(folder: Script): Script {
  const prefix = sh`${folder}/${`.keelson-${randomBytes(6).toString("hex")}.`}`;
  return sh`held= origin=$PWD
leave_stage() {
  trap '' HUP INT PIPE TERM; cd /
  rm -rf ${prefix}* \${held:+"$held"} 2>/dev/null || { chmod -R u+rwx ${prefix}*; rm -rf ${prefix}*; } 2>/dev/null
}
trap leave_stage EXIT; trap 'exit 143' HUP INT PIPE TERM
stage=$(mktemp -d ${prefix}XXXXXX) && cd "$stage"`;
}

/** A stage for what has no destination yet. /var/tmp comes first, as /tmp is often held in memory. */
export const enterScratch = (): Script =>
  sh`scratch=\${TMPDIR:-/var/tmp}; [ -w "$scratch" ] || scratch=/tmp
${enterStage(sh`"$scratch"`)}`;

/** Gives the files' ACLs, extended attributes and SELinux contexts to their namesakes in `folder`. */
export const inheritSecurity = (files: readonly Script[], folder: Script): Script =>
  // BusyBox has neither these options nor tools for ACLs.
  sh`cp --attributes-only --preserve=mode,xattr ${files} ${folder} 2>/dev/null
[ ! -e /sys/fs/selinux/enforce ] || for old in ${files}; do
  new=${folder}/\${old##*/}
  context=$(stat -c %C "$old" 2>/dev/null) || continue
  [ "$context" = "$(stat -c %C "$new")" ] || chcon "$context" "$new" || exit
done`;

/** Copies `path` to a name in Ansible's form. The copy appears whole or not at all. */
export function backUp(path: string): { backupPath: string; command: Script } {
  const time = new Date().toISOString().slice(0, 19).replace("T", "@");
  const backupPath = `${path}.${randomInt(1e5, 1e6)}.${time}~`;
  const staged = exactPath(`./${posix.basename(backupPath)}`);
  return {
    backupPath,
    command: sh`cp -pP ${exactPath(path)} ${staged} && mv ${staged} ${exactPath(backupPath)}`,
  };
}

const REJECTED = 65;

/** Reads a `validate` argument, and gives the command that checks a file in the stage. No shell interprets it. */
export function validator(command: string): (staged: string) => Script {
  if (!command.includes("%s")) throw new KeelsonError(`validate must hold %s, for the file: ${command}`);
  let words: string[];
  try {
    words = split(command);
  } catch (cause) {
    throw new KeelsonError(`validate is not a valid command: ${messageOf(cause)}`, { cause });
  }
  return (staged) => {
    const file = sh`"$stage"/${exactPath(posix.normalize(staged))}`;
    const partOf = (text: string) => (text === "%s" ? file : sh`${text === "%%" ? "%" : text}`);
    const argv = words.map((word) => Script.join(word.split(/(%[s%])/).map(partOf), ""));
    return sh`(cd "$origin"; exec ${argv}) </dev/null || { printf '\\0%s' $?; exit ${REJECTED}; }`;
  };
}

/** Explains why a script that staged something for `path` failed. */
export function stagingFailure(path: string, outcome: RunResult): TaskFailure {
  const end = outcome.stdout.lastIndexOf(0);
  if (outcome.status !== REJECTED || end < 0)
    return scriptFailure(`write ${path}`, { ...outcome, stdout: undefined });
  const status = Number(outcome.stdout.toString("utf8", end + 1));
  const stdout = outcome.stdout.subarray(0, end);
  return scriptFailure(`validate the new contents of ${path}`, { ...outcome, status, stdout });
}

/** Renames staged things into `folder`. Unlike `mv A B`, this replaces a link to a directory, too. */
export const moveInto = (staged: readonly Script[], folder: string): Script =>
  sh`mv -f ${staged} ${exactPath(childPath(folder, ""))}`;

/** Things that were built in a stage have its SELinux context, not the one that the policy gives their path. */
export const labelNew = (paths: readonly Script[]): Script =>
  sh`[ ! -e /sys/fs/selinux/enforce ] || restorecon -R ${paths} 2>/dev/null || :`;
