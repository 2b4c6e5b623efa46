// What a server said, from the text that curl or wget kept of it.
import { posix } from "node:path";
import { unescape } from "node:querystring";

export interface Head {
  /** -1 if no answer came. */
  readonly status: number;
  /** The status in words, or why no answer came. */
  readonly reason: string;
  /** By name in lower case. */
  readonly headers: ReadonlyMap<string, readonly string[]>;
  /** Where the answer came from. */
  readonly url: URL;
}

const CONTROLS: Partial<Record<string, string>> = { t: "\t", r: "\r", n: "\n" };

/** GNU wget logs headers in C's escapes. Both the text and the result hold one byte a character. */
export const unescapeLog = (text: string): string =>
  text.replace(/\\(?:([0-7]{3})|(.))/g, (_, octal: string | undefined, letter: string) =>
    octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (CONTROLS[letter] ?? letter),
  );

/** The last answer in `text`, which may follow a proxy's, a request for a password, or redirects. */
export function parseHead(text: string, requested: URL): Head | undefined {
  let head: (Head & { headers: Map<string, string[]> }) | undefined;
  // wget indents what the server said, between lines of its own.
  const indent = /^ {2}HTTP\//m.test(text) && !text.startsWith("HTTP/") ? "  " : "";
  for (const whole of text.split(/\r?\n/).filter((line) => line.startsWith(indent))) {
    const line = whole.slice(indent.length);
    const [, status, reason = ""] = /^HTTP\/\S+ (\d{3}) ?(.*)/.exec(line) ?? [];
    const [, name, value = ""] = /^([^\s:]+):(.*)/s.exec(line) ?? [];
    if (status) {
      const from = head?.url ?? requested;
      const location = head?.headers.get("location")?.[0];
      const url = (location && URL.parse(location, from.href)) || from;
      head = { status: Number(status), reason: reason.trim(), headers: new Map(), url };
    } else if (name && head) {
      const key = name.toLowerCase();
      head.headers.set(key, [...(head.headers.get(key) ?? []), value.trim()]);
    }
  }
  return head;
}

export const headerOf = ({ headers }: Head, name: string): string | undefined =>
  headers.get(name)?.join(", ");

/** Ansible's `msg` for an answer. */
export function describeHead(head: Head): string {
  const { status, reason } = head;
  if (status < 0) return `Request failed: ${reason}`;
  if (status >= 300) return `HTTP Error ${status}: ${reason}`;
  return `OK (${headerOf(head, "content-length") ?? "unknown"} bytes)`;
}

export const cookiesOf = ({ headers }: Head): [name: string, value: string][] =>
  (headers.get("set-cookie") ?? []).flatMap((line) => {
    const [, name, value = ""] = /^([^=;]+)=([^;]*)/.exec(line) ?? [];
    return name ? [[name.trim(), value.trim()]] : [];
  });

export const cookieText = (cookies: ReadonlyMap<string, string>): string =>
  Array.from(cookies, ([name, value]) => `${name}=${value}`).join("; ");

/** A server's choice of name can never lead out of the folder. */
function safeName(name: string): string | undefined {
  const base = posix.basename(name);
  return /^\.{0,2}$|\0/.test(base) ? undefined : base;
}

export const nameInUrl = ({ pathname }: URL): string =>
  safeName(unescape(pathname.split("/").at(-1) ?? "")) ?? "index.html";

/** The name for a download that is saved into a directory. */
export function suggestedName(head: Head): string {
  const disposition = headerOf(head, "content-disposition") ?? "";
  const [, encoded] = /;\s*filename\*=utf-8'[^']*'([^;\s]+)/i.exec(disposition) ?? [];
  const [, quoted, bare = ""] = /;\s*filename=(?:"((?:[^"\\]|\\.)*)"|([^;]*))/i.exec(disposition) ?? [];
  const name = encoded ? unescape(encoded) : (quoted?.replace(/\\(.)/g, "$1") ?? bare.trim());
  return safeName(name) ?? nameInUrl(head.url);
}
