import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { it } from "mocha";
import { fc } from "../../../support/properties.ts";
import { scratch } from "../../../support/scratch.ts";
import { awkward } from "../../../support/awkward.ts";
import { read, shell, snapshot } from "../files/support.ts";
import { ALL, FULL, guarded, serve, withClients } from "./support.ts";

const sha256 = (text) => createHash("sha256").update(text).digest("hex");

withClients(ALL, "get_url", ({ get_url, unarchive }) => {
  it("downloads what is missing or differs, and predicts that", async () => {
    let text = "one\n";
    const [{ url }, out] = [await serve(() => text), scratch()];
    const args = { url, dest: `${out}/f`, mode: "0600" };
    assert.equal((await get_url(args, { check: true })).changed, true);
    assert.deepEqual(snapshot(out), {});
    const { changed, status_code, dest, size } = await get_url(args);
    assert.deepEqual([changed, status_code, dest, size], [true, 200, args.dest, 4]);
    assert.equal((await get_url(args)).changed, false);
    assert.equal((await get_url(args, { check: true })).changed, false);
    text = "two\n";
    const { diffs } = await get_url(args, { check: true, diff: true });
    assert.deepEqual(diffs, [{ path: args.dest, before: "one\n", after: "two\n" }]);
    const { backup_file } = await get_url({ ...args, backup: true, tmp_dest: out });
    assert.deepEqual(
      [read(backup_file), snapshot(out).f, readdirSync(out).length],
      ["one\n", "600 two\n", 2],
    );
  });

  it("asks nothing when the checksum matches, and keeps nothing that does not", async () => {
    const [{ url, seen }, out] = [await serve(() => "new"), scratch({ f: "old" })];
    const args = { url, dest: `${out}/f` };
    await assert.rejects(
      get_url({ ...args, checksum: `sha256:${sha256("x")}` }),
      /sha256 checksum of .* is 11507a/,
    );
    await assert.rejects(get_url({ ...args, checksum: "sha256:abc" }), /has 64 hexadecimal digits/);
    const same = await get_url({ ...args, checksum: `SHA256:${sha256("old").toUpperCase()}` });
    assert.deepEqual([same.changed, same.roundTrips, seen.length, read(out, "f")], [false, 1, 1, "old"]);
    await get_url({ ...args, checksum: `sha256:${sha256("new")}` });
    assert.equal(read(out, "f"), "new");
  });

  it("finds a checksum in a list of any usual form", async () => {
    const sum = sha256("data");
    const lists = [
      `${sum}\n`,
      `${sha256("")}  g\r\n${sum} *./f\r\n`,
      `MD5 (f) = ${"0".repeat(32)}\nSHA256 (f) = ${sum}`,
      `${sum}  g`,
    ];
    const { url } = await serve((request) => lists[request.url.slice(1)] ?? "data");
    const run = (index) => get_url({ url: `${url}/f`, dest: scratch(), checksum: `sha256:${url}/${index}` });
    for (const index of [0, 1, 2]) assert.equal(read((await run(index)).dest), "data");
    await assert.rejects(run(3), /has no sha256 checksum for 'f'/);
  });

  it("names a file in a directory as the server does, but never outside it", async () => {
    const answers = {
      "/moved": [302, { Location: "/final?x=1" }],
      "/named": [200, { "Content-Disposition": 'attachment; filename="../up.txt"' }, "n"],
    };
    const [{ url }, dest] = [await serve((request) => answers[request.url] ?? "f"), scratch()];
    for (const path of ["/moved", "/named", "/"]) {
      assert.equal((await get_url({ url: url + path, dest })).changed, true);
      assert.equal((await get_url({ url: url + path, dest }, { check: true })).changed, false);
    }
    assert.deepEqual(readdirSync(dest), ["final", "index.html", "up.txt"]);
    await assert.rejects(get_url({ url, dest: `${dest}/none/` }), /none does not exist/);
  });

  it("leaves the old file when a download fails, breaks off or stalls", async () => {
    const { url } = await serve((request, response) => {
      if (request.url === "/gone") return [404, {}, "no"];
      response
        .writeHead(200, { "Content-Length": 100 })
        .write("part", () => request.url === "/cut" && response.destroy());
    });
    const out = scratch({ f: "old" });
    const run = (path) => get_url({ url: url + path, dest: `${out}/f`, timeout: 1 });
    await assert.rejects(
      run("/gone"),
      ({ message, result }) => /404: Not Found/.test(message) && result.status_code === 404,
    );
    await assert.rejects(run("/cut"), /Could not download/);
    await assert.rejects(run("/stalled"), /too slow|timed out/);
    assert.deepEqual(snapshot(out), { f: "644 old" });
  });

  it("undoes gzip unless told not to, and copies a file URL", async () => {
    const [{ url }, out] = [
      await serve(() => [200, { "Content-Encoding": "gzip" }, gzipSync("text")]),
      scratch(),
    ];
    await get_url({ url, dest: `${out}/a b` });
    await get_url({ url, dest: `${out}/packed`, decompress: false });
    await get_url({ url: `file://${out}/a%20b`, dest: `${out}/copy` });
    assert.deepEqual([read(out, "copy"), readFileSync(`${out}/packed`)], ["text", gzipSync("text")]);
  });

  it("passes awkward names unharmed", async () => {
    const { url } = await serve((request) => decodeURIComponent(request.url));
    const property = fc.asyncProperty(awkward, async (name) => {
      const dest = `${scratch({ [`-${name}/.keep`]: "" })}/-${name}`;
      await get_url({ url: `${url}/-${encodeURIComponent(name)}`, dest, tmp_dest: dest });
      assert.deepEqual([read(dest, `-${name}`), readdirSync(dest).length], [`/-${name}`, 2]);
    });
    await fc.assert(property, { numRuns: 5, examples: [["a $x'\"é\n"]] });
    await assert.rejects(
      get_url({ url: `${url}/a\nb`, dest: scratch() }),
      /is not an http, https or file URL/,
    );
  });

  it("feeds unarchive", async () => {
    const [from, dest] = [scratch({ "d/f": "x" }), scratch()];
    shell("tar -czf a.tgz d", from);
    const { url } = await serve((request) => (request.url === "/a" ? readFileSync(`${from}/a.tgz`) : [404]));
    const args = { src: `${url}/a`, dest, remote_src: true };
    assert.deepEqual([(await unarchive(args, { check: true })).changed, snapshot(dest)], [true, {}]);
    const [first, second] = [await unarchive(args), await unarchive(args)];
    assert.deepEqual(
      [first.changed, first.src, second.changed, read(dest, "d/f")],
      [true, args.src, false, "x"],
    );
    await assert.rejects(unarchive({ ...args, src: url }), /HTTP Error 404/);
  });
});

