import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { after, before, beforeEach, describe, it } from "mocha";
import { cachePath } from "../../../cluster/artifacts/cache.ts";
import { kubeFetch } from "../../../cluster/modules/artifacts.ts";
import { runModule } from "../../support/modules.ts";
import { scratch } from "../../support/scratch.ts";
import { sha256 } from "../fixtures.ts";

const PROGRAM = "a program\n".repeat(50_000);

describe("the download cache", () => {
  let requests, path;
  const server = createServer(({ url }, response) => {
    requests.push(url);
    if (url === "/good") response.end(PROGRAM);
    else if (url === "/moved") response.writeHead(302, { location: "/good" }).end();
    else if (url === "/tampered") response.end("something else");
    else if (url === "/cut")
      response.writeHead(200, { "content-length": 99 }).write("a", () => response.destroy());
    else response.writeHead(404).end();
  });
  const fetchFrom = (route, options) => {
    const url = route && `http://127.0.0.1:${server.address().port}${route}`;
    return runModule(undefined, kubeFetch, { files: [{ url, path, sha256: sha256(PROGRAM) }] }, options);
  };

  before(() => once(server.listen(0, "127.0.0.1"), "listening"));
  beforeEach(() => ([requests, path] = [[], cachePath(scratch(), sha256(PROGRAM))]));
  after(() => server.close().closeAllConnections());

  it("follows redirects, and then serves any URL with that checksum from disk", async () => {
    assert.equal((await fetchFrom("/moved")).changed, true);
    assert.equal((await fetchFrom("/elsewhere")).changed, false);
    assert.deepEqual(requests, ["/moved", "/good"]);
    assert.equal(readFileSync(path, "utf8"), PROGRAM);
  });

  for (const [route, message] of [
    ["/tampered", /its SHA-256 is \w+, not/],
    ["/cut", /Could not download http:.*\/cut/],
    ["/absent", /answered 404/],
  ]) {
    it(`gives up on ${route}, and caches nothing`, async () => {
      await assert.rejects(fetchFrom(route), message);
      assert.ok(!readdirSync(dirname(path)).includes(sha256(PROGRAM)));
    });
  }

  it("can be shared by runs at the same moment", async () => {
    await Promise.all([fetchFrom("/good"), fetchFrom("/good")]);
    assert.deepEqual(readdirSync(dirname(path)), [sha256(PROGRAM)]);
  });

  it("replaces a damaged entry, but refuses a damaged file of a bundle", async () => {
    await fetchFrom("/good");
    writeFileSync(path, "rot");
    await assert.rejects(fetchFrom(undefined), /does not match its checksum/);
    await fetchFrom("/good");
    assert.equal(readFileSync(path, "utf8"), PROGRAM);
  });

  it("downloads nothing in check mode", async () => {
    assert.equal((await fetchFrom("/good", { check: true })).changed, true);
    assert.deepEqual(requests, []);
  });
});
