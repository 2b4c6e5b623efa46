// JSON over HTTP, bounded in time and size. The library's own clients and watches are neither, and its
// serialiser drops fields, so it supplies only the credentials.
import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { setMaxListeners } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { messageOf } from "../../engine/errors.ts";
import { ApiError, type Status } from "./api-error.ts";

const TIMEOUT_MS = 30_000;
/** etcd takes objects of up to 1.5 MiB, which escapes may make six times as long. */
const MAX_DOCUMENT_MIB = 16;
const NEWLINE = 10;

export class TooLarge extends Error {}

export interface Request {
  readonly method: "GET" | "POST" | "PATCH" | "DELETE";
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | undefined>>;
  readonly body?: object;
  readonly contentType?: string;
  /** For the whole exchange. */
  readonly timeoutMs?: number;
  /** Any of them ends it. */
  readonly signals: readonly AbortSignal[];
  /** Told of each piece of the answer. It may throw to end the exchange. */
  readonly onBytes?: (count: number) => void;
}

/** The whole body, or with `byLine` each of its lines. */
async function* documents(response: IncomingMessage, { onBytes }: Request, byLine: boolean) {
  let pieces: Buffer[] = [];
  let size = 0;
  const add = (piece: Buffer) => {
    size += piece.length;
    if (size > MAX_DOCUMENT_MIB * 2 ** 20) {
      throw new TooLarge(`The API server sent a document of more than ${MAX_DOCUMENT_MIB} MiB`);
    }
    pieces.push(piece);
  };
  for await (let chunk of response as AsyncIterable<Buffer>) {
    onBytes?.(chunk.length);
    for (let end; byLine && (end = chunk.indexOf(NEWLINE)) >= 0; chunk = chunk.subarray(end + 1)) {
      add(chunk.subarray(0, end));
      yield Buffer.concat(pieces).toString();
      [pieces, size] = [[], 0];
    }
    add(chunk);
  }
  if (!byLine) yield Buffer.concat(pieces).toString();
}

/** JSON.parse's own error would quote the text. */
function objectIn(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

export class Connection {
  readonly #config: KubeConfig;
  readonly #server: string;
  readonly #agent: https.Agent | undefined;

  constructor(config: KubeConfig) {
    const { server = "", proxyUrl } = config.getCurrentCluster() ?? {};
    this.#config = config;
    this.#server = server.replace(/\/+$/, "");
    // The library's agent would shake hands anew for each request.
    if (server.startsWith("https:") && !proxyUrl) {
      this.#agent = new https.Agent({ keepAlive: true, timeout: 10_000 });
    }
  }

  async send(request: Request): Promise<object> {
    let answer = {};
    for await (answer of this.#exchange(request));
    return answer;
  }

  /** An object for each line of the answer. `onOpen` is called once the server has accepted the request. */
  stream(request: Request, onOpen: () => void): AsyncIterable<object> {
    return this.#exchange(request, onOpen);
  }

  async *#exchange(request: Request, onOpen?: () => void): AsyncGenerator<object> {
    const { method, path, body, signals, timeoutMs = TIMEOUT_MS } = request;
    const what = `${method} ${path}`;
    // Not AbortSignal.any: on Node 20, a long-lived signal keeps every signal that was made from it.
    const ending = new AbortController();
    const end = () => ending.abort();
    const timer = setTimeout(end, timeoutMs);
    for (const signal of signals) {
      setMaxListeners(Infinity, signal);
      signal.addEventListener("abort", end);
    }
    try {
      const response = await this.#open(request, ending.signal);
      const code = response.statusCode ?? 0;
      if (code >= 300) {
        const { value } = await documents(response, request, false).next();
        throw new ApiError(what, code, (objectIn(value || "") ?? {}) as Status, body !== undefined);
      }
      onOpen?.();
      for await (const text of documents(response, request, onOpen !== undefined)) {
        const object = objectIn(text);
        if (!object) throw new Error("the answer is not a JSON object");
        yield object;
      }
    } catch (error) {
      for (const signal of signals) signal.throwIfAborted();
      if (error instanceof ApiError || error instanceof TooLarge) throw error;
      const why = ending.signal.aborted ? `timed out after ${timeoutMs / 1000} s` : messageOf(error);
      throw new Error(`${method} ${this.#server}${path} failed: ${why}`);
    } finally {
      clearTimeout(timer);
      for (const signal of signals) signal.removeEventListener("abort", end);
    }
  }

  async #open(request: Request, signal: AbortSignal): Promise<IncomingMessage> {
    const { method, path, query = {}, body, contentType = "application/json", signals } = request;
    const url = new URL(this.#server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, String(value));
    const payload = body ? JSON.stringify(body) : "";
    const options: https.RequestOptions = {
      method,
      headers: {
        accept: "application/json",
        "user-agent": "keelson",
        ...(body && { "content-type": contentType, "content-length": Buffer.byteLength(payload) }),
      },
    };
    await this.#config.applyToHTTPSOptions(options);
    for (const each of [...signals, signal]) each.throwIfAborted();
    return new Promise((resolve, reject) => {
      (url.protocol === "https:" ? https : http)
        .request(url, { ...options, agent: this.#agent ?? options.agent, signal }, resolve)
        .on("error", reject)
        .end(payload);
    });
  }
}
