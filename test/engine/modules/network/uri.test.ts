import assert from "node:assert/strict";
import { createHash, randomBytes, randomUUID } from "node:crypto";
import { it } from "mocha";
import { uri as uriModule } from "../../../../engine/modules/network/uri.ts";
import { runModule } from "../../../support/modules.ts";
import { fc } from "../../../support/properties.ts";
import { scratch } from "../../../support/scratch.ts";
import { freePort } from "../../../support/sshd.ts";
import { awkward, PIECES } from "../../../support/awkward.ts";
import { snapshot } from "../files/support.ts";
import {
  ALL,
  basic,
  CERTIFICATE,
  FULL,
  guarded,
  KEY,
  processArguments,
  serve,
  withClients,
} from "./support.ts";

withClients(ALL, "uri", ({ uri }) => {
  it("returns the status, headers, cookies and JSON in one round trip", async () => {
    const headers = {
      "Content-Type": "application/x+json",
      "X-A": ["1", "a\\b"],
      "Set-Cookie": "s=1; Path=/",
      Skipped: "1",
    };
    const { url } = await serve(() => [200, headers, '{"a": ["é"]}']);
    const { status, json, content, x_a, cookies, changed, skipped, roundTrips } = await uri({ url });
    assert.deepEqual(
      [status, json, content, x_a, cookies, changed, skipped, roundTrips],
      [200, { a: ["é"] }, undefined, "1, a\\b", { s: "1" }, false, undefined, 1],
    );
    assert.equal((await uri({ url, return_content: true })).content, '{"a": ["é"]}');
  });

  it("fails on a status that was not asked for, and gives -1 for no answer", async () => {
    const { url } = await serve(() => [503, {}, "later"]);
    const { failed, msg } = await uri({ url, status_code: "200,201" });
    assert.deepEqual(
      [failed, msg],
      [true, "Status code was 503 and not [200, 201]: HTTP Error 503: Service Unavailable"],
    );
    assert.equal((await uri({ url, status_code: 503 })).failed, false);
    const refused = await uri({ url: `http://127.0.0.1:${await freePort()}` });
    assert.deepEqual([refused.failed, refused.status], [true, -1]);
    assert.match(refused.msg, /connect/i);
  });

  it("sends nothing in check mode, or against creates and removes", async () => {
    const [{ url, seen }, out] = [await serve(() => ""), scratch()];
    assert.equal((await uri({ url }, { check: true })).skipped, true);
    assert.match((await uri({ url, creates: out })).stdout, /skipped, since .* exists/);
    assert.match((await uri({ url, removes: `${out}/none` })).stdout, /does not exist/);
    assert.equal(seen.length, 0);
  });

  it("follows a redirect, and saves the answer if it differs", async () => {
    const { url } = await serve((request) => (request.url === "/" ? [301, { Location: "/f" }] : "x"));
    const dest = scratch();
    const [first, second] = [await uri({ url, dest, mode: "0600" }), await uri({ url, dest })];
    assert.deepEqual(
      [first.changed, first.redirected, first.url, first.path],
      [true, true, `${url}/f`, `${dest}/f`],
    );
    assert.deepEqual([second.changed, snapshot(dest)], [false, { f: "600 x" }]);
  });
});

