// A request that a host is to make, and what becomes of it at a redirect.
import { unescape } from "node:querystring";
import { KeelsonError } from "../../errors.ts";
import type { Upload } from "../../transport/host.ts";
import type { TaskContext } from "../module.ts";

export type Headers = Readonly<Record<string, string>>;

export interface Login {
  readonly user: string;
  readonly password: string;
}

export interface Request {
  /** It holds no credentials, so it can be shown. */
  readonly url: URL;
  readonly method: string;
  readonly headers: Headers;
  /** Headers about caching, which any server may see and a client may leave out. */
  readonly cacheHeaders?: Headers;
  readonly unredirected?: readonly string[];
  /** The bytes, or the path of a file on the host. */
  readonly body?: Buffer | Upload | string;
  readonly login?: Login;
  /** Which redirects to follow. "safe" means those of a GET or a HEAD. */
  readonly redirects: "all" | "safe" | "urllib2" | "none";
  readonly agent: string;
  readonly timeout: number;
  readonly usesNetrc: boolean;
  readonly usesProxy: boolean;
  readonly checksCertificate: boolean;
  readonly decompresses: boolean;
  /** These four are paths on the host. */
  readonly authority?: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
  readonly socket?: string;
}

export const DEFAULT_AGENT = "keelson";

export const isUrl = (text: string): boolean => /^[a-z][a-z\d+.-]*:\/\//i.test(text.trimStart());

/** Takes the user and password out of a URL, and keeps the password out of all output. */
export function takeLogin(url: URL, task: Pick<TaskContext, "mask">): Login | undefined {
  if (!url.username && !url.password) return undefined;
  const login = { user: unescape(url.username), password: unescape(url.password) };
  for (const secret of [url.password, login.password]) if (secret) task.mask(secret);
  url.username = url.password = "";
  return login;
}

/** For messages. */
export const withoutLogin = (url: string): string => url.replace(/(?<=:\/\/)[^/\s]*@/, "");

/** A GET with the default settings. */
export function requestFor(given: string, task: Pick<TaskContext, "mask">): Request {
  const text = given.trim();
  // The parser would drop line breaks and tabs, and read a backslash as a slash.
  const url = /\p{Cc}/u.test(text) ? null : URL.parse(text.replaceAll("\\", "%5C"));
  const isLocalFile = url?.protocol === "file:" && url.host === "";
  if (!url || !(isLocalFile || /^https?:$/.test(url.protocol))) {
    throw new KeelsonError(`${JSON.stringify(withoutLogin(text))} is not an http, https or file URL`);
  }
  return {
    url,
    login: takeLogin(url, task),
    method: "GET",
    headers: {},
    redirects: "all",
    agent: DEFAULT_AGENT,
    timeout: 10,
    usesNetrc: true,
    usesProxy: true,
    checksCertificate: true,
    decompresses: true,
  };
}

export function checkHeaders(headers: Headers): void {
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) {
      throw new KeelsonError(`${JSON.stringify(name)} cannot be the name of a header`);
    }
    if (/(?!\t)\p{Cc}/u.test(value.trim())) {
      throw new KeelsonError(`The header ${name} cannot hold a line break or another control character`);
    }
  }
}

/** Each group overrules those before it, however it capitalises a name. */
export const mergeHeaders = (...groups: readonly (Headers | undefined)[]): Headers =>
  Object.fromEntries(
    new Map(
      groups.flatMap((group = {}) => Object.entries(group)).map((entry) => [entry[0].toLowerCase(), entry]),
    ).values(),
  );

function withoutHeaders(headers: Headers, names: readonly string[]): Headers {
  const unwanted = new Set(names.map((name) => name.toLowerCase()));
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !unwanted.has(name.toLowerCase())));
}

/** The same origin, or its move from port 80 to https. */
export const isSameServer = (from: URL, to: URL): boolean =>
  from.origin === to.origin || (from.host === to.host && to.port === "" && to.protocol === "https:");

/** The same request for another URL. Another server gets nothing that was meant for the first. */
export function aimedAt(request: Request, url: URL): Request {
  if (isSameServer(request.url, url)) return { ...request, url };
  return {
    ...request,
    url,
    headers: {},
    login: undefined,
    clientCertificate: undefined,
    clientKey: undefined,
  };
}

function follows({ redirects, method }: Request, status: number): boolean {
  if (redirects === "none" || ![301, 302, 303, 307, 308].includes(status)) return false;
  if (redirects === "all" || method === "GET" || method === "HEAD") return true;
  return redirects === "urllib2" && method === "POST" && status < 307;
}

/** The request that follows an answer, if that is a redirect to follow. */
export function redirected(
  request: Request,
  status: number,
  location: string | undefined,
): Request | undefined {
  if (location === undefined || !follows(request, status)) return undefined;
  const refusal = (reason: string) =>
    new KeelsonError(`${request.url.href} redirects to ${withoutLogin(location)}, ${reason}`);
  const url = URL.parse(location, request.url.href);
  if (!url || !/^https?:$/.test(url.protocol)) throw refusal("which is not an http or https URL");
  url.username = url.password = "";
  const next = aimedAt(
    { ...request, headers: withoutHeaders(request.headers, request.unredirected ?? []) },
    url,
  );
  if (status >= 307) {
    if (request.body === undefined || isSameServer(request.url, url)) return next;
    throw refusal("but the body is not sent on to another server");
  }
  const keepsMethod = request.method === "HEAD" || (status === 301 && request.method !== "POST");
  return {
    ...next,
    method: keepsMethod ? request.method : "GET",
    headers: withoutHeaders(next.headers, ["content-type", "content-length", "transfer-encoding"]),
    body: undefined,
  };
}
