import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { after, afterEach, before, beforeEach, describe, it } from "mocha";
import { download } from "../../../cluster/artifacts/transfer/download.ts";
import { getText } from "../../../cluster/artifacts/transfer/http.ts";
import { kubeFetch } from "../../../cluster/modules/artifacts.ts";
import { start } from "../../support/cli.ts";
import { ensurePackages } from "../../support/packages.ts";
import { scratch } from "../../support/scratch.ts";
import { sha256 } from "../fixtures.ts";
import { daemon, freePort, serve, withProxies } from "./servers.ts";

const BYTES = randomBytes(300_000);
const SIZE = BYTES.length;

/** Answers a Range as a web server does. `upTo` bytes are sent, and `then` decides the connection's fate. */
const ranged =
  (upTo = SIZE, then = (response) => response.end()) =>
  (request, response) => {
    const from = Number(/\d+/.exec(request.headers.range)?.[0] ?? 0);
    if (from >= SIZE) return response.writeHead(416).end();
    const range = from > 0 && { "content-range": `bytes ${from}-${SIZE - 1}/${SIZE}` };
    response.writeHead(range ? 206 : 200, { "content-length": SIZE - from, ...range });
    response.write(BYTES.subarray(from, upTo), () => then(response));
  };
const cutAt = (upTo) => ranged(upTo, (response) => setTimeout(() => response.destroy(), 50));
const status = (code, headers) => (_request, response) => response.writeHead(code, headers).end();