withClients(FULL, "uri", ({ uri }, client, host) => {
  it("passes awkward passwords, headers and bodies unharmed", async () => {
    let password;
    const { url, seen } = await serve((request) => guarded("me", password, () => request.body)(request));
    const property = fc.asyncProperty(awkward, async (value) => {
      password = value;
      const line = value.replace(/[\r\n]/g, "_").trim() || "_";
      const args = {
        url,
        method: "PUT",
        user: "me",
        password,
        headers: { "X-V": line },
        return_content: true,
      };
      const send = async (body, body_format) => (await uri({ ...args, body, body_format })).content;
      assert.equal(await send(value, "raw"), value);
      assert.equal(Buffer.from(seen.at(-1).headers["x-v"], "latin1").toString(), line);
      assert.deepEqual(JSON.parse(await send({ [value]: value }, "json")), { [value]: value });
      assert.deepEqual(
        [...new URLSearchParams(await send({ [value]: [value, 1] }, "form-urlencoded"))],
        [
          [value, value],
          [value, "1"],
        ],
      );
    });
    await fc.assert(property, { numRuns: 6, examples: [[PIECES.join("")], ["@/x "]] });
    await assert.rejects(uri({ url, headers: { A: "a\nB: b" } }), /The header A cannot hold a line break/);
  });

  it("sends files, forms and empty requests", async () => {
    const [{ url, seen }, bytes] = [await serve(() => "ok"), randomBytes(200_000)];
    const project = scratch({ "f g": bytes });
    await uri({ url, method: "POST", src: "f g" }, { project });
    await uri({ url, method: "POST", src: `${project}/f g`, remote_src: true });
    assert.deepEqual([seen[0].body, seen[1].body], [bytes, bytes]);
    const body = { text: "a\nb", file: { filename: "f g" } };
    await uri({ url, method: "POST", body, body_format: "form-multipart" }, { project });
    const form = await new Response(seen[2].body, { headers: seen[2].headers }).formData();
    assert.deepEqual([form.get("text"), Buffer.from(await form.get("file").arrayBuffer())], ["a\nb", bytes]);
    for (const method of ["post", "HEAD", "DELETE"]) {
      const { status, content } = await uri({ url, method, return_content: true });
      assert.deepEqual(
        [status, content, seen.at(-1).method],
        [200, method === "HEAD" ? "" : "ok", method.toUpperCase()],
      );
    }
  });

  it("returns the body of an error, and the status of a wrong password", async () => {
    const { url } = await serve(
      guarded("me", "pw", () => [422, { "Content-Type": "application/json" }, '{"e":1}']),
    );
    assert.deepEqual((await uri({ url, user: "me", password: "pw" })).json, { e: 1 });
    assert.equal((await uri({ url, user: "me", password: "no" })).status, 401);
    assert.equal((await uri({ url })).status, 401);
  });

  it("answers a Digest challenge, and goes through a proxy unless told not to", async () => {
    const challenge = { "WWW-Authenticate": 'Digest realm="r", nonce="n"' };
    const { url, seen } = await serve(({ headers }) => (headers.authorization ? "" : [401, challenge]));
    await uri({ url, user: "me", password: "pw" });
    const md5 = (text) => createHash("md5").update(text).digest("hex");
    assert.ok(seen.at(-1).headers.authorization.includes(md5(`${md5("me:r:pw")}:n:${md5("GET:/")}`)));

    const proxy = await serve(() => "");
    const proxied = {
      run: (script, options) => host.run(script, { ...options, env: { http_proxy: proxy.url } }),
    };
    const statusWith = async (use_proxy) => (await runModule(proxied, uriModule, { url, use_proxy })).status;
    assert.deepEqual([await statusWith(true), await statusWith(false)], [200, 401]);
  });

  it("shows no process a secret among its arguments", async () => {
    const [secret, views] = [randomUUID(), []];
    const { url } = await serve(() => String(views.push(processArguments())));
    await uri({
      url: `${url}/?t=${secret}`,
      method: "POST",
      user: "me",
      password: secret,
      headers: { T: secret },
      body: secret,
    });
    assert.ok(views[0].includes(`${client}\0`) && !views[0].includes(secret));
  });

  it("takes credentials, headers and bodies along a redirect only within one server", async () => {
    const other = await serve(guarded("me", "pw", () => ""));
    const { url, seen } = await serve((request) => {
      const [, status, to] = request.url.split("/");
      return to ? [Number(status), { Location: to === "own" ? "/" : other.url, "Set-Cookie": "c=1" }] : "";
    });
    const args = {
      method: "POST",
      body: "b",
      headers: { T: "t", U: "u" },
      user: "me",
      password: "pw",
      follow_redirects: "all",
    };
    await uri({ ...args, url: `${url}/307/own`, force_basic_auth: true, unredirected_headers: "u" });
    const { method, body, headers } = seen.at(-1);
    assert.deepEqual(
      [method, `${body}`, headers.t, headers.u, headers.cookie, headers.authorization],
      ["POST", "b", "t", undefined, "c=1", basic("me", "pw")],
    );
    await assert.rejects(
      uri({ ...args, url: `${url}/307/other` }),
      /the body is not sent on to another server/,
    );
    for (const force_basic_auth of [true, false])
      await uri({ ...args, url: `${url}/302/other`, force_basic_auth });
    assert.deepEqual(
      other.seen.map((each) => [
        each.method,
        `${each.body}`,
        each.headers.t ?? each.headers.authorization ?? each.headers.cookie,
      ]),
      [
        ["GET", "", undefined],
        ["GET", "", undefined],
      ],
    );
    const stopped = await uri({ ...args, url: `${url}/302/own`, follow_redirects: "safe" });
    assert.deepEqual([stopped.status, stopped.location], [302, `${url}/`]);
  });

  it("refuses a redirect to a file, and an endless one", async () => {
    const file = `file://${scratch({ f: "" })}/f`;
    const { url } = await serve((request) => [302, { Location: request.url === "/f" ? file : "/" }]);
    await assert.rejects(uri({ url: `${url}/f` }), /which is not an http or https URL/);
    await assert.rejects(uri({ url }), /redirects more than 10 times/);
  });

  it("trusts a given authority, and shows a certificate to the first server only", async () => {
    const other = await serve(() => "", { secure: true });
    const { url, seen } = await serve(() => [302, { Location: other.url }], { secure: true });
    const { status } = await uri({ url, ca_path: CERTIFICATE, client_cert: CERTIFICATE, client_key: KEY });
    assert.deepEqual([status, seen[0].certified, other.seen[0].certified], [200, true, false]);
  });

  it("uses a Unix socket if it can", async () => {
    const unix_socket = `${scratch()}/s`;
    await serve(() => "", { socket: unix_socket });
    const { msg } = await uri({ url: "http://localhost/", unix_socket });
    assert.match(msg, client === "curl" ? /^OK/ : /only wget, which cannot use a Unix socket/);
  });
});

withClients(["BusyBox"], "uri", ({ uri }) => {
  it("says what it cannot do safely, and sends nothing", async () => {
    const { url, seen } = await serve(() => "");
    for (const args of [
      { method: "POST" },
      { headers: { A: "b" } },
      { user: "me" },
      { follow_redirects: false },
    ]) {
      const { failed, msg } = await uri({ url, ...args });
      assert.ok(failed && /only BusyBox's wget, which cannot .* Install curl/.test(msg), msg);
    }
    assert.equal(seen.length, 0);
  });
});
