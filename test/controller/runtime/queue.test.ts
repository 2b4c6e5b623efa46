import assert from "node:assert/strict";
import { once, EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError } from "../../../controller/runtime/api.ts";
import { Cache } from "../../../controller/runtime/cache.ts";
import { serveEndpoints } from "../../../controller/runtime/endpoints.ts";
import { CONFIG_MAP } from "../../../controller/runtime/kinds.ts";
import { Metrics } from "../../../controller/runtime/metrics.ts";
import { ownedBy } from "../../../controller/runtime/objects.ts";
import { Reconciler, wakeOnChange, wakeOwner } from "../../../controller/runtime/queue.ts";
import { eventually, inNamespace, WIDGET } from "./support.ts";

describe("Reconciler", () => {
  const t = inNamespace();

  function reconcilerOf(act = () => {}, concurrency = 2) {
    const calls = [];
    const metrics = new Metrics();
    const reconcile = async ({ name }) => act(calls.push(name));
    const reconciler = new Reconciler({ name: "test", concurrency, log: t.log, metrics, reconcile });
    const wake = (names) => names.split("").forEach((name) => reconciler.wake(t.named(name)));
    return { reconciler, calls, metrics, wake };
  }

  it("keeps early wakes, merges repeats, and bounds concurrency", async () => {
    const gate = new EventEmitter();
    const { reconciler, calls, wake } = reconcilerOf((call) => (call <= 2 ? once(gate, "open") : undefined));
    wake("aabca");
    await sleep(10);
    assert.deepEqual(calls, []);
    void reconciler.start(t.signal);
    await sleep(10);
    assert.deepEqual(calls, ["a", "b"]);
    gate.emit("open");
    await sleep(10);
    assert.deepEqual(calls, ["a", "b", "c"]);
  });

  it("runs a key once more, afterwards, if it is woken while it runs", async () => {
    const gate = new EventEmitter();
    const { reconciler, calls, wake } = reconcilerOf((call) => (call === 1 ? once(gate, "open") : undefined));
    void reconciler.start(t.signal);
    wake("a");
    await sleep(10);
    wake("aa");
    await sleep(10);
    assert.deepEqual(calls, ["a"]);
    gate.emit("open");
    await sleep(10);
    assert.deepEqual(calls, ["a", "a"]);
  });

  it("rechecks when asked, and does not take a far time for now", async () => {
    const { reconciler, calls, wake } = reconcilerOf((call) => ({ recheckMs: call === 1 ? 5 : 2 ** 40 }));
    void reconciler.start(t.signal);
    wake("a");
    await eventually(() => calls.length >= 2);
    await sleep(30);
    assert.equal(calls.length, 2);
  });

  it("retries, and reports failures but not passing conflicts", async () => {
    const errors = [new ApiError("PATCH", 409, {}), new Error("broken")];
    const { reconciler, calls, metrics, wake } = reconcilerOf((call) => {
      if (errors[call - 1]) throw errors[call - 1];
    });
    void reconciler.start(t.signal);
    wake("a");
    await eventually(() => calls.length === 3);
    assert.deepEqual(
      t.entries.map(({ level, object, err }) => [level, object, err.message]),
      [["error", `${t.namespace}/a`, "broken"]],
    );
    const text = await metrics.registry.metrics();
    assert.match(text, /^keelson_reconciles_total{reconciler="test"} 3$/m);
    assert.match(text, /^keelson_reconcile_errors_total{reconciler="test"} 1$/m);
    assert.match(text, /^keelson_reconcile_duration_seconds_count{reconciler="test"} 3$/m);
  });

  it("on an abort, finishes what runs and starts nothing else", async () => {
    const [gate, ending] = [new EventEmitter(), new AbortController()];
    const { reconciler, calls, wake } = reconcilerOf(() => once(gate, "open"), 1);
    const running = reconciler.start(ending.signal);
    wake("ab");
    await sleep(10);
    ending.abort();
    wake("ac");
    assert.equal(await Promise.race([running, sleep(10, "waits")]), "waits");
    gate.emit("open");
    await running;
    assert.deepEqual(calls, ["a"]);
  });

  it("is woken for objects, and for their owners", async () => {
    const cache = new Cache(t.api, CONFIG_MAP, { namespace: t.namespace, log: t.log });
    const [own, owners] = [reconcilerOf(), reconcilerOf()];
    const owner = (name, kind = WIDGET) => ({
      ownerReferences: ownedBy(kind, { metadata: { name, uid: name } }),
    });
    await t.make("a", owner("first"));
    await t.make("b", owner("foreign", { ...WIDGET, apiVersion: "other.keelson.dev/v1" }));
    await cache.start(t.signal);
    wakeOnChange(own.reconciler, cache);
    wakeOwner(owners.reconciler, cache, WIDGET);
    for (const { reconciler } of [own, owners]) void reconciler.start(t.signal);
    await t.other.patch(CONFIG_MAP, t.named("a"), { metadata: owner("second") });
    await eventually(() => owners.calls.length === 3);
    assert.deepEqual(owners.calls, ["first", "second", "first"]);
    assert.deepEqual(own.calls, ["a", "b", "a"]);
  });

  it("shows in the endpoints, beside health and readiness", async () => {
    const { metrics, wake } = reconcilerOf();
    wake("ab");
    let ready = false;
    const options = { address: "127.0.0.1", port: 0, metrics, isReady: () => ready };
    const { port, close } = await serveEndpoints(options);
    const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
    const statuses = () =>
      Promise.all(["/healthz", "/readyz?verbose", "/"].map(async (path) => (await get(path)).status));
    try {
      assert.deepEqual(await statuses(), [200, 503, 404]);
      ready = true;
      assert.deepEqual(await statuses(), [200, 200, 404]);
      const text = await (await get("/metrics")).text();
      assert.match(text, /^keelson_queue_depth{reconciler="test"} 2$/m);
      assert.match(text, /^process_resident_memory_bytes \d+$/m);
      await assert.rejects(serveEndpoints({ ...options, port }), /Cannot serve .*EADDRINUSE/);
    } finally {
      await close();
    }
  });
});
