// One request with whichever client the host has. Each runs in a private folder, follows no redirect if it
// can help it, and leaves the answer in `head` and `body`. Whatever may be secret reaches it in a file.
import { unescape } from "node:querystring";
import { sh, type Script } from "../../transport/script.ts";
import { setPath } from "../files/paths.ts";
import { failWith, steps } from "../files/query.ts";
import { mergeHeaders, type Request } from "./request.ts";

type Setting = readonly [name: string, value: string | number | false | undefined];

const given = (settings: readonly Setting[]) =>
  settings.flatMap(([name, value]) =>
    value === undefined || value === false ? [] : [[name, `${value}`] as const],
  );

/** `printf` is built into the shell, so no process has the text among its arguments. */
const save = (file: string, lines: readonly string[]) => sh`printf '%s\\n' ${lines} >${file}`;

function headersOf({ agent, cacheHeaders, headers, body, method }: Request): [string, string][] {
  const isEmptyUpload = body === undefined && ["POST", "PUT", "PATCH"].includes(method);
  const ours = {
    "User-Agent": agent,
    "Accept-Encoding": "identity",
    ...(isEmptyUpload && { "Content-Length": "0" }),
  };
  return Object.entries(mergeHeaders(ours, cacheHeaders, headers)).map(([name, value]) => [
    name,
    value.trim(),
  ]);
}

function curl(request: Request): Script {
  const { url, method, login, timeout, body } = request;
  const settings = given([
    ["url", url.href],
    ["request", method],
    ["header", "Expect:"],
    ...headersOf(request).map(([name, value]): Setting => [
      "header",
      value ? `${name}: ${value}` : `${name};`,
    ]),
    ["user", login && `${login.user}:${login.password}`],
    ["data-binary", body !== undefined && "@upload"],
    ["connect-timeout", timeout],
    ["speed-time", timeout],
    ["speed-limit", 1],
    ["noproxy", !request.usesProxy && "*"],
    ["cacert", request.authority && "./authority"],
    ["cert", request.clientCertificate && "./certificate"],
    ["key", request.clientKey && "./key"],
    ["unix-socket", request.socket && "socket"],
  ]);
  const flags = [
    ...(login ? ["--anyauth"] : request.usesNetrc ? ["--netrc-optional"] : []),
    ...(request.checksCertificate ? [] : ["--insecure"]),
  ];
  const escape = (value: string) =>
    value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r");
  const lines = settings.map(([name, value]) => `${name} = "${escape(value)}"`);
  const output = method === "HEAD" ? sh`--head >/dev/null` : sh`>body`;
  return sh`${save("settings", lines)} && curl -q -gsS -K settings -D head ${flags} ${output}`;
}

const refuse = (client: string, lack: string) =>
  failWith(sh`${`The host has only ${client}, which cannot ${lack}. Install curl there.`}`);

/** With these, wget reports an answer that it did get. */
const WGET_REFUSED = sh`6 | 8`;

function gnuWget(request: Request): Script {
  const { method, login, body } = request;
  if (request.socket) return refuse("wget", "use a Unix socket");
  // wget's settings have no quoting, so the password goes in the URL.
  const url = new URL(request.url);
  if (login)
    [url.username, url.password] = [encodeURIComponent(login.user), encodeURIComponent(login.password)];
  const settings = given([
    ["method", method !== "GET" || body !== undefined ? method : undefined],
    ...headersOf(request).map(([name, value]): Setting => ["header", `${name}: ${value}`]),
    ["body_file", body !== undefined && "upload"],
    ["timeout", request.timeout],
    ["netrc", !request.usesNetrc && "off"],
    ["use_proxy", !request.usesProxy && "off"],
    ["check_certificate", !request.checksCertificate && "off"],
    ["ca_certificate", request.authority && "authority"],
    ["certificate", request.clientCertificate && "certificate"],
    ["private_key", request.clientKey && "key"],
  ]);
  const lines = settings.map(([name, value]) => `${name} = ${value}`);
  return sh`${save("settings", lines)} && ${save("url", [url.href])} && {
  LC_ALL=C wget --config=settings -S -nv --tries=1 --max-redirect=0 --no-hsts --content-on-error -i url -O body 2>head
  case $? in 0 | ${WGET_REFUSED}) ;; *) grep -q '^  HTTP/[^ ]* 30' head || {
    grep -v -e '^  ' -e '^No URLs found' head; echo 'wget: the connection broke or timed out'; false
  } >&2;; esac
}`;
}

