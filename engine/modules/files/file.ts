import { posix } from "node:path";
import { KeelsonError } from "../../errors.ts";
import type { Properties, Shape } from "../../schema/schema.ts";
import { sh } from "../../transport/script.ts";
import type { ValueMap } from "../../values.ts";
import { defineModule, type Plan, type TaskContext } from "../module.ts";
import { runOrFail } from "../remote.ts";
import { adjustCommands, adjustNew, attributeArgs, attributesOf } from "./attributes.ts";
import { propertyDiff } from "./diff.ts";
import {
  both,
  correct,
  createDirectory,
  createEmptyFile,
  hardLink,
  NO_WORK,
  symbolicLink,
  type Wanted,
  type Work,
} from "./file-states.ts";
import { decodeLossless } from "./lossless-text.ts";
import { pathQuery, type Observed } from "./observe-path.ts";
import { childPath, exactPath, hostPath, withoutTrailingSlash } from "./paths.ts";
import { ask, NO_QUERY, type Query } from "./query.ts";
import { stateOf, statusResult } from "./status.ts";
import { TIME_PATTERN, timeCommands } from "./times.ts";
import { treeQuery } from "./tree/listing.ts";
import { changePath } from "./write-file.ts";

const time = { type: "string", pattern: TIME_PATTERN } as const;
const TIME_FORMS =
  '"now", "preserve" or "YYYYMMDDhhmm.ss". The default is now for touch, and otherwise preserve.';

const fileArgs = {
  path: { type: "string", aliases: ["dest", "name"], description: "The path on the host." },
  state: {
    type: "string",
    enum: ["absent", "directory", "file", "hard", "link", "touch"],
    description: "What has to be there. `file` creates nothing. The default is whatever is there now.",
  },
  src: {
    type: "string",
    description: "What a link leads to. A relative symbolic link starts from its own folder.",
  },
  force: {
    type: "boolean",
    default: false,
    description: "Make a link even if src is missing, or in place of a file or an empty directory.",
  },
  follow: {
    type: "boolean",
    default: true,
    description: "Give attributes to a link's target, not to the link.",
  },
  recurse: {
    type: "boolean",
    default: false,
    description: "Give the attributes to all that a directory holds.",
  },
  modification_time: { ...time, description: `When it was last changed: ${TIME_FORMS}` },
  access_time: { ...time, description: `When it was last read: ${TIME_FORMS}` },
  ...attributeArgs,
} as const satisfies Properties;

type Args = Shape<typeof fileArgs, ["path"]>;

function planOf(
  { host }: TaskContext,
  { path, status }: Observed,
  { commands, diffs }: Work,
  fields: ValueMap,
): Plan {
  const result = { ...statusResult(status), ...fields };
  if (commands.length === 0) return { result };
  return { result, change: { diffs, apply: () => changePath(host, `set up ${path}`, path, commands) } };
}

// This looks at the `$path` that the path's own query leaves.
const IS_ROOT: Query<boolean> = {
  script: sh`if [ ! -L "$path" ] && [ "$path" -ef / ]; then echo root; fi`,
  parse: (output) => output.length > 0,
};

async function planAbsent(given: string, { host }: TaskContext): Promise<Plan> {
  const [{ path, status }, isRoot] = await ask(host, `look at ${given}`, [
    pathQuery({ path: given }),
    IS_ROOT,
  ]);
  if (isRoot) throw new KeelsonError(`Refusing to remove ${given}, which is the root directory`);
  const result = { path, state: "absent" };
  if (!status) return { result };
  const apply = async () => {
    await runOrFail(host, `remove ${path}`, sh`rm -rf ${exactPath(path)}`);
  };
  return { result, change: { diffs: [propertyDiff(path, "state", stateOf(status), "absent")], apply } };
}

