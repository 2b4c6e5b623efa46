import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer as createPlainServer } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { ensurePackages } from "../../support/packages.ts";
import { scratch } from "../../support/scratch.ts";
import { startSshd } from "../../support/sshd.ts";
import { confined, credentialsFor, fileOf, here, play, requestFor } from "./support.ts";

const LOGIN = { username: "ann", password: "s3cret/token" };

/** git's own CGI program. */
async function serveGit(root, request, response) {
  const { pathname, search } = new URL(request.url, "https://127.0.0.1");
  const backend = spawn("git", ["http-backend"], {
    env: {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers["git-protocol"],
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
    },
  });
  request.pipe(backend.stdin);
  const output = await buffer(backend.stdout);
  const end = output.indexOf("\r\n\r\n");
  response.writeHead(200, output.toString("latin1", 0, end).split(/\r\n|: /)).end(output.subarray(end + 4));
}

describe("a git project", () => {
  let sshd, server, plain, base, root, outside, ca, first, last;
  let plainRequests = 0;
  let seenArguments = "";
  const git = (...words) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...words], {
      cwd: join(root, "site"),
      encoding: "utf8",
    }).trim();

  function answer(request, response) {
    const [, first] = request.url.split("/");
    if (first === "silent") return server.emit("silence");
    if (first === "page")
      return response.writeHead(403, { "content-type": "text/plain" }).end("internal text");
    if (first === "moved") {
      const location = `http://127.0.0.1:${plain.address().port}${request.url}`;
      return response.writeHead(302, { location }).end();
    }
    if (request.headers.authorization !== `Basic ${btoa(`${LOGIN.username}:${LOGIN.password}`)}`)
      return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    seenArguments += argumentsBelow(process.pid);
    void serveGit(root, request, response);
  }

  function argumentsBelow(pid) {
    try {
      const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") + children.map(argumentsBelow).join();
    } catch {
      return ""; // It has ended meanwhile.
    }
  }

  before(async () => {
    ensurePackages({ git: "git", openssl: "openssl" });
    sshd = await startSshd();
    outside = scratch({ file: "private" });
    root = scratch({
      "site/site.yml": play([{ debug: { msg: '{{lookup "file" "link"}}' } }]),
      "site/word": "first",
    });
    symlinkSync("word", join(root, "site/link"));
    symlinkSync(outside, join(root, "site/away"));
    git("init", "-qb", "main");
    const commit = () => (git("add", "."), git("commit", "-qm", "."), git("rev-parse", "HEAD"));
    first = commit();
    git("tag", "-am", ".", "v1");
    writeFileSync(join(root, "site/word"), "second");
    last = commit();

    const [key, cert] = [join(root, "key"), join(root, "cert")];
    const options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=git";
    const names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert];
    execFileSync("openssl", ["req", ...options.split(" "), ...names], { stdio: "ignore" });
    ca = { "ca.crt": readFileSync(cert, "utf8") };
    server = createServer({ key: readFileSync(key), cert: ca["ca.crt"] }, answer).listen(0, "127.0.0.1");
    plain = createPlainServer((_, response) => response.end(String(++plainRequests))).listen(0, "127.0.0.1");
    await Promise.all([once(server, "listening"), once(plain, "listening")]);
    base = `https://127.0.0.1:${server.address().port}`;
  });
  after(async () => {
    for (const each of [server, plain]) each.close().closeAllConnections();
    await sshd.stop();
  });

  const requestOf = (source, fields) =>
    requestFor(sshd, null, {
      git: { url: `${base}/site`, credentials: { ...ca, ...LOGIN }, ...source },
      ...fields,
    });

  it("is fetched by default branch, branch, tag or commit", async () => {
    for (const [ref, commit] of [
      [undefined, last],
      ["main", last],
      ["v1", first],
      [first, first],
    ]) {
      const { result, log } = await (ref ? here : confined)(requestOf({ ref }));
      assert.deepEqual([result.reason, result.commit], ["Completed", commit], log);
      assert.match(log, commit === first ? / first\n/ : / second\n/);
    }
  });

  it("is fetched over ssh, from a known server only", async () => {
    const url = `ssh://root@127.0.0.1:${sshd.port}${root}/site`;
    const { known_hosts, "ssh-privatekey": key } = credentialsFor(sshd);
    const saved = { "ssh-privatekey": key.trim().replaceAll("\n", "\r\n") };
    const resultWith = async (credentials) => (await confined(requestOf({ url, credentials }))).result;
    assert.equal((await resultWith({ ...saved, known_hosts })).commit, last);
    assert.match((await resultWith(saved)).message, /verification failed[^]*known_hosts of the git Secret/);
    assert.match((await resultWith({ known_hosts })).message, /Permission denied[^]*Check ssh-privatekey/);
  });

  it("keeps a login out of arguments and reports, even one that is in the URL", async () => {
    const url = `${base.replace("//", "//ann:s3cret%2Ftoken@")}/site`;
    const fetched = await confined(requestOf({ url, credentials: ca }));
    const missing = await confined(requestOf({ url, credentials: ca, ref: "nope" }));
    assert.equal(fetched.result.commit, last);
    assert.match(missing.result.message, /nope[^]*must be a branch, a tag or a whole commit id/);
    assert.match(seenArguments, /fetch/);
    assert.doesNotMatch(seenArguments + JSON.stringify([fetched, missing]), /s3cret/);
  });

  it("follows no link out of the project", async () => {
    const files = [fileOf("away/file", "ours"), fileOf("link", "laid over")];
    const { log } = await here(requestOf({}, { files }));
    assert.match(log, /warning: The link away is left out[^]* laid over\n/);
    assert.deepEqual(readdirSync(outside), ["file"]);
    assert.equal(readFileSync(join(outside, "file"), "utf8"), "private");
  });

  it("is refused, with the reason, where a confined run may not fetch it", async () => {
    const made = join(scratch(), "made");
    const urls = [
      `${root}/site`,
      `file://${root}/site`,
      `ext::touch ${made}`,
      `--upload-pack=touch ${made}`,
      `ssh://-oProxyCommand=touch ${made}/x`,
      `http://127.0.0.1:${plain.address().port}/site`,
    ];
    const refusals = [
      ...urls.map((url) => [{ url }, /The git URL must be[^]*executor: Job/]),
      [{ ref: `--upload-pack=touch\t${made}` }, /is not a branch, a tag or a commit id/],
      [{ ref: "main:other" }, /is not a branch, a tag or a commit id/],
      [{ url: `${base}/moved` }, /Protocol "http"/],
      [{ url: `${base}/page` }, /403/],
      [{ credentials: LOGIN }, /ca\.crt of the git Secret/],
      [{ credentials: { ...ca, ...LOGIN, password: "wrong" } }, /Check username and password/],
    ];
    for (const [source, message] of refusals) {
      const { result } = await confined(requestOf(source));
      assert.deepEqual([result.reason, result.untouched], ["Invalid", true]);
      assert.match(result.message, message);
      assert.doesNotMatch(result.message, /internal text|https:\/\/127/);
    }
    assert.deepEqual([existsSync(made), plainRequests], [false, 0]);
  });

  it("stops waiting for a server when the run is stopped", async () => {
    const stop = new AbortController();
    server.once("silence", () => stop.abort());
    const { result } = await confined(requestOf({ url: `${base}/silent` }), { signal: stop.signal });
    assert.deepEqual([result.reason, result.untouched], ["Interrupted", true]);
  });
});