/** BusyBox's wget takes everything as an argument, and repeats it all to wherever it is redirected. */
function busyboxLack(request: Request): string | undefined {
  const { method, body, login, headers, url } = request;
  if (method !== "GET" || body !== undefined) return "safely send anything but a plain GET";
  if (login || Object.keys(headers).length > 0) return "keep headers or credentials secret";
  if (request.redirects === "none") return "stop at a redirect";
  if (request.socket ?? request.clientCertificate) return "use a Unix socket or a client certificate";
  const isChecked = url.protocol === "https:" && request.checksCertificate;
  return isChecked ? "be relied on to check a certificate" : undefined;
}

/** Its `-T` is missing from some builds and crashes others, so this watches for progress in its place. */
const stopWhenStalled = (seconds: number) => sh`idle=0 seen=
while sleep 1 && kill -0 $client; do
  size=$(stat -c %s head body); [ "$size" = "$seen" ] || idle=0; seen=$size
  [ $((idle += 1)) -le ${seconds} ] || { echo 'wget: download timed out' >>head; kill $client; }
done`;

function busyboxWget(request: Request): Script {
  const lack = busyboxLack(request);
  if (lack) return refuse("BusyBox's wget", lack);
  const flags = [
    ...(request.usesProxy ? [] : ["-Y", "off"]),
    ...(request.checksCertificate ? [] : ["--no-check-certificate"]),
  ];
  return sh`wget -qS -U ${request.agent} ${flags} -O body ${request.url.href} 2>>head & client=$!
{ ${stopWhenStalled(request.timeout)}; } >/dev/null 2>&1 & watcher=$!
wait $client 2>/dev/null; ended=$?; kill $watcher 2>/dev/null
[ $ended = 0 ] || grep -q '^wget: server returned error' head || { grep -v '^  ' head >&2; false; }`;
}

/** Links one of the user's files into the folder, where its name needs no quoting. */
const link = (name: string, path: string) =>
  sh`cd "$origin" && ${setPath(path)}; cd "$stage"
[ -r "$path" ] || ${failWith(sh`"$path is missing or cannot be read"`)}; ln -s "$path" ${name}`;

function receive(body: NonNullable<Request["body"]>): Script {
  if (typeof body === "string") return link("upload", body);
  const size = Buffer.isBuffer(body) ? body.length : body.size;
  return sh`cat >upload && [ $(wc -c <upload) = ${size} ] || ${failWith(sh`"The upload was cut short"`)}`;
}

/** Makes the request, and fails if no whole answer comes. `$escaped` is set if `head` is in C's escapes. */
export function sendScript(request: Request): Script {
  const { url, body, authority, clientCertificate: certificate, clientKey: key, socket } = request;
  if (url.protocol === "file:") {
    return steps([
      link("file", unescape(url.pathname)),
      sh`escaped=; cat file >body`,
      sh`echo HTTP/1.0 200 OK >head`,
    ]);
  }
  return steps([
    ...Object.entries({ authority, certificate, key, socket }).flatMap(([name, path]) =>
      path ? [link(name, path)] : [],
    ),
    ...(body === undefined ? [] : [receive(body)]),
    sh`escaped=; true >body
if command -v curl >/dev/null; then ${curl(request)}
elif ! command -v wget >/dev/null; then ${failWith(sh`"The host has neither curl nor wget"`)}
elif wget --version >/dev/null 2>&1; then escaped=1; ${gnuWget(request)}
else ${busyboxWget(request)}
fi`,
    sh`rm -f settings url upload`,
  ]);
}
