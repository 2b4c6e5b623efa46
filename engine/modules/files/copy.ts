import { posix } from "node:path";
import { KeelsonError } from "../../errors.ts";
import { toJson } from "../../functions/topics/formats.ts";
import { sh } from "../../transport/script.ts";
import { toText, type Value } from "../../values.ts";
import { defineModule, type Plan } from "../module.ts";
import type { Attributes } from "./attributes.ts";
import { contentsFrom, localContents, localStats } from "./contents.ts";
import {
  destinationArgs,
  destinationOf,
  fileRequest,
  fileAttributes,
  type Destination,
} from "./destination.ts";
import { MAX_DIFF_BYTES } from "./diff.ts";
import { pathQuery, readableFile } from "./observe-path.ts";
import { childPath, exactPath } from "./paths.ts";
import { decideFile, destinationProbe, planFile, type FileTask } from "./plan-file.ts";
import { ask } from "./query.ts";
import { namesakesQuery, namesQuery, treeQuery } from "./tree/listing.ts";
import { localTree } from "./tree/local-tree.ts";
import { treeChange } from "./tree/plan-tree.ts";
import { remoteTree } from "./tree/remote-tree.ts";
import type { TreeEntry } from "./tree/tree.ts";

/** to_json lays a list or a map out as Ansible does, so that a file which Ansible wrote does not change. */
const textOf = (content: Value): string => (typeof content === "object" ? toJson(content) : toText(content));

/** A directory goes inside `dest` under its own name, unless a trailing slash asks for its contents. */
const rootFor = (src: string, dest: string) =>
  /(^|\/)(\.\.?)?$/.test(src) ? dest : childPath(dest, posix.basename(src));

async function copyLocalTree(
  task: FileTask,
  to: Destination,
  src: string,
  folder: string,
  followLinks: boolean,
) {
  const tree = localTree(folder, { followLinks });
  const path = rootFor(src, to.path);
  const names = tree.entries.map(({ name }) => name);
  const [root, listing] = await ask(task.host, `look at ${path}`, [
    pathQuery({ path, follow: true }),
    namesQuery(path, names),
  ]);
  const attributesOf = ({ type, mode }: TreeEntry, exists: boolean) =>
    type !== "directory" ? fileAttributes(to, mode) : exists ? {} : to.folders;
  const request = { ...to, root, listing, attributesOf, rootAttributes: root.status ? {} : to.folders };
  return {
    result: { src: folder, dest: childPath(to.path, "") },
    change: await treeChange(task, request, tree),
  };
}

/** Whether `src` is a file or a directory is not known yet, so one round trip asks what either would need. */
async function copyOnHost(task: FileTask, to: Destination, src: string): Promise<Plan> {
  const name = posix.basename(src);
  const path = rootFor(src, to.path);
  const contentsUpTo = task.wantsDiff ? MAX_DIFF_BYTES : undefined;
  const [source, file, root, sources, listing] = await ask(task.host, `compare ${src} with ${to.path}`, [
    pathQuery({ path: src, follow: true, checksum: "sha1", contentsUpTo }),
    pathQuery(destinationProbe(task, fileRequest(to, name))),
    pathQuery({ path, follow: true }),
    treeQuery(src, { withContents: true }),
    namesakesQuery(path, src),
  ]);

  if (source.status?.type !== "directory") {
    const plan = await decideFile(task, fileRequest(to, name, readableFile(source).mode), file, {
      checksum: () => source.checksum,
      source: () => ({ command: sh`cat ${exactPath(source.path)}` }),
      bytes: () => source.contents,
    });
    return { ...plan, result: { ...plan.result, src } };
  }

  // As in Ansible, a tree that is copied within a host keeps its modes unless others are given.
  const attributesOf = (
    { type, mode = 0 }: Pick<TreeEntry, "type" | "mode">,
    exists: boolean,
  ): Attributes => {
    const asked = type === "directory" ? to.folders : fileAttributes(to, mode);
    if (exists) return type === "directory" ? { ...asked, mode: undefined } : asked;
    return { ...asked, mode: (_, context) => asked.mode?.(mode, context) ?? mode };
  };
  const request = {
    ...to,
    root,
    listing,
    attributesOf,
    rootAttributes: attributesOf(source.status, !!root.status),
  };
  return {
    result: { src, dest: to.path },
    change: await treeChange(task, request, remoteTree(source.path, sources)),
  };
}

export const copy = defineModule({
  name: "copy",
  summary: "Puts text, a file or a whole directory on the host, replacing only what differs.",
  args: {
    src: {
      type: "string",
      description: "A file or directory. With a trailing slash, a directory's contents.",
    },
    content: { description: "The file's text, in place of src. A list or a map is written as JSON." },
    remote_src: { type: "boolean", default: false, description: "src is on the host, not in the project." },
    local_follow: {
      type: "boolean",
      default: true,
      description: "Copy what the links in a project's directory lead to, rather than the links.",
    },
    ...destinationArgs,
  },
  required: ["dest"],
  async plan(args, task) {
    const { src } = args;
    const content = args.content ?? undefined;
    const to = destinationOf(args);
    if (content !== undefined) {
      if (src) throw new KeelsonError("copy takes src or content, not both");
      if (to.preservesMode) throw new KeelsonError("'mode: preserve' needs a src to take the mode from");
      if (to.path.endsWith("/"))
        throw new KeelsonError(`With content, dest must name a file, not ${to.path}`);
      return planFile(task, { ...to, folders: undefined }, contentsFrom(textOf(content as Value)));
    }
    if (!src) throw new KeelsonError("copy needs src or content");
    if (args.remote_src) return copyOnHost(task, to, src);

    const found = task.findFile("files", src);
    const stats = localStats(found);
    if (stats.isDirectory()) return copyLocalTree(task, to, src, found, args.local_follow);
    const plan = await planFile(
      task,
      fileRequest(to, posix.basename(found), stats.mode),
      localContents(found, stats),
    );
    return { ...plan, result: { ...plan.result, src: found } };
  },
});
