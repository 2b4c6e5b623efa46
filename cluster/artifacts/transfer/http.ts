import { STATUS_CODES } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "undici";
import { refuseIfConfined } from "../../../engine/confinement.ts";
import { KeelsonError, messageOf } from "../../../engine/errors.ts";

export const SILENCE_SECONDS = 60;
const RETRY_DELAYS_MS = [250, 1000, 3000];
const MAX_RETRY_AFTER_MS = 60_000;
const MAX_REDIRECTS = 10;
const MAX_DOCUMENT_BYTES = 32 << 20;

export type Response = Dispatcher.ResponseData;

/** Asked anew at each redirect, so that one server's credentials never reach another. */
export interface Authorizer {
  headerFor(url: URL): string | undefined;
  /** Takes up a challenge to the header `refused`. False if there is nothing more to try. */
  answer(url: URL, challenge: string, refused: string | undefined): Promise<boolean>;
}

export interface Transfer {
  readonly signal?: AbortSignal;
  /** How long a server may send nothing. */
  readonly silenceSeconds?: number;
}

export interface Request extends Transfer {
  readonly headers?: Readonly<Record<string, string>>;
  readonly authorizer?: Authorizer;
  /** No checksum covers the answer, so a redirect may not leave https. */
  readonly unverified?: boolean;
}

export class StatusError extends Error {
  readonly status: number;
  readonly retryAfterMs: number;

  constructor({ statusCode, headers }: Response) {
    super(`the server answered ${statusCode} ${STATUS_CODES[statusCode] ?? ""}`.trim());
    this.status = statusCode;
    this.retryAfterMs = Math.min(Number(headers["retry-after"]) * 1000 || 0, MAX_RETRY_AFTER_MS);
  }
}

/** A failure that another try may get past. */
export class Setback extends Error {}

const codeOf = (error: unknown) => String((error as NodeJS.ErrnoException | undefined)?.code);
const SILENCE = /^UND_ERR_(HEADERS|BODY)_TIMEOUT$/;
const LOST_CONNECTION =
  /^(ECONN\w+|EPIPE|ETIMEDOUT|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_(SOCKET|\w+_TIMEOUT|PRX_CONN|RES_CONTENT_LENGTH_MISMATCH))$/;

const mayPass = (error: unknown) =>
  error instanceof StatusError
    ? [408, 429, 500, 502, 503, 504].includes(error.status)
    : error instanceof Setback || LOST_CONNECTION.test(codeOf(error));

export function reasonOf(error: unknown): string {
  if (SILENCE.test(codeOf(error))) return "the server fell silent";
  // A name with several addresses fails once for each.
  return error instanceof AggregateError ? error.errors.map(messageOf).join(", ") : messageOf(error);
}

/** Tries again after passing failures. While `reached` grows, the count of tries starts over. */
export async function persist<Result>(
  attempt: () => Promise<Result>,
  { signal }: Transfer,
  reached = () => 0,
): Promise<Result> {
  for (let failures = 0, furthest = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      signal?.throwIfAborted();
      if (reached() > furthest) [failures, furthest] = [0, reached()];
      const delay = RETRY_DELAYS_MS[failures];
      if (delay === undefined || !mayPass(error)) throw error;
      await sleep(Math.max(delay, error instanceof StatusError ? error.retryAfterMs : 0), null, { signal });
    }
  }
}

/** One GET, through redirects and challenges. Throws unless it ends in success. */
export async function get(address: string, request: Request): Promise<Response> {
  const { signal, authorizer, silenceSeconds = SILENCE_SECONDS } = request;
  const { dispatcherFor } = await import("./proxy.ts");
  const silenceMs = silenceSeconds * 1000;
  const challengers = new Set<string>();
  let url = new URL(address);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    // Plain http would let it read from services that trust this machine's place in the network.
    if (request.unverified && url.protocol !== "https:") refuseIfConfined("read a checksum over plain http");
    const authorization = authorizer?.headerFor(url);
    const response = await dispatcherFor(url, silenceMs).request({
      method: "GET",
      origin: url.origin,
      path: url.pathname + url.search,
      headers: { "user-agent": "keelson", "accept-encoding": "identity", authorization, ...request.headers },
      headersTimeout: silenceMs,
      bodyTimeout: silenceMs,
      highWaterMark: 1 << 20,
      signal,
    });
    const { statusCode, headers, body } = response;
    if (statusCode < 300) return response;
    await body.dump();
    if (statusCode < 400 && typeof headers.location === "string") {
      const next = new URL(headers.location, url);
      if (request.unverified && url.protocol === "https:" && next.protocol !== "https:") {
        throw new Error(`it redirects from https to ${next.origin}`);
      }
      url = next;
      continue;
    }
    const isNewChallenge = statusCode === 401 && !challengers.has(url.origin);
    challengers.add(url.origin);
    const challenge = String(headers["www-authenticate"] ?? "");
    if (!isNewChallenge || !(await authorizer?.answer(url, challenge, authorization))) {
      throw new StatusError(response);
    }
  }
  throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
}

/** A small document, in memory. */
export async function getDocument(url: string, request: Request) {
  async function attempt() {
    const { headers, body } = await get(url, { unverified: true, ...request });
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of body as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_DOCUMENT_BYTES) throw new Error(`it is larger than ${MAX_DOCUMENT_BYTES >> 20} MiB`);
      chunks.push(chunk);
    }
    return { headers, bytes: Buffer.concat(chunks) };
  }
  try {
    return await persist(attempt, request);
  } catch (cause) {
    request.signal?.throwIfAborted();
    throw new KeelsonError(`Could not read ${url}: ${reasonOf(cause)}`, { cause });
  }
}

export const getText = async (url: string, request: Request): Promise<string> =>
  new TextDecoder().decode((await getDocument(url, request)).bytes);
