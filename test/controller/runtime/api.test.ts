import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { dirname, join } from "node:path";
import { Api, isConflict } from "../../../controller/runtime/api.ts";
import { CONFIG_MAP, NODE, SECRET, SERVICE_ACCOUNT } from "../../../controller/runtime/kinds.ts";
import { scratch } from "../../support/scratch.ts";
import { eventually, inNamespace, NAMESPACE, WIDGET } from "./support.ts";

describe("Api", () => {
  const t = inNamespace();

  it("gives the same plain object from a write, a get and a list", async () => {
    const spec = { from: [{ enum: [1], default: null }], when: "2020-01-01T00:00:00Z" };
    for (const [kind, fields] of [
      [WIDGET, { spec }],
      [CONFIG_MAP, { data: { a: "é" } }],
    ]) {
      const made = await t.api.create(kind, { metadata: t.named("a"), ...fields });
      assert.deepEqual(made, {
        apiVersion: kind.apiVersion,
        kind: kind.kind,
        metadata: made.metadata,
        ...fields,
      });
      assert.equal(typeof made.metadata.creationTimestamp, "string");
      assert.equal(made.metadata.managedFields, undefined);
      assert.deepEqual(await t.api.get(kind, t.named("a")), made);
      assert.deepEqual(await t.api.list(kind, { namespace: t.namespace }), [made]);
    }
  });

  it("tells an absent object from a kind that is not served", async () => {
    assert.equal(await t.api.get(WIDGET, t.named("none")), undefined);
    assert.equal(await t.api.get(NODE, { namespace: "", name: "none" }), undefined);
    await assert.rejects(t.api.get({ ...WIDGET, apiVersion: "none.keelson.dev/v1" }, t.named("a")), {
      status: 404,
    });
  });

  it("lets no name address anything else", async () => {
    await t.make("a");
    for (const name of ["", ".", ".."]) {
      await assert.rejects(
        t.api.delete(CONFIG_MAP, { metadata: t.named(name) }),
        /not the name of an object/,
      );
    }
    assert.equal(await t.api.get(CONFIG_MAP, t.named("a?b")), undefined);
  });

  it("lists in pages, which it shrinks when the objects are large", async () => {
    const data = { text: "<".repeat(1_000_000) };
    for (const name of "abc") await t.api.create(CONFIG_MAP, { metadata: t.named(name), data });
    const listed = await t.api.list(CONFIG_MAP, { namespace: t.namespace });
    assert.deepEqual(
      listed.map(({ metadata }) => metadata.name),
      ["a", "b", "c"],
    );
    for (const item of listed) await t.api.delete(CONFIG_MAP, item);
  });

  it("refuses a compare-and-swap on an old version", async () => {
    const old = await t.make("a", {}, WIDGET);
    const now = await t.api.update(WIDGET, old, { metadata: { labels: { a: "b" } } });
    assert.deepEqual(now.metadata.labels, { a: "b" });
    await assert.rejects(t.api.update(WIDGET, old, { spec: { a: 1 } }), isConflict);
    await assert.rejects(t.api.replaceStatus(WIDGET, old, { a: 1 }), isConflict);
    await assert.rejects(t.api.delete(WIDGET, old, { unchanged: true }), isConflict);
    assert.deepEqual(await t.api.get(WIDGET, old.metadata), now);
  });

  it("merges or replaces a status", async () => {
    const first = await t.api.replaceStatus(WIDGET, await t.make("a", {}, WIDGET), { a: 1 });
    const merged = await t.api.patchStatus(WIDGET, first.metadata, { status: { b: 2 } });
    assert.deepEqual(merged.status, { a: 1, b: 2 });
    assert.deepEqual((await t.api.replaceStatus(WIDGET, merged, { c: 3 })).status, { c: 3 });
  });

  it("deletes only the object that it was given", async () => {
    const first = await t.make("a");
    await t.api.delete(CONFIG_MAP, first);
    await t.api.delete(CONFIG_MAP, first);
    const second = await t.make("a");
    await assert.rejects(t.api.delete(CONFIG_MAP, first), isConflict);
    assert.deepEqual(await t.api.get(CONFIG_MAP, t.named("a")), second);
  });

  it("names the field that is refused, and never quotes what was sent", async () => {
    const secret = await t.make("a", {}, SECRET);
    const labelled = t.api.patch(SECRET, secret.metadata, { metadata: { labels: { a: "hunter2!" } } });
    await assert.rejects(labelled, {
      status: 422,
      message: /Invalid: metadata.labels \(FieldValueInvalid\)$/,
    });
    await assert.rejects(
      t.api.patch(SECRET, secret.metadata, { data: { a: "hunter2!" } }),
      ({ status, message }) => status >= 400 && !message.includes("hunter2"),
    );
  });

  it("gives the causes of a refusal", async () => {
    await t.api.delete(NAMESPACE, await t.api.get(NAMESPACE, { name: t.namespace }));
    let refusal;
    await eventually(
      async () =>
        (refusal = await t.make("", { generateName: "a" }).then(
          () => {},
          (error) => error,
        )),
    );
    assert.deepEqual(
      [refusal.status, refusal.reason, refusal.causes],
      [403, "Forbidden", ["NamespaceTerminating"]],
    );
  });

  it("sends nothing once its signal has aborted", async () => {
    const reason = new Error("over");
    const ending = new AbortController();
    const making = t.make("a", {}, CONFIG_MAP, Api.fromKubeconfig(t.kubeconfig, ending.signal));
    ending.abort(reason);
    await assert.rejects(making, reason);
    await assert.rejects(t.make("b", {}, CONFIG_MAP, t.api.until(ending.signal)), reason);
    assert.deepEqual(await t.api.list(CONFIG_MAP, { namespace: t.namespace }), []);
  });

  describe("finding its server", () => {
    function inEnvironment(variables) {
      const real = { ...process.env };
      Object.assign(process.env, { KUBECONFIG: "", KUBERNETES_SERVICE_HOST: "", HOME: scratch() }, variables);
      try {
        return Api.fromEnvironment();
      } finally {
        for (const name of Object.keys(process.env)) if (!(name in real)) delete process.env[name];
        Object.assign(process.env, real);
      }
    }

    it("acts as KUBECONFIG's user, in its namespace", async () => {
      await t.make("robot", {}, SERVICE_ACCOUNT);
      const path = await t.server.kubeconfigFor(t.namespace, "robot");
      const api = inEnvironment({ KUBECONFIG: `${scratch()}/none:${path}:${t.server.kubeconfig}` });
      assert.equal(api.namespace, t.namespace);
      await assert.rejects(t.make("a", {}, CONFIG_MAP, api), {
        status: 403,
        message: /robot" cannot create/,
      });
      const user = `system:serviceaccount:${t.namespace}:robot`;
      await eventually(() => t.server.writes(user).length > 0);
      assert.deepEqual(t.server.writes(user), [`create configmaps ${t.namespace}`]);
    });

    it("falls back on the home folder", async () => {
      const api = inEnvironment({ HOME: scratch({ ".kube/config": t.kubeconfig }) });
      assert.equal(api.namespace, "default");
      assert.equal((await t.make("a", {}, CONFIG_MAP, api)).metadata.name, "a");
    });

    it("says what is missing or wrong, without quoting the file", () => {
      assert.throws(() => inEnvironment({}), /no kubeconfig at .*\.kube\/config/);
      assert.throws(() => Api.fromKubeconfig("kind: Config"), /no current context/);
      assert.throws(
        () => Api.fromKubeconfig("token: hunter2\n  : ["),
        ({ message }) => /not valid/.test(message) && !message.includes("hunter2"),
      );
    });
  });

  describe("with a stand-in for a broken server", () => {
    async function apiOf(respond) {
      const [key, cert] = ["server.key", "server.crt"].map((name) =>
        readFileSync(join(dirname(t.server.kubeconfig), name)),
      );
      const server = createServer({ key, cert }, (_, response) => respond(response)).listen(0, "127.0.0.1");
      t.signal.addEventListener("abort", () => server.close().closeAllConnections());
      await once(server, "listening");
      return Api.fromKubeconfig(
        t.kubeconfig.replace(t.server.server, `https://127.0.0.1:${server.address().port}`),
      );
    }
    const watch = (api) => api.watch(NODE, { resourceVersion: "1", seconds: 30, onOpen() {} }).next();

    it("refuses an answer or a watch line that does not end", async () => {
      const api = await apiOf((response) => response.write(Buffer.alloc(17 * 2 ** 20, "a")));
      await assert.rejects(api.get(NODE, { name: "a" }), /more than 16 MiB/);
      await assert.rejects(watch(api), /more than 16 MiB/);
    });

    it("refuses what is no object of the API", async () => {
      await assert.rejects(
        (await apiOf((response) => response.end("<html>"))).list(NODE),
        /not a JSON object/,
      );
      const api = await apiOf((response) => response.end("{}"));
      await assert.rejects(api.list(NODE), /not a list/);
      await assert.rejects(api.get(NODE, { name: "a" }), /no resourceVersion/);
    });
  });
});
