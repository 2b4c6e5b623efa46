import { KeelsonError } from "../../../errors.ts";
import { lstatSync, readdirSync, readlinkSync, statSync, type Stats } from "../../../files.ts";
import { sh } from "../../../transport/script.ts";
import { contentsFrom, localContents, localStats, readingLocal, type Contents } from "../contents.ts";
import { childPath } from "../paths.ts";
import { failWith } from "../query.ts";
import { stagedPath, type Recipe, type Tree, type TreeEntry } from "./tree.ts";

interface LocalEntry extends TreeEntry {
  readonly contents?: Contents;
}

const isSameFile = (one: Stats, other: Stats) => one.ino === other.ino && one.dev === other.dev;

function* walk(folder: string, prefix: string, above: Stats[], followLinks: boolean): Generator<LocalEntry> {
  for (const child of readingLocal(folder, () => readdirSync(folder)).sort()) {
    const [path, name] = [childPath(folder, child), prefix + child];
    let stats = readingLocal(path, () => lstatSync(path));
    if (stats.isSymbolicLink() && followLinks) {
      // A link that leads nowhere, or in a circle, is copied as a link.
      const target = readingLocal(path, () => statSync(path, { throwIfNoEntry: false }));
      if (target && !above.some((ancestor) => isSameFile(ancestor, target))) stats = target;
    }
    const entry = { name, mode: stats.mode & 0o7777, size: 0, checksum: () => undefined };
    if (stats.isSymbolicLink()) {
      yield { ...entry, type: "link", linkTarget: readlinkSync(path) };
    } else if (stats.isDirectory()) {
      yield { ...entry, type: "directory" };
      yield* walk(path, `${name}/`, [...above, stats], followLinks);
    } else if (stats.isFile()) {
      const contents = localContents(path, stats);
      yield { ...entry, ...contents, type: "file", contents };
    } else {
      throw new KeelsonError(`Cannot copy ${path}, which is not a file, a directory or a link`);
    }
  }
}

/** tar takes a stream that stops between two members for a whole one, so this member comes last. */
const LAST_MEMBER = "complete";

async function build(entries: readonly LocalEntry[]): Promise<Recipe> {
  const { tarOf } = await import("./tar-stream.ts");
  const members = entries.map(({ name, contents, linkTarget }) => ({
    path: stagedPath(name),
    contents,
    linkTarget,
  }));
  return {
    stdin: tarOf([...members, { path: LAST_MEMBER, contents: contentsFrom("") }]),
    commands: [
      sh`tar -xmof - --no-same-permissions`,
      sh`[ -f ${LAST_MEMBER} ] || ${failWith(sh`"The upload was cut short"`)}`,
    ],
  };
}

/** A directory on our own machine. What differs on the host travels as one tar stream. */
export const localTree = (folder: string, { followLinks }: { followLinks: boolean }): Tree<LocalEntry> => ({
  entries: [...walk(folder, "", [localStats(folder)], followLinks)],
  build,
});
