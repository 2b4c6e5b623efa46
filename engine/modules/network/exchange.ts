// Has a host make a request. Redirects are followed here, a round trip each, so that one rule holds for all clients.
import { posix } from "node:path";
import { KeelsonError } from "../../errors.ts";
import { memo } from "../../memo.ts";
import type { Host } from "../../transport/host.ts";
import { sh, type Script } from "../../transport/script.ts";
import { MAX_CONTENTS_BYTES, type ChecksumAlgorithm } from "../files/observe-path.ts";
import { setPath } from "../files/paths.ts";
import { decodeLossless } from "../files/lossless-text.ts";
import { steps } from "../files/query.ts";
import { enterScratch, enterStage } from "../files/staging.ts";
import { causeIn, outputText } from "../remote.ts";
import { cookiesOf, cookieText, parseHead, unescapeLog, type Head } from "./answer.ts";
import { sendScript } from "./clients.ts";
import { mergeHeaders, redirected, type Request } from "./request.ts";

/** What to do with the answer's body. */
export interface Handling {
  /** Bring it back: always, if it may be JSON, or if it is small. */
  readonly read?: "always" | "json" | { readonly upTo: number };
  /** Leave it on the host if the answer has one of these statuses. The caller has to remove it. */
  readonly keep?: {
    readonly statuses: readonly number[];
    readonly algorithm?: ChecksumAlgorithm;
    /** Where its private folder is made. */
    readonly within?: string;
    readonly name?: string;
  };
}

/** A body on the host, alone in a private folder. */
export interface Kept {
  readonly path: string;
  readonly sha1: string;
  /** By the algorithm that was asked for. */
  readonly digest: string | undefined;
}

export interface Answer extends Head {
  readonly size: number;
  /** Absent if it was not asked for, or is larger than 64 MiB. */
  readonly body?: Buffer;
  readonly kept?: Kept;
  /** All that were set on the way. */
  readonly cookies: ReadonlyMap<string, string>;
}

const SCAN_HEAD = sh`code= packed= json=
while read -r name value; do case $name in
  HTTP/*) code=\${value%%[!0-9]*} packed= json=;;
  [Cc]ontent-[Ee]ncoding:) case $value in gzip*) packed=1;; esac;;
  [Cc]ontent-[Tt]ype:) case $value in *[Jj][Ss][Oo][Nn]* | *javascript*) json=1;; esac;;
esac; done <head`;

const DECOMPRESS = sh`[ -z "$packed" ] || [ ! -s body ] || { gzip -dc <body >plain && mv plain body; }`;

/** Prints the path and the checksums, each followed by a NUL. */
function keepScript({ statuses, algorithm, name = "body" }: NonNullable<Handling["keep"]>): Script {
  return sh`kept= sha1= digest=
case ${` ${statuses.join(" ")} `} in *" \${code:-none} "*)
  sha1=$(sha1sum <body) && ${algorithm ? sh`digest=$(${`${algorithm}sum`} <body) &&` : []}
  kept=$(mktemp -d "\${stage%/*}/keelson-download.XXXXXX")/${name} && mv body "$kept" && ln -s "$kept" body || exit
esac
printf '%s\\0' "$kept" "\${sha1%% *}" "\${digest%% *}"`;
}

function readScript(read: Handling["read"]): Script {
  if (!read) return sh`:`;
  const limit = typeof read === "object" ? read.upTo : MAX_CONTENTS_BYTES;
  return sh`if [ $size -le ${limit} ] ${read === "json" ? sh`&& [ -n "$json" ]` : []}; then printf +; cat body; fi`;
}

async function exchangeOnce(
  host: Host,
  request: Request,
  { read, keep }: Handling,
): Promise<Omit<Answer, "cookies">> {
  const script = steps([
    keep?.within ? sh`${setPath(keep.within)}\n${enterStage(sh`"$path"`)}` : enterScratch(),
    sendScript(request),
    SCAN_HEAD,
    ...(request.decompresses ? [DECOMPRESS] : []),
    sh`size=$(stat -c %s body) && printf '%s\\0' "$escaped" $size "$(cat head)"`,
    keepScript(keep ?? { statuses: [] }),
    readScript(read),
  ]);
  const stdin = typeof request.body === "string" ? undefined : request.body;
  const { status, stdout, stderr } = await host.run(script, { stdin });
  let start = 0;
  const field = () => stdout.subarray(start, (start = stdout.indexOf(0, start) + 1) - 1);
  const silence = (reason: string) => ({ status: -1, reason, headers: new Map(), url: request.url, size: 0 });
  if (status !== 0) return silence(causeIn(outputText(stderr)) || `the client ended with status ${status}`);

  const [isEscaped, size, logged] = [field().length > 0, Number(field().toString()), field()];
  const [path = "", sha1 = "", digest] = [field(), field(), field()].map(decodeLossless);
  const text = (
    isEscaped ? Buffer.from(unescapeLog(logged.toString("latin1")), "latin1") : logged
  ).toString();
  const head = parseHead(text, request.url);
  if (!head) return silence(causeIn(text) || "the server's answer is not HTTP");
  return {
    ...head,
    size,
    body: start < stdout.length ? stdout.subarray(start + 1) : undefined,
    kept: path ? { path, sha1, digest: digest || undefined } : undefined,
  };
}

export async function discard(host: Host, kept: Kept | undefined): Promise<void> {
  if (kept) await host.run(sh`rm -rf ${posix.dirname(kept.path)}`);
}

const MAX_REDIRECTS = 10;

export async function exchange(host: Host, first: Request, handling: Handling): Promise<Answer> {
  const jars = new Map<string, Map<string, string>>();
  const jarFor = ({ origin }: URL) => memo(jars, origin, () => new Map<string, string>());
  let request = first;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const jar = jarFor(request.url);
    const headers = mergeHeaders(jar.size > 0 ? { Cookie: cookieText(jar) } : {}, request.headers);
    const answer = await exchangeOnce(host, { ...request, headers }, handling);
    for (const [name, value] of cookiesOf(answer)) jar.set(name, value);
    const next = redirected(request, answer.status, answer.headers.get("location")?.[0]);
    if (!next) return { ...answer, cookies: new Map([...jars.values()].flatMap((each) => [...each])) };
    await discard(host, answer.kept);
    request = next;
  }
  throw new KeelsonError(`${first.url.href} redirects more than ${MAX_REDIRECTS} times`);
}
