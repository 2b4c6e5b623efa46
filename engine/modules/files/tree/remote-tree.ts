import { sh } from "../../../transport/script.ts";
import { childPath, exactPath, groupPaths, inBatches } from "../paths.ts";
import type { Listing } from "./listing.ts";
import { entriesListed, parentOf, stagedPath, type Tree } from "./tree.ts";

/** A directory on the host itself, from its listing. Links are copied as links. */
export const remoteTree = (folder: string, listing: Listing): Tree => ({
  entries: entriesListed(listing),
  build(entries) {
    const folders = entries.map(({ name, type }) => stagedPath(type === "directory" ? name : parentOf(name)));
    const others = entries.filter(({ type }) => type !== "directory");
    const sources = groupPaths(
      others.map(({ name }) => [stagedPath(parentOf(name)), childPath(folder, name)]),
    );
    return {
      commands: [
        ...inBatches([...new Set(folders)]).map((batch) => sh`mkdir -p ${batch}`),
        ...[...sources].flatMap(([into, paths]) =>
          inBatches(paths).map((batch) => sh`cp -RP ${batch} ${exactPath(into)}`),
        ),
      ],
    };
  },
});
