import { KeelsonError } from "../../errors.ts";
import type { Shape } from "../../schema/schema.ts";
import type { Host } from "../../transport/host.ts";
import { sh } from "../../transport/script.ts";
import { wildcardMatcher } from "../../wildcard.ts";
import { defineModule, type Plan, type TaskContext } from "../module.ts";
import { planWithDownload } from "../network/download.ts";
import { isUrl } from "../network/request.ts";
import { attributeArgs, attributesOf, type Attributes } from "./attributes.ts";
import { observePath, pathQuery } from "./observe-path.ts";
import { inBatches } from "./paths.ts";
import { ask, type Query } from "./query.ts";
import { statusResult } from "./status.ts";
import { trialUnpacking, UNLOCK_FOLDERS, unpackRecipe, type Archive } from "./tree/archive.ts";
import { namesQuery } from "./tree/listing.ts";
import { treeChange } from "./tree/plan-tree.ts";
import { parentOf, stagedPath, type TreeEntry } from "./tree/tree.ts";

const IS_ROOT: Query<boolean> = { script: sh`id -u`, parse: (output) => output.toString() === "0\n" };

function componentsToStrip(options: readonly string[]): number {
  const text = options.join(" ");
  const count = text === "" ? "0" : /^--strip(?:-components)?[= ](\d+)$/.exec(text)?.[1];
  if (count === undefined)
    throw new KeelsonError(`extra_opts can only be --strip-components=N, not '${text}'`);
  return Number(count);
}

/** What the archive holds, and what the host has of it, in one round trip. */
async function observe(host: Host, archive: Archive, dest: string) {
  const purpose = `compare ${archive.shown} with ${dest}`;
  const basics = [pathQuery({ path: dest, follow: true }), IS_ROOT] as const;
  const index = archive.isRemote
    ? undefined
    : await (await import("./tree/archive-index.ts")).indexArchive(archive.path, archive.strip);
  if (index) {
    const names = namesQuery(
      dest,
      index.map(({ name }) => name),
    );
    const [root, isRoot, listing] = await ask(host, purpose, [...basics, names]);
    return { root, isRoot, listing, entries: index };
  }
  const { queries, stdin } = trialUnpacking(archive, dest);
  const [root, isRoot, entries, listing] = await ask(host, purpose, [...basics, ...queries], { stdin });
  return { root, isRoot, listing, entries };
}

/** As with tar, a pattern covers what is inside a directory that it matches, and `*` matches slashes. */
function select(all: readonly TreeEntry[], include: readonly string[], exclude: readonly string[]) {
  if (include.length + exclude.length === 0) return all;
  const matching = (pattern: string, isAnchored: boolean) => {
    const glob = pattern.replace(/^\.?\/+|\/+$/g, "");
    const matchers = (isAnchored ? [glob] : [glob, `*/${glob}`]).map(wildcardMatcher);
    const isMatch = (name: string) => matchers.some((matches) => matches(name));
    const covers = (name: string): boolean => name !== "" && (isMatch(name) || covers(parentOf(name)));
    return all.map(({ name }) => name).filter(covers);
  };
  const excluded = new Set(exclude.flatMap((pattern) => matching(pattern, false)));
  const included = new Set<string>();
  for (const pattern of include) {
    const names = matching(pattern, true);
    if (names.length === 0) throw new KeelsonError(`The archive holds nothing that matches '${pattern}'`);
    for (let name of names) for (; name !== ""; name = parentOf(name)) included.add(name);
  }
  return all.filter(({ name }) => !excluded.has(name) && (include.length === 0 || included.has(name)));
}

/** The archive's own mode, with the task's on top. A directory that exists changes only as the task says. */
function attributesFor(entry: TreeEntry, exists: boolean, asked: Attributes, isRoot: boolean): Attributes {
  const { mode: archived } = entry;
  if (archived === undefined || (exists && entry.type === "directory")) return asked;
  return {
    ...asked,
    mode(_, context) {
      const mode = isRoot ? archived : archived & 0o777 & ~context.umask;
      return asked.mode?.(mode, context) ?? mode;
    },
  };
}

const strings = { type: "array", items: { type: "string" }, default: [] } as const;

const UNARCHIVE_ARGS = {
  src: {
    type: "string",
    description:
      "The archive: one of the project's files or, with remote_src, a path on the host or a URL for the host to download.",
  },
  dest: { type: "string", description: "The directory to unpack into. It has to exist." },
  remote_src: { type: "boolean", default: false, description: "The archive is already on the host." },
  validate_certs: { type: "boolean", default: true, description: "Check the certificate of an https src." },
  creates: { type: "string", description: "Do nothing if this path exists on the host." },
  list_files: { type: "boolean", default: false, description: "Return the unpacked names as `files`." },
  include: { ...strings, description: "Unpack only the names that match these patterns." },
  exclude: { ...strings, description: "Leave out the names that match these patterns." },
  extra_opts: { ...strings, description: "Options for tar. Only --strip-components=N is supported." },
  ...attributeArgs,
} as const;

async function planUnpacking(
  task: TaskContext,
  args: Shape<typeof UNARCHIVE_ARGS, ["dest"]>,
  archive: Archive,
): Promise<Plan> {
  const { dest, include, exclude } = args;
  const asked = attributesOf(args);
  const { root, isRoot, listing, entries: all } = await observe(task.host, archive, dest);
  // In check mode, an earlier task may be the one that would create it.
  if (!root.status && !task.checkMode) throw new KeelsonError(`The directory ${root.path} does not exist`);
  const entries = select(all, include, exclude);
  const build = () => {
    const kept = new Set(entries);
    const unwanted = all.filter((entry) => !kept.has(entry)).map(({ name }) => stagedPath(name));
    const { commands, stdin } = unpackRecipe(archive);
    return {
      stdin,
      commands: [...commands, UNLOCK_FOLDERS, ...inBatches(unwanted).map((batch) => sh`rm -rf ${batch}`)],
    };
  };
  const attributes = (entry: TreeEntry, exists: boolean) => attributesFor(entry, exists, asked, isRoot);
  const request = { root, listing, confined: true, rootAttributes: {}, attributesOf: attributes };
  const files = entries.map(({ name, type }) => (type === "directory" ? `${name}/` : name));
  return {
    result: {
      ...statusResult(root.status),
      src: archive.shown,
      dest: root.path,
      ...(args.list_files && { files }),
    },
    change: await treeChange(task, request, { entries, build }),
  };
}

export const unarchive = defineModule({
  name: "unarchive",
  summary: "Unpacks a tar or zip archive into a directory, replacing only the files that differ.",
  args: UNARCHIVE_ARGS,
  required: ["src", "dest"],
  async plan(args, task) {
    const { src, creates, include, exclude, remote_src: isRemote } = args;
    const strip = componentsToStrip(args.extra_opts);
    if (strip > 0 && include.length + exclude.length > 0) {
      throw new KeelsonError("unarchive cannot combine --strip-components with include or exclude");
    }
    if (isUrl(src) && !isRemote) {
      throw new KeelsonError("unarchive downloads a URL only with 'remote_src: true'");
    }
    if (creates && (await observePath(task.host, { path: creates, follow: true })).status) {
      return { result: { skipped: true, msg: `skipped, since ${creates} exists` } };
    }

    const unpack = (path: string, shown: string) =>
      planUnpacking(task, args, { path, shown, isRemote, strip });
    if (isUrl(src)) return planWithDownload(task, src, { checksCertificate: args.validate_certs }, unpack);
    return unpack(isRemote ? src : task.findFile("files", src), src);
  },
});
