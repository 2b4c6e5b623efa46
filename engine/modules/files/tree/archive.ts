// An archive is only ever unpacked into an empty stage, where it meets no link that it could escape through.
import { KeelsonError } from "../../../errors.ts";
import type { Upload } from "../../../transport/host.ts";
import { sh, type Script } from "../../../transport/script.ts";
import { localContents } from "../contents.ts";
import { groupPaths, setPath } from "../paths.ts";
import { failWith, steps, type Query } from "../query.ts";
import { enterScratch } from "../staging.ts";
import { identityOf } from "../status.ts";
import { namesakesQuery, treeQuery, type Listing } from "./listing.ts";
import { entriesListed, type Recipe, type TreeEntry } from "./tree.ts";

export interface Archive {
  readonly path: string;
  /** What the user called it. */
  readonly shown: string;
  readonly isRemote: boolean;
  /** How many leading folders to drop from each name. */
  readonly strip: number;
}

function receive({ path, isRemote }: Archive): { commands: Script[]; stdin?: Buffer | Upload } {
  if (isRemote) return { commands: [sh`cd "$origin" && ${setPath(path)}; cd "$stage"`] };
  const contents = localContents(path);
  return {
    stdin: contents.read(),
    commands: [
      sh`path=$stage/archive; cat >"$path"`,
      sh`[ $(wc -c <"$path") = ${contents.size} ] || ${failWith(sh`"The upload was cut short"`)}`,
    ],
  };
}

/** Builds `./tree` from the whole archive. BusyBox's tar has to be told the kind of compression. */
export function unpackRecipe(archive: Archive): Recipe {
  const { commands, stdin } = receive(archive);
  const { strip } = archive;
  const tar = sh`tar -xf "$path" -C tree ${strip > 0 ? ["--strip-components", String(strip)] : []}`;
  // unzip would take a name such as `a[1].zip` for a pattern.
  const unzip = sh`ln -s "$path" archive.zip && unzip -qo archive.zip -d tree`;
  return {
    stdin,
    commands: [
      ...commands,
      sh`[ -s "$path" ] || ${failWith(sh`"$path is empty or missing"`)}`,
      sh`mkdir tree`,
      sh`case $(od -An -tx1 -N4 "$path") in
  ' 50 4b 03 04') ${strip > 0 ? failWith(sh`"--strip-components needs a tar archive"`) : unzip};;
  ' 1f 8b '*) ${tar} -z;;
  ' fd 37 7a 58') ${tar} -J;;
  ' 42 5a 68 3'?) ${tar} -j;;
  *) ${tar};;
esac </dev/null >&2`,
    ],
  };
}

/** Lets a user other than root move things out of the stage's read-only directories. */
export const UNLOCK_FOLDERS = sh`find tree -type d ! -perm -700 -exec chmod u+rwx {} \\;`;

/** Some tars will make a hard link to any file on the host, whose attributes we would then change. */
function checkHardLinks({ shown }: Archive, { entries }: Listing): void {
  const linked = [...entries].filter(([, { status }]) => status.type !== "directory" && status.links > 1);
  const names = groupPaths(linked.map(([name, { status }]) => [identityOf(status), name]));
  for (const [name, { status }] of linked) {
    if (names.get(identityOf(status))?.length !== status.links) {
      throw new KeelsonError(`Refusing to unpack ${shown}: ${name} is a hard link to a file outside it`);
    }
  }
}

/**
 * Unpacks into a temporary folder, to learn what the archive holds and what `dest` has of that.
 * The queries are for one `ask`, in this order and with this input.
 */
export function trialUnpacking(archive: Archive, dest: string) {
  const { commands, stdin } = unpackRecipe(archive);
  const unpacked = sh`"$stage/tree"`;
  const listed = treeQuery(unpacked, { withContents: true });
  const entries: Query<TreeEntry[]> = {
    script: steps([enterScratch(), ...commands, sh`cd "$origin"`, listed.script]),
    parse(output) {
      const listing = listed.parse(output);
      checkHardLinks(archive, listing);
      return entriesListed(listing);
    },
  };
  return { queries: [entries, namesakesQuery(dest, unpacked)] as const, stdin };
}
