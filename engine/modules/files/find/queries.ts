// What find asks a host. None of these starts a program for each file.
import { randomUUID } from "node:crypto";
import { Script, sh } from "../../../transport/script.ts";
import { decodeLossless } from "../lossless-text.ts";
import type { ChecksumAlgorithm } from "../observe-path.ts";
import { exactPath, inBatches, setPath } from "../paths.ts";
import type { Query } from "../query.ts";
import { enterScratch } from "../staging.ts";
import type { Status } from "../status.ts";
import { checksumsIn, HERE, printStatuses, REQUIRE_FIND, statusesIn } from "../tree/listing.ts";

export interface Walk {
  /** The directory's absolute path. */
  readonly root: string;
  /** The host's time, in seconds. */
  readonly now: number;
  readonly entries: readonly { readonly name: string; readonly status: Status }[];
  /** Why the directory, or some part of it, could not be searched. */
  readonly complaint: string;
  /** The directories below that could not be read. */
  readonly shut: readonly string[];
}

const PRINT_SHUT = `for folder; do [ -r "$folder" ] && [ -x "$folder" ] || printf '\\0%s' "$folder"; done`;

export function walkQuery(path: string, levels: number | undefined, follow: boolean): Query<Walk> {
  const below = (depth: number | undefined) =>
    sh`${follow ? "-L" : []} ${HERE} -mindepth 1 ${depth === undefined ? [] : sh`-maxdepth ${depth}`}`;
  return {
    script: sh`${REQUIRE_FIND}
(${setPath(path)}; printf '%s\\0' "$path" "$(date +%s)"
[ -d "$path" ] || { printf '\\0It is not a directory'; exit; }
[ -r "$path" ] && cd "$path" 2>/dev/null || { printf '\\0Permission denied'; exit; }
{ complaint=$(${printStatuses(below(levels))} 2>&1 >&3); } 3>&1
printf '\\0%s' "$complaint"
[ -z "$complaint" ] || find ${below(levels && levels - 1)} -type d -exec sh -c ${PRINT_SHUT} sh {} + 2>/dev/null)`,
    parse(output) {
      const [root = "", now, statuses = "", complaint = "", ...shut] = decodeLossless(output).split("\0");
      const names = shut.map((name) => name.slice(HERE.length));
      return { root, now: Number(now), entries: statusesIn(statuses), complaint, shut: names };
    },
  };
}

const wordsFor = (names: readonly string[]) => inBatches(names.map((name) => HERE + name));

/** A file that cannot be read gets none. */
export const checksumsQuery = (root: string, names: readonly string[], algorithm: ChecksumAlgorithm) => ({
  script: sh`(cd ${exactPath(root)} || exit
${Script.join(wordsFor(names).map((batch) => sh`${`${algorithm}sum`} ${batch} || [ $? = 1 ] || exit`))}
) || exit`,
  parse: (output: Buffer) => new Map(checksumsIn(decodeLossless(output))),
});

/** The files' contents, in order. One that cannot be read is empty. */
export function contentsQuery(root: string, names: readonly string[]): Query<Buffer[]> {
  const boundary = randomUUID();
  // The boundary's path is short, as it is given once for each file.
  const batches = inBatches(names.flatMap((name) => [`in/${name}`, "end"]));
  return {
    script: sh`({ ${enterScratch()}\n} && printf %s ${boundary} >end && ln -s ${exactPath(root)} in || exit
${Script.join(batches.map((batch) => sh`cat ${batch} || [ $? = 1 ] || exit`))}
) || exit`,
    parse(output) {
      let start = 0;
      return names.map(() => {
        const contents = output.subarray(start, output.indexOf(boundary, start));
        start += contents.length + boundary.length;
        return contents;
      });
    },
  };
}
