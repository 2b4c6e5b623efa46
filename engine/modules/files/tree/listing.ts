// Observes many paths under one directory with a handful of programs.
import { Script, sh } from "../../../transport/script.ts";
import { decodeLossless } from "../lossless-text.ts";
import { inBatches, setPath } from "../paths.ts";
import { failWith, type Query } from "../query.ts";
import { parseStatus, STATUS_FORMAT, type Status } from "../status.ts";

export interface Listed {
  readonly status: Status;
  checksum?: string;
  linkTarget?: string;
  /** For a link to a directory, that directory's real path. */
  leadsTo?: string;
}

export interface Listing {
  /** Undefined if the directory does not exist. */
  readonly realRoot: string | undefined;
  /** By path from the directory. Each comes after its parent. */
  readonly entries: ReadonlyMap<string, Listed>;
}

// Names may hold line breaks, but never `//`, so every name is printed behind this.
export const HERE = ".//";

// find's `{}`, spelt so that an outer find does not take it for its own.
const FOUND = sh`'{''}'`;

const DESCRIBE_LINKS = `for link; do
  printf '\\0L%s\\0' "$link"; readlink "$link"; printf '\\0'; [ ! -d "$link" ] || readlink -f "$link"
done`;

/** Prints the status of everything that find's `roots` and tests select. Read it with `statusesIn`. */
export const printStatuses = (roots: Script): Script =>
  sh`find ${roots} -exec stat -c ${`${STATUS_FORMAT}|%n//`} ${FOUND} +`;

/** Each part of the output starts with a NUL and a letter: statuses, checksums or one link. */
function describe(roots: Script, withContents: boolean): Script {
  const statuses = sh`printf '\\0S' && ${printStatuses(roots)}`;
  if (!withContents) return statuses;
  return sh`ok=0; ${statuses} || ok=1
printf '\\0C'; find ${roots} -type f -exec sha1sum ${FOUND} + || ok=1
find ${roots} -type l -exec sh -c ${DESCRIBE_LINKS} sh ${FOUND} + && [ $ok = 0 ]`;
}

/** Some of the names are expected to be missing. */
const DESCRIBE_ARGUMENTS = sh`{ ${describe(sh`"$@" -prune`, true)}; } 2>/dev/null || :`;

const STATUS_LINE = /([^/]*)\|\.\/\/(.*?)\/\/\n/gs;
const CHECKSUM_LINE = /(\\?)([0-9a-f]{32,}) {2}\.\/\/(.*?)\n(?=\\?[0-9a-f]{32,} {2}\.\/\/|$)/gs;

/** GNU's checksum tools escape odd names, and mark those lines with a backslash. */
const unescapeName = (name: string) =>
  name.replace(/\\(.)/g, (_, letter: string) => ({ n: "\n", r: "\r" })[letter] ?? letter);

export const statusesIn = (output: string) =>
  Array.from(output.matchAll(STATUS_LINE), ([, line = "", name = ""]) => ({
    name,
    status: parseStatus(line),
  }));

export const checksumsIn = (output: string) =>
  Array.from(
    output.matchAll(CHECKSUM_LINE),
    ([, isEscaped, checksum, name = ""]) => [isEscaped ? unescapeName(name) : name, checksum] as const,
  );

function parseListing(output: Buffer): Listing {
  const parts = decodeLossless(output).split("\0").values();
  const nextLine = () => (parts.next().value ?? "").slice(0, -1) || undefined;
  const realRoot = nextLine();
  const entries = new Map<string, Listed>();
  for (const part of parts) {
    const body = part.slice(1);
    if (part.startsWith("S")) {
      for (const { name, status } of statusesIn(body)) entries.set(name, { status });
    } else if (part.startsWith("C")) {
      for (const [name, checksum] of checksumsIn(body)) {
        const entry = entries.get(name);
        if (entry) entry.checksum = checksum;
      }
    } else {
      const link = { linkTarget: nextLine(), leadsTo: nextLine() };
      Object.assign(entries.get(body.slice(HERE.length)) ?? {}, link);
    }
  }
  return { realRoot, entries };
}

/** Sets `$path`. A string is a path as a user writes it, and a script is one word for an absolute path. */
type Root = string | Script;
const setRoot = (root: Root) => (typeof root === "string" ? setPath(root) : sh`path=${root}`);

export const REQUIRE_FIND = sh`command -v find >/dev/null || ${failWith(sh`"find is not installed"`)}`;

const within = (root: Root, script: Script): Query<Listing> => ({
  script: sh`(${setRoot(root)}; [ -d "$path" ] || exit 0
${REQUIRE_FIND}
cd -P "$path" && pwd && { ${script}\n}) || exit`,
  parse: parseListing,
});

/** Everything under `root`. No link is followed. */
export const treeQuery = (root: Root, { withContents }: { withContents: boolean }) =>
  within(root, describe(sh`${HERE} -mindepth 1`, withContents));

/** Those of `names` that exist under `root`. */
export const namesQuery = (root: Root, names: readonly string[]) =>
  within(
    root,
    Script.join([
      sh`describe() { ${DESCRIBE_ARGUMENTS}; }`,
      ...inBatches(names.map((name) => HERE + name)).map((batch) => sh`describe ${batch}`),
    ]),
  );

/** What exists under `root` of the names under `model`, another directory on the host. */
export function namesakesQuery(root: Root, model: Root): Query<Listing> {
  const program = sh`cd "$0" || exit; ${DESCRIBE_ARGUMENTS}`.source;
  const { script, parse } = within(
    root,
    sh`root=$PWD; cd "$model" && find ${HERE} -mindepth 1 -exec sh -c ${program} "$root" {} +`,
  );
  return { script: sh`${setRoot(model)}; model=$path; [ ! -d "$model" ] || ${script}`, parse };
}