withClients(FULL, "get_url", ({ get_url }) => {
  it("replaces a link only if it leads to other contents", async () => {
    const [{ url }, out] = [await serve(() => "new"), scratch({ same: "new", other: "old" })];
    shell("ln -s same a; ln -s other b", out);
    for (const name of ["a", "b"]) await get_url({ url, dest: `${out}/${name}` });
    assert.deepEqual(snapshot(out), { a: "-> same", b: "644 new", same: "644 new", other: "644 old" });
  });

  it("lets the server say that the file is up to date, unless forced", async () => {
    const { url } = await serve(({ headers }) => (headers["if-modified-since"] ? [304] : "new"));
    const out = scratch({ f: "old" });
    const kept = await get_url({ url, dest: `${out}/f`, mode: "0600" });
    assert.deepEqual([kept.status_code, kept.roundTrips, snapshot(out).f], [304, 3, "600 old"]);
    await get_url({ url, dest: `${out}/f`, force: true });
    assert.equal(read(out, "f"), "new");
  });

  it("keeps a URL's password from the result and from the checksum's server", async () => {
    const [files, sums] = [await serve(guarded("me", "p@ss", () => "x")), await serve(() => sha256("x"))];
    const url = files.url.replace("//", "//me:p%40ss@");
    const result = await get_url({
      url,
      dest: scratch(),
      checksum: `sha256:${sums.url}`,
      force_basic_auth: true,
    });
    assert.deepEqual([result.url, sums.seen[0].headers.authorization], [`${files.url}/`, undefined]);
  });
});

withClients([...FULL, "BusyBox and openssl"], "get_url", ({ get_url }) => {
  it("takes an unknown certificate only if told to", async () => {
    const [{ url, seen }, out] = [await serve(() => "x", { secure: true }), scratch()];
    await assert.rejects(get_url({ url, dest: `${out}/f` }), /certificate/);
    assert.equal(seen.length, 0);
    await get_url({ url, dest: `${out}/f`, validate_certs: false });
    assert.equal(read(out, "f"), "x");
  });
});
