import { posix } from "node:path";
import { KeelsonError } from "../../../errors.ts";
import type { Host } from "../../../transport/host.ts";
import { sh, type Script } from "../../../transport/script.ts";
import type { Change, Diff } from "../../module.ts";
import {
  adjustCommands,
  adjustExisting,
  adjustNew,
  adjustReplacement,
  attributeDiff,
  makeFolderCommands,
  type Adjustment,
  type Attributes,
} from "../attributes.ts";
import { contentDiffs, MAX_DIFF_BYTES, NOTHING, propertyDiff } from "../diff.ts";
import { pathQuery, type Observed } from "../observe-path.ts";
import { childPath, exactPath, groupPaths, inBatches } from "../paths.ts";
import type { FileTask } from "../plan-file.ts";
import { ask, steps } from "../query.ts";
import { backUp, enterStage, inheritSecurity, labelNew, moveInto, stagingFailure } from "../staging.ts";
import { stateOf } from "../status.ts";
import type { WriteOptions } from "../write-file.ts";
import { compareTree, type CompareRules, type Comparison } from "./compare.ts";
import type { Listing } from "./listing.ts";
import { stagedPath, type Recipe, type Tree, type TreeEntry } from "./tree.ts";

export interface TreeRequest extends CompareRules, Pick<WriteOptions, "folders" | "backup" | "validate"> {
  readonly root: Observed;
  /** What the host has under the root, of the tree's names. */
  readonly listing: Listing;
  readonly rootAttributes: Attributes;
  attributesOf(entry: TreeEntry, exists: boolean): Attributes;
}

/** The deepest folder that holds all the paths: the likeliest to be writable, and on their file system. */
function commonFolder(paths: readonly string[]): string {
  let folder = posix.dirname(paths[0] ?? "/");
  for (const path of paths) while (!path.startsWith(childPath(folder, ""))) folder = posix.dirname(folder);
  return folder;
}

/** One command for each folder and batch of the paths in it. */
const byFolder = (
  pairs: [folder: string, path: string][],
  command: (batch: Script[], folder: string) => Script,
) =>
  [...groupPaths(pairs)].flatMap(([folder, paths]) =>
    inBatches(paths).map((batch) => command(batch, folder)),
  );

const OWNER_ACCESS = 0o700;

/** Builds everything in a stage, gives it its attributes there, and only then renames it into place. */
function writeCommands(request: TreeRequest, writes: readonly Comparison[], recipe: Recipe): Script[] {
  const { backup, validate } = request;
  const { umask } = request.root;
  const moves = writes.filter(({ verdict }) => verdict === "write");
  const replaced = moves.filter(({ entry, old }) => entry.type === "file" && old?.type === "file");

  const lockedFolders: Adjustment[] = [];
  const adjustments = writes.map(({ entry, path, old }) => {
    const staged = stagedPath(entry.name);
    const wanted = request.attributesOf(entry, false);
    if (entry.type === "file" && old?.type === "file") return adjustReplacement(staged, old, wanted, umask);
    const adjustment = adjustNew(staged, entry.type, wanted, umask);
    const { mode = OWNER_ACCESS } = adjustment;
    if (entry.type !== "directory" || (mode & OWNER_ACCESS) === OWNER_ACCESS) return adjustment;
    // Only root can move a directory that it may not write.
    lockedFolders.unshift({ path, mode });
    return { ...adjustment, mode: mode | OWNER_ACCESS };
  });

  const files = writes.filter(({ entry }) => entry.type === "file");
  return [
    enterStage(exactPath(commonFolder(moves.map(({ path }) => path)))),
    ...recipe.commands,
    ...byFolder(
      replaced.map(({ entry, path }) => [posix.dirname(stagedPath(entry.name)), path]),
      (batch, folder) => inheritSecurity(batch, exactPath(folder)),
    ),
    ...adjustCommands(adjustments),
    ...(validate ? files.map(({ entry }) => validate(stagedPath(entry.name))) : []),
    ...(backup ? replaced.map(({ path }) => backUp(path).command) : []),
    ...byFolder(
      moves.map(({ entry, path }) => [posix.dirname(path), stagedPath(entry.name)]),
      moveInto,
    ),
    ...adjustCommands(lockedFolders),
    ...inBatches(moves.filter(({ old }) => !old).map(({ path }) => path)).map(labelNew),
  ];
}

/** Old contents cost a further round trip, which only a run with diffs pays. */
async function writeDiffs(host: Host, root: string, writes: readonly Comparison[]): Promise<Diff[]> {
  const replaced = writes.filter(({ entry, old }) => entry.read && old?.type === "file");
  const queries = replaced.map(({ path }) => pathQuery({ path, contentsUpTo: MAX_DIFF_BYTES }));
  const answers = queries.length > 0 ? await ask(host, `read the files in ${root}`, queries) : [];
  const contents = new Map(answers.map((observed) => [observed.path, observed.contents]));
  return writes.flatMap(({ entry, path, old }) => {
    if (entry.read)
      return contentDiffs(path, old?.type === "file" ? contents.get(path) : NOTHING, entry.read());
    return [propertyDiff(path, "state", stateOf(old), old ? `new ${entry.type}` : entry.type)];
  });
}

/** The change that makes a directory hold the tree, if it does not yet. What else it holds stays. */
export async function treeChange<Entry extends TreeEntry>(
  { host, wantsDiff }: FileTask,
  request: TreeRequest,
  tree: Tree<Entry>,
): Promise<Change | undefined> {
  const { root, listing, rootAttributes, folders = {} } = request;
  const { status, umask } = root;
  if (status && status.type !== "directory")
    throw new KeelsonError(`${root.path} is a ${status.type}, not a directory`);
  const comparisons = await compareTree(tree.entries, listing.realRoot ?? root.path, listing, request);
  const writes = comparisons.filter(({ verdict }) => verdict !== "same");
  const corrections = [
    { path: root.path, old: status, wanted: rootAttributes },
    ...comparisons
      .filter(({ verdict }) => verdict === "same")
      .map(({ entry, path, old }) => ({ path, old, wanted: request.attributesOf(entry, true) })),
  ].flatMap(({ path, old, wanted }) => {
    const adjustment = old && adjustExisting(path, old, wanted, umask);
    return adjustment ? [{ old, adjustment }] : [];
  });
  if (status && writes.length === 0 && corrections.length === 0) return undefined;

  const diffs = async () => [
    ...(await writeDiffs(host, root.path, writes)),
    ...corrections.map(({ old, adjustment }) => attributeDiff(old, adjustment)),
  ];
  return {
    diffs: wantsDiff ? await diffs() : [],
    async apply() {
      const recipe = writes.length > 0 ? await tree.build(writes.map(({ entry }) => entry)) : undefined;
      const script = steps([
        ...makeFolderCommands(root.missingFolders, folders, umask),
        ...makeFolderCommands(status ? [] : [root.path], rootAttributes, umask),
        // These come before any link is written, as chmod would follow it.
        ...adjustCommands(corrections.map(({ adjustment }) => adjustment).toReversed()),
        ...(recipe ? writeCommands(request, writes, recipe) : [sh`:`]),
      ]);
      const outcome = await host.run(script, {
        stdin: recipe?.stdin,
        foreign: request.validate !== undefined,
      });
      if (outcome.status !== 0) throw stagingFailure(root.path, outcome);
    },
  };
}
