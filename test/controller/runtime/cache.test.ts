import assert from "node:assert/strict";
import { Cache } from "../../../controller/runtime/cache.ts";
import { addFinalizer, removeFinalizer } from "../../../controller/runtime/finalizers.ts";
import { CONFIG_MAP, SERVICE_ACCOUNT } from "../../../controller/runtime/kinds.ts";
import { labelTest } from "../../../controller/runtime/selector.ts";
import { eventually, faultyLink, inNamespace, WIDGET } from "./support.ts";

const names = (items) => items.map(({ metadata }) => metadata.name).sort();

describe("Cache", () => {
  const t = inNamespace();
  const cacheOf = (api, kind = CONFIG_MAP, options = {}) =>
    new Cache(api, kind, { namespace: t.namespace, log: t.log, ...options });
  const othersMake = (name, metadata = {}, kind = CONFIG_MAP) => t.make(name, metadata, kind, t.other);

  function changesOf(cache) {
    const changes = [];
    cache.onChange((now, before) =>
      changes.push(`${!before ? "add" : now ? "change" : "remove"} ${(now ?? before).metadata.name}`),
    );
    return changes;
  }

  it("follows others' changes, with its indexes current when handlers run", async () => {
    const a = await othersMake("a", { labels: { zone: "x" } });
    const cache = cacheOf(t.api, CONFIG_MAP, { trim: ({ metadata }) => ({ metadata }) });
    const changes = changesOf(cache);
    const seen = [];
    cache.onChange(() => seen.push(["x", "y"].map((zone) => names(inZone(zone)).join())));
    const inZone = cache.index(({ metadata }) => [metadata.labels.zone]);
    assert.ok(cache.failure);
    await cache.start(t.signal);
    assert.equal(cache.failure, undefined);
    assert.deepEqual(cache.all(), [{ metadata: a.metadata }]);
    assert.deepEqual(names(cache.index(() => ["late"])("late")), ["a"]);

    await t.other.patch(CONFIG_MAP, a.metadata, { metadata: { labels: { zone: "y" } } });
    await t.other.delete(CONFIG_MAP, a);
    await eventually(() => changes.length === 3);
    assert.deepEqual(changes, ["add a", "change a", "remove a"]);
    assert.deepEqual(seen, [
      ["a", ""],
      ["", "a"],
      ["", ""],
    ]);
  });

  for (const kind of [CONFIG_MAP, SERVICE_ACCOUNT, WIDGET]) {
    it(`reads its own writes of a ${kind.kind}, which a late watch does not undo`, async () => {
      const link = await faultyLink(t);
      const { api } = link;
      const cache = cacheOf(api, kind);
      const changes = changesOf(cache);
      await cache.start(t.signal);
      const resume = link.stall();
      const holds = (item) => assert.deepEqual(cache.get(t.named("a")), item);

      const first = await t.make("a", {}, kind, api);
      holds(first);
      holds(await api.patch(kind, first.metadata, { metadata: { labels: { a: "b" } } }));
      await api.delete(kind, first);
      holds(undefined);

      await api.delete(
        kind,
        await addFinalizer(api, kind, await t.make("a", {}, kind, api), "keelson.dev/test"),
      );
      assert.ok(cache.get(t.named("a")).metadata.deletionTimestamp);
      await removeFinalizer(api, kind, cache.get(t.named("a")), "keelson.dev/test");
      holds(undefined);

      const third = await othersMake("a", {}, kind);
      holds(undefined);
      await api.get(kind, third.metadata);
      holds(third);
      await t.other.delete(kind, third);
      await api.get(kind, third.metadata);
      holds(undefined);

      await api.delete(kind, await othersMake("unseen", {}, kind));
      changes.length = 0;
      resume();
      await othersMake("last", {}, kind);
      await eventually(() => cache.get(t.named("last")));
      assert.deepEqual(changes, ["add last"]);
    });
  }

  it("keeps its own writes to its selector and namespace", async () => {
    const cache = cacheOf(t.api, CONFIG_MAP, { labelSelector: "ours" });
    await cache.start(t.signal);
    await t.make("unlabelled");
    await t.make(t.namespace, { namespace: "default", labels: { ours: "" } });
    const { metadata } = await t.make("a", { labels: { ours: "" } });
    assert.deepEqual(names(cache.all()), ["a"]);
    await t.api.patch(CONFIG_MAP, metadata, { metadata: { labels: null } });
    assert.deepEqual(cache.all(), []);
    await t.other.patch(CONFIG_MAP, metadata, { metadata: { labels: { ours: "" } } });
    await eventually(() => cache.get(metadata));
  });

  it("reads selectors as the API server does", async () => {
    const labelSets = [{}, { a: "" }, { a: "x" }, { a: "y", "b.c/d": "x" }];
    const all = await Promise.all(labelSets.map((labels, index) => t.make(`n${index}`, { labels })));
    const selectors = "|a|!a|a=|a=x|a == x|a!=x|a in (x, y),b.c/d|a notin (x,y)|a, !b.c/d|constructor";
    for (const labelSelector of selectors.split("|")) {
      assert.deepEqual(
        names(all.filter(({ metadata }) => labelTest(labelSelector)(metadata.labels))),
        names(await t.api.list(CONFIG_MAP, { namespace: t.namespace, labelSelector })),
        labelSelector,
      );
    }
    assert.throws(() => labelTest("a b"), /not a label selector/);
  });

  it("logs a handler's fault, and carries on", async () => {
    const cache = cacheOf(t.api);
    cache.onChange(() => assert.fail("broken"));
    const changes = changesOf(cache);
    await cache.start(t.signal);
    await t.make("a");
    assert.deepEqual(changes, ["add a"]);
    assert.equal(t.entries[0].err.message, "broken");
  });

  it("says why it is out of touch, and catches up after a reset", async () => {
    const [doomed] = [await othersMake("doomed"), await othersMake("kept")];
    const link = await faultyLink(t);
    const cache = cacheOf(link.api);
    const changes = changesOf(cache);
    const failures = [];
    cache.onFailureChange((failure) => failures.push(failure));
    link.cut();
    const starting = cache.start(t.signal);
    await eventually(() => /^GET https:.*configmaps failed/.test(cache.failure));
    link.mend();
    await starting;

    link.cut();
    await eventually(() => cache.failure);
    await t.other.delete(CONFIG_MAP, doomed);
    await othersMake("new");
    link.mend();
    await eventually(() => !cache.failure);
    assert.deepEqual(changes, ["add doomed", "add kept", "remove doomed", "add new"]);
    assert.equal(failures.filter((failure) => !failure).length, 2);
  });

  it("notices a silent link", async () => {
    const link = await faultyLink(t);
    const cache = cacheOf(link.api, CONFIG_MAP, { watchSeconds: 1 });
    await cache.start(t.signal);
    link.stall();
    await othersMake("a");
    await eventually(() => cache.get(t.named("a")));
    assert.match(t.entries[0].error, /timed out/);
  });

  it("lists again, quietly, when the server has forgotten its version", async () => {
    // The server's history of a custom kind starts when the kind does, so version 1 is too old.
    let lists = 0;
    const api = {
      observe: () => () => {},
      until: (signal) => ({
        watch: (...args) => t.api.until(signal).watch(...args),
        snapshot: async (...args) =>
          lists++ === 0 ? { items: [], resourceVersion: "1" } : t.api.snapshot(...args),
      }),
    };
    await othersMake("a", {}, WIDGET);
    const cache = cacheOf(api, WIDGET);
    await cache.start(t.signal);
    await eventually(() => cache.get(t.named("a")));
    assert.deepEqual([lists, t.entries], [2, []]);
  });

  it("stops waiting for the first sync when its signal aborts", async () => {
    const link = await faultyLink(t);
    link.cut();
    const cache = cacheOf(link.api);
    await cache.start(AbortSignal.timeout(20));
    assert.ok(cache.failure);
  });

  it("outlives a restart of the API server", async function () {
    this.timeout(180_000);
    const cache = cacheOf(t.api);
    await cache.start(t.signal);
    await t.server.restart();
    await othersMake("after");
    await eventually(() => cache.get(t.named("after")) && !cache.failure);
  });
});