describe("download", () => {
  let server, answers, requests, file;
  const ranges = () => requests.map(({ headers }) => headers.range);
  async function succeeds(options) {
    await download(file, options);
    assert.ok(readFileSync(file.path).equals(BYTES));
    assert.ok(!existsSync(`${file.path}.partial`));
  }

  beforeEach(async () => {
    [answers, requests] = [[], []];
    server = await serve((request, response) => {
      requests.push(request);
      (answers.shift() ?? ranged())(request, response);
    });
    file = { url: `${server.url}/file`, path: join(scratch(), "file"), sha256: sha256(BYTES) };
  });
  afterEach(() => server.close());

  it("resumes for as long as it gets further", async () => {
    answers = [1, 2, 3, 4].map((part) => cutAt(part * 1000));
    await succeeds();
    assert.equal(requests.length, 5);
    assert.match(ranges().at(-1), /^bytes=[1-4]000-$/);
  });

  it("goes on from a killed run's part, once its lock has lapsed", async () => {
    answers = [ranged(1234, () => {})];
    const script = `import { download } from "./cluster/artifacts/transfer/download.ts";
      await download(${JSON.stringify(file)});`;
    const { child, done } = start([
      process.execPath,
      "--import=tsx/esm",
      "--input-type=module",
      "-e",
      script,
    ]);
    const held = () => statSync(`${file.path}.partial`, { throwIfNoEntry: false })?.size;
    while (held() !== 1234 && child.exitCode === null) await sleep(20);
    child.kill("SIGKILL");
    await done;
    utimesSync(`${file.path}.lock`, 1, 1);
    await succeeds();
    assert.deepEqual(ranges(), [undefined, "bytes=1234-"]);
  });

  for (const [what, part, answer, expected] of [
    ["a server that ignores Range", BYTES.subarray(0, 9), (_, response) => response.end(BYTES), ["bytes=9-"]],
    ["a part that is wrong", "wrong", ranged(), ["bytes=5-", undefined]],
    ["a part that is whole", BYTES, ranged(), [`bytes=${SIZE}-`]],
    ["a part that is too long", Buffer.alloc(SIZE + 1), ranged(), [`bytes=${SIZE + 1}-`, undefined]],
  ]) {
    it(`copes with ${what as string}`, async () => {
      writeFileSync(`${file.path}.partial`, part);
      answers = [answer];
      await succeeds();
      assert.deepEqual(ranges(), expected);
    });
  }

  it("downloads once for runs that share a cache", async () => {
    await Promise.all([succeeds(), succeeds(), succeeds()]);
    assert.equal(requests.length, 1);
  });

  it("tries a busy server again, but not one that refuses", async () => {
    answers = [status(503), status(403)];
    await assert.rejects(
      download(file),
      /Could not download http.*\/file: the server answered 403 Forbidden/,
    );
    assert.equal(requests.length, 2);
  });

  it("gives up on silence before and within an answer, and tries again", async () => {
    answers = [() => {}, ranged(1000, () => {})];
    await succeeds({ silenceSeconds: 0.3 });
    assert.equal(ranges().at(-1), "bytes=1000-");
  });

  it("stops at a size that it was told", () =>
    assert.rejects(download({ ...file, size: 10 }), /larger than the 10 bytes expected/));

  it("keeps its part, and frees its lock, when it is interrupted", async () => {
    const controller = new AbortController();
    answers = [ranged(1000, () => setTimeout(() => controller.abort(new Error("Interrupted")), 50))];
    await assert.rejects(download(file, { signal: controller.signal }), /^Error: Interrupted/);
    assert.deepEqual([existsSync(`${file.path}.partial`), existsSync(`${file.path}.lock`)], [true, false]);
  });

  it("shows progress in kube_fetch", async () => {
    let held;
    answers = [ranged(100_000, (response) => (held = response))];
    const lines = [];
    const progress = (line) => lines.push(line) === 2 && held.end(BYTES.subarray(100_000));
    const { change } = await kubeFetch.plan({ files: [file] }, { progress });
    await change.apply();
    assert.equal(lines[1], "Downloaded 0.1 MB of 0.3 MB");
  });

  it("does not take credentials along to another server", async () => {
    const other = await serve((request, response) => response.end(`${request.headers.authorization}`));
    answers = [status(307, { location: other.url })];
    const authorizer = { headerFor: ({ origin }) => (origin === server.url ? "Basic abc" : undefined) };
    assert.equal(await getText(file.url, { authorizer }).finally(other.close), "undefined");
    assert.equal(requests[0].headers.authorization, "Basic abc");
  });

  describe("through tinyproxy", () => {
    let proxy, address;
    before(async () => {
      ensurePackages({ tinyproxy: "tinyproxy-bin" });
      const port = await freePort();
      const config = `Port ${port}\nListen 127.0.0.1\nConnectPort 443\nBasicAuth me sesame\nLogLevel Error\n`;
      proxy = await daemon(["tinyproxy", "-d", "-c", join(scratch({ config }), "config")], port);
      address = `me:sesame@127.0.0.1:${port}`;
    });
    after(() => proxy.stop());

    for (const [variables, isProxied] of [
      [{ HTTP_PROXY: "http://PROXY" }, true],
      [{ http_proxy: "PROXY", no_proxy: "example.test,10.0.0.0/8,fd00::/8" }, true],
      [{ HTTPS_PROXY: "http://PROXY" }, false],
      [{ HTTP_PROXY: "http://PROXY", NO_PROXY: "example.test, 127.0.0.1" }, false],
      [{ HTTP_PROXY: "http://PROXY", NO_PROXY: "127.0.0.0/8" }, false],
    ]) {
      it(`${isProxied ? "uses" : "skips"} it with ${JSON.stringify(variables)}`, async () => {
        const filled = Object.entries(variables).map(([name, value]) => [
          name,
          value.replace("PROXY", address),
        ]);
        writeFileSync(`${file.path}.partial`, BYTES.subarray(0, 9));
        await withProxies(Object.fromEntries(filled), succeeds);
        assert.deepEqual([ranges(), /tinyproxy/.test(requests[0].headers.via)], [["bytes=9-"], isProxied]);
      });
    }

    it("names a malformed variable without showing its password", () =>
      withProxies({ HTTP_PROXY: "http://me:sesame@127.0.0.1:port" }, () =>
        assert.rejects(
          download(file),
          ({ message }) => /HTTP_PROXY is not a URL/.test(message) && !/sesame/.test(message),
        ),
      ));
  });
});
