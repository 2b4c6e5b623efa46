import { posix } from "node:path";
import { KeelsonError } from "../../../errors.ts";
import type { Host } from "../../../transport/host.ts";
import type { ValueMap } from "../../../values.ts";
import { defineModule } from "../../module.ts";
import { MAX_CONTENTS_BYTES } from "../observe-path.ts";
import { childPath } from "../paths.ts";
import { ask } from "../query.ts";
import { statFields } from "../stat-fields.ts";
import { FIND_ARGS, type FindArgs } from "./args.ts";
import { contentTest, statusTest } from "./criteria.ts";
import { checksumsQuery, contentsQuery, walkQuery, type Walk } from "./queries.ts";

type Entry = Walk["entries"][number];

const shallowestFirst = (entries: readonly Entry[]): Entry[] =>
  entries
    .map((entry) => ({ entry, depth: entry.name.split("/").length }))
    .sort((a, b) => a.depth - b.depth || (a.entry.name < b.entry.name ? -1 : 1))
    .map(({ entry }) => entry);

/** The files in groups that fit in memory. */
function* loads(root: string, files: readonly Entry[]): Generator<Entry[]> {
  let [load, room] = [[] as Entry[], MAX_CONTENTS_BYTES];
  for (const file of files) {
    if (file.status.size > room && load.length > 0) {
      yield load;
      [load, room] = [[], MAX_CONTENTS_BYTES];
    }
    if (file.status.size > room) {
      throw new KeelsonError(`Cannot search ${childPath(root, file.name)}, which is larger than 64 MiB`, {
        hint: "Leave it out with excludes, or with 'size: -64m'.",
      });
    }
    load.push(file);
    room -= file.status.size;
  }
  if (load.length > 0) yield load;
}

const namesOf = (entries: readonly Entry[]) => entries.map(({ name }) => name);

async function holding(host: Host, root: string, files: readonly Entry[], test: (bytes: Buffer) => boolean) {
  const found: Entry[][] = [];
  for (const load of loads(root, files)) {
    const [contents] = await ask(host, `read the files in ${root}`, [contentsQuery(root, namesOf(load))]);
    const verdicts = contents.map(test);
    found.push(load.filter((_, index) => verdicts[index]));
  }
  return found.flat();
}

async function checksumsOf(host: Host, root: string, entries: readonly Entry[], args: FindArgs) {
  const files = args.get_checksum ? entries.filter(({ status }) => status.type === "file") : [];
  if (files.length === 0) return undefined;
  const query = checksumsQuery(root, namesOf(files), args.checksum_algorithm);
  return (await ask(host, `sum the files in ${root}`, [query]))[0];
}

export const find = defineModule({
  name: "find",
  summary: "Lists the files or directories on the host that meet every criterion given.",
  args: FIND_ARGS,
  required: ["paths"],
  async plan(args, task) {
    const { paths, limit = Infinity } = args;
    const [isWanted, isHeld] = [statusTest(args), contentTest(args)];
    const levels = args.recurse ? args.depth || undefined : 1;
    const queries = paths.map((path) => walkQuery(path, levels, args.follow));
    const walks = await ask(task.host, `search ${paths.join(", ")}`, queries);

    const files: ValueMap[] = [];
    const skipped = new Map<string, string>();
    for (const [index, { root, now, entries, complaint, shut }] of walks.entries()) {
      const given = paths[index] ?? "";
      const folder = given.startsWith("~") ? root : given;
      if (complaint) task.warn(`Could not search all of ${folder}: ${complaint}`);
      if (complaint && shut.length === 0) skipped.set(folder, complaint);
      for (const name of shut) skipped.set(posix.join(folder, name), "Permission denied");
      if (files.length === limit) continue;

      const candidates = shallowestFirst(entries.filter(({ name, status }) => isWanted(name, status, now)));
      const all = isHeld ? await holding(task.host, root, candidates, isHeld) : candidates;
      const matches = all.slice(0, limit - files.length);
      const checksums = await checksumsOf(task.host, root, matches, args);
      // `..` stays, as it may follow a link.
      const prefix = childPath(folder, "").replace(/(?<=^|\/)\.\/+|(?<=\/)\/+/g, "");
      for (const { name, status } of matches) {
        const [fields, checksum] = [statFields(prefix + name, status, ""), checksums?.get(name)];
        files.push(checksum ? { ...fields, checksum } : fields);
      }
    }
    const ending = files.length === limit ? "Limit of matches reached" : "All paths examined";
    return {
      result: {
        files,
        matched: files.length,
        examined: walks.reduce((count, { entries }) => count + entries.length, 0),
        skipped_paths: Object.fromEntries(skipped),
        msg: skipped.size > 0 ? "Not all paths examined, check warnings for details" : ending,
      },
    };
  },
});