async function planSymbolicLink(
  { path, force, follow }: Args,
  src: string,
  wanted: Wanted,
  task: TaskContext,
) {
  const targetPath = /^[/~]/.test(src) ? src : childPath(posix.dirname(withoutTrailingSlash(path)), src);
  const { times, mode, owner, group } = wanted;
  const setsAnything =
    (mode ?? owner ?? group) !== undefined || Object.values(times).some((t) => t !== "preserve");
  const [observed, { text, exists }, target] = await ask(task.host, `look at ${path}`, [
    pathQuery({ path }),
    {
      script: sh`if [ -e ${hostPath(targetPath)} ]; then printf y; else printf n; fi; printf %s ${hostPath(src)}`,
      parse: (output: Buffer) => ({ exists: output[0] === 0x79, text: decodeLossless(output.subarray(1)) }),
    },
    follow && setsAnything ? pathQuery({ path: targetPath, follow }) : NO_QUERY,
  ]);
  // In check mode, an earlier task may be the one that would create it.
  if (!exists && !force && !task.checkMode) {
    throw new KeelsonError(`Cannot link ${observed.path} to ${text}, which does not exist`, {
      hint: "Set force to make the link anyway.",
    });
  }

  const linking = symbolicLink(observed, text, force);
  const subject = follow ? target : linking === NO_WORK ? observed : undefined;
  let attributes = NO_WORK;
  if (subject?.status) {
    attributes = correct([{ path: subject.path, status: subject.status }], wanted, observed.umask);
  } else if (subject) {
    task.warn(
      `${observed.path} leads nowhere, so no attributes were set. Turn follow off to set the link's own.`,
    );
  } else if (!follow) {
    const adjustment = adjustNew(observed.path, "link", wanted, observed.umask);
    attributes = {
      commands: [...timeCommands([adjustment], times), ...adjustCommands([adjustment])],
      diffs: [],
    };
  }
  return planOf(task, observed, both(linking, attributes), { dest: observed.path, src: text });
}

async function planHardLink({ path, force, follow }: Args, src: string, wanted: Wanted, task: TaskContext) {
  const [observed, { path: sourcePath, status }] = await ask(task.host, `look at ${path}`, [
    pathQuery({ path, nameInside: posix.basename(src) }),
    pathQuery({ path: src, follow }),
  ]);
  if (!status) throw new KeelsonError(`Cannot link ${observed.path} to ${sourcePath}, which does not exist`);
  const source = { path: sourcePath, status };
  const work = both(hardLink(observed, source, force), correct([source], wanted, observed.umask));
  return planOf(task, observed, work, { dest: observed.path, src });
}

async function planOther({ path: given, state, follow, recurse }: Args, wanted: Wanted, task: TaskContext) {
  const [observed, listing] = await ask(task.host, `look at ${given}`, [
    pathQuery({ path: given, follow }),
    recurse ? treeQuery(given, { withContents: false }) : NO_QUERY,
  ]);
  const { path, status, umask } = observed;
  const fields: ValueMap = state === "touch" ? { dest: path } : { path };
  const wantsDirectory = state === "directory" || recurse;
  if (state === "link" && observed.path === observed.givenPath && status?.type !== "link") {
    throw new KeelsonError(`src is needed to make ${path} a link`);
  }
  if (!status) {
    if (wantsDirectory) return planOf(task, observed, createDirectory(observed, wanted), fields);
    if (state !== "touch")
      throw new KeelsonError(`${path} does not exist`, { hint: "To create it, use 'state: touch'." });
    if (observed.missingFolders.length > 0 && !task.checkMode) {
      throw new KeelsonError(`Cannot create ${path}: the directory ${posix.dirname(path)} does not exist`);
    }
    return planOf(task, observed, createEmptyFile(observed, wanted), fields);
  }

  const found = stateOf(status);
  if (wantsDirectory && found !== "directory")
    throw new KeelsonError(`${path} is a ${status.type}, not a directory`);
  if (state === "hard" && found !== "hard")
    throw new KeelsonError(`src is needed to make ${path} a hard link`);
  if (state === "file" && (found === "directory" || found === "link")) {
    throw new KeelsonError(`${path} is a ${found}, not a file`);
  }
  // The innermost come first, in case a directory's new mode shuts us out of it.
  const inside = Array.from(listing?.entries ?? [], ([name, entry]) => ({
    ...entry,
    path: childPath(path, name),
  }));
  return planOf(task, observed, correct([...inside.reverse(), { path, status }], wanted, umask), fields);
}

export const file = defineModule({
  name: "file",
  summary: "Creates directories, links and empty files, sets their attributes, or removes them.",
  args: fileArgs,
  required: ["path"],
  plan(args, task) {
    const { state, src, recurse } = args;
    if (recurse && state && state !== "directory") throw new KeelsonError("recurse needs 'state: directory'");
    if (src && state !== "link" && state !== "hard")
      throw new KeelsonError("src needs 'state: link' or 'state: hard'");
    if (state === "absent") return planAbsent(args.path, task);

    const usual = state === "touch" ? "now" : "preserve";
    const times = { accessed: args.access_time ?? usual, modified: args.modification_time ?? usual };
    const wanted = { ...attributesOf(args), times };
    if (!src) return planOther(args, wanted, task);
    return (state === "link" ? planSymbolicLink : planHardLink)(args, src, wanted, task);
  },
});
