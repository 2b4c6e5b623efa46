// get_url's `checksum` argument.
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { KeelsonError } from "../../errors.ts";
import { CHECKSUM_ALGORITHMS, type ChecksumAlgorithm } from "../files/observe-path.ts";
import type { TaskContext } from "../module.ts";
import { nameInUrl } from "./answer.ts";
import { downloadBytes } from "./download.ts";
import { aimedAt, isUrl, requestFor, type Request } from "./request.ts";

export interface Checksum {
  readonly algorithm: ChecksumAlgorithm;
  readonly digest: string;
}

const GNU_LINE = /^(?<digest>\p{AHex}+)\s+\*?(?<path>.+)$/u;
const BSD_LINE = /^[\w-]+ ?\((?<path>.+)\) ?= (?<digest>\p{AHex}+)$/u;

/** The digest for `name` in a list of checksums, or in a file that holds only one. */
function digestListed(text: string, name: string, length: number): string | undefined {
  if (/^\S+$/.test(text.trim())) return text.trim();
  const entries = text
    .split("\n")
    .map((line) => (BSD_LINE.exec(line.trim()) ?? GNU_LINE.exec(line.trim()))?.groups)
    .filter((entry) => entry?.digest?.length === length);
  return entries.find((entry) => posix.normalize(entry?.path ?? "") === name)?.digest;
}

export async function checksumFor(task: TaskContext, given: string, request: Request): Promise<Checksum> {
  const [, name = "", value = ""] = /^([^:]*):(.*)$/s.exec(given.trim()) ?? [];
  const algorithm = CHECKSUM_ALGORITHMS.find((each) => each === name.toLowerCase());
  if (!algorithm) {
    throw new KeelsonError(
      `checksum must be ALGORITHM:DIGEST or ALGORITHM:URL, with one of ${CHECKSUM_ALGORITHMS.join(", ")}`,
    );
  }
  const { length } = createHash(algorithm).digest("hex");
  let digest: string | undefined = value;
  if (isUrl(value)) {
    const { url, login } = requestFor(value, task);
    const list = await downloadBytes(task.host, { ...aimedAt(request, url), ...(login && { login }) });
    const file = nameInUrl(request.url);
    digest = digestListed(list.toString(), file, length);
    if (!digest) throw new KeelsonError(`${url.href} has no ${algorithm} checksum for '${file}'`);
  }
  digest = digest.replace(/[\s:]/g, "").toLowerCase();
  if (digest.length !== length || /[^\da-f]/.test(digest)) {
    throw new KeelsonError(`A ${algorithm} checksum has ${length} hexadecimal digits, unlike '${digest}'`);
  }
  return { algorithm, digest };
}
