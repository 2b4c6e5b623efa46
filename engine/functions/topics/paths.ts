// Paths and URLs as text. Nothing here looks at a file system.
import { posix } from "node:path";
import { KeelsonError } from "../../errors.ts";
import { isList, toText } from "../../values.ts";
import { filter, test } from "../definition.ts";
import { choice, list, optional, text, textOrList } from "../parameters.ts";
import { strip } from "../strings.ts";

const URL_FIELDS = [
  "fragment",
  "hostname",
  "netloc",
  "password",
  "path",
  "port",
  "query",
  "scheme",
  "username",
] as const;

/** RFC 3986's parts, as written. `URL` would normalise them and drop a default port. */
function splitUrl(url: string) {
  const [, scheme = "", netloc = "", path = "", query = "", fragment = ""] =
    /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is.exec(url) ?? [];
  const [, username = null, password = null, bracketed, plain, port] =
    /^(?:([^:]*)(?::(.*))?@)?(?:\[(.*)\]|([^:]*))(?::(.*))?$/s.exec(netloc) ?? [];
  if (port && !(/^\d+$/.test(port) && Number(port) < 65536))
    throw new KeelsonError("The URL's port is not valid");
  const hostname = (bracketed ?? plain)?.toLowerCase() || null;
  return {
    fragment,
    hostname,
    netloc,
    password,
    path,
    port: port ? Number(port) : null,
    query,
    scheme: scheme.toLowerCase(),
    username,
  };
}

const withoutFinalSlash = (path: string): string => strip(path, "/", "end") || path;

export const PATHS = [
  filter({
    name: "basename",
    summary: "What follows a path's last slash.",
    example: ["'/etc/hosts' | basename", "hosts"],
    parameters: [text("path")],
    run: (path) => path.slice(path.lastIndexOf("/") + 1),
  }),
  filter({
    name: "dirname",
    summary: "What comes before a path's last slash.",
    example: ["'/etc/hosts' | dirname", "/etc"],
    parameters: [text("path")],
    run: (path) => withoutFinalSlash(path.slice(0, path.lastIndexOf("/") + 1)),
  }),
  filter({
    name: "splitext",
    summary: "A path without its extension, and the extension.",
    example: ["'a.tar.gz' | splitext", ["a.tar", ".gz"]],
    parameters: [text("path")],
    run(path) {
      const name = strip(path.slice(path.lastIndexOf("/") + 1), ".", "start");
      const extension = posix.extname(name);
      return [path.slice(0, path.length - extension.length), extension];
    },
  }),
  filter({
    name: "path_join",
    summary: "Joins the parts of a path; an absolute part starts it afresh.",
    example: ["['/etc', 'ssh'] | path_join", "/etc/ssh"],
    parameters: [textOrList("parts")],
    run: (parts) =>
      (isList(parts) ? parts.map(toText) : [parts]).reduce(
        (path, part) =>
          part.startsWith("/") || path === "" ? part : path.endsWith("/") ? path + part : `${path}/${part}`,
        "",
      ),
  }),
  filter({
    name: "normpath",
    summary: "A path without `.`, `..` and needless slashes.",
    example: ["'/a/./b/../c/' | normpath", "/a/c"],
    parameters: [text("path")],
    run: (path) => withoutFinalSlash(posix.normalize(path)),
  }),
  filter({
    name: "relpath",
    summary: "The way from `start` to a path.",
    example: ["'/etc/ssh' | relpath('/etc/apt')", "../ssh"],
    parameters: [text("path"), text("start")],
    run(path, start) {
      if (posix.isAbsolute(path) !== posix.isAbsolute(start)) {
        throw new KeelsonError("'relpath' needs two absolute paths or two relative ones");
      }
      return posix.relative(start, path) || ".";
    },
  }),
  filter({
    name: "commonpath",
    summary: "The longest path that all the paths start with.",
    example: ["['/etc/ssh', '/etc/ssl'] | commonpath", "/etc"],
    parameters: [list("paths")],
    run(paths) {
      const [first, ...others] = paths.map((path) =>
        withoutFinalSlash(posix.normalize(toText(path))).split("/"),
      );
      if (!first) throw new KeelsonError("'commonpath' needs at least one path");
      const differs = first.findIndex((part, index) => others.some((other) => other[index] !== part));
      const shared = first.slice(0, differs < 0 ? undefined : differs);
      return shared.join("/") || (shared.length > 0 ? "/" : "");
    },
  }),
  test({
    name: "abs",
    aliases: ["is_abs"],
    summary: "Whether a path is absolute.",
    example: ["'/etc' is abs", true],
    parameters: [text("path")],
    run: (path) => path.startsWith("/"),
  }),
  filter({
    name: "urlsplit",
    summary: "A map of a URL's parts, or one of them.",
    example: ["'https://api.example.com:6443/' | urlsplit('port')", 6443],
    parameters: [text("url"), optional(choice("query", URL_FIELDS))],
    run: (url, field) => (field === null ? splitUrl(url) : splitUrl(url)[field]),
  }),
  test({
    name: "url",
    summary: "Whether a text is a URL with a host, and with one of `schemes` if they are given.",
    example: ["'https://example.com' is url(['https'])", true],
    parameters: [text("text"), optional(list("schemes"))],
    run(text, schemes) {
      const [, scheme, host] = /^([a-z][a-z\d+.-]*):(\/\/[^/?#])?/i.exec(text.toLowerCase()) ?? [];
      return (
        scheme !== undefined &&
        (host !== undefined || scheme === "file") &&
        (schemes?.includes(scheme) ?? true)
      );
    },
  }),
];
