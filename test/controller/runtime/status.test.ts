import assert from "node:assert/strict";
import { isConflict } from "../../../controller/runtime/api.ts";
import { conditionOf, writeStatus } from "../../../controller/runtime/conditions.ts";
import { Events } from "../../../controller/runtime/events.ts";
import { addFinalizer, hasFinalizer, removeFinalizer } from "../../../controller/runtime/finalizers.ts";
import { EVENT } from "../../../controller/runtime/kinds.ts";
import { eventually, inNamespace, WIDGET } from "./support.ts";

describe("what a reconciler records", () => {
  const t = inNamespace();
  const unusable = () => t.api.until(AbortSignal.abort());

  it("replaces a status, keeping the time of conditions that hold as before", async () => {
    const lastTransitionTime = "2020-01-01T00:00:00Z";
    const conditions = ["Same", "Flips", "Dropped"].map((type) => ({
      type,
      status: "True",
      lastTransitionTime,
    }));
    const old = await t.api.replaceStatus(WIDGET, await t.make("a", {}, WIDGET), { stale: 1, conditions });
    const now = await writeStatus(t.api, WIDGET, old, { phase: "Up" }, [
      { type: "Same", status: true, reason: "New" },
      { type: "Flips", status: undefined, reason: "Unsure" },
    ]);
    const flipped = conditionOf(now, "Flips").lastTransitionTime;
    assert.notEqual(flipped, lastTransitionTime);
    const common = { message: "", observedGeneration: 1 };
    assert.deepEqual(now.status, {
      phase: "Up",
      observedGeneration: 1,
      conditions: [
        { type: "Same", status: "True", reason: "New", lastTransitionTime, ...common },
        { type: "Flips", status: "Unknown", reason: "Unsure", lastTransitionTime: flipped, ...common },
      ],
    });
  });

  it("does not write the same status twice", async () => {
    let object = await t.make("a", {}, WIDGET);
    for (const message of ["", "half \ud83d", "😀".repeat(5000)]) {
      const status = [
        { none: undefined, inner: { none: undefined } },
        [{ type: "A", status: false, reason: "B", message }],
      ];
      object = await writeStatus(t.api, WIDGET, object, ...status);
      assert.equal(await writeStatus(unusable(), WIDGET, object, ...status), object);
    }
    assert.match(conditionOf(object, "A").message, /^😀{511}\.\.\.$/u);
  });

  it("adds and removes its finalizer, and loses nobody else's", async () => {
    const [ours, theirs] = ["keelson.dev/ours", "keelson.dev/theirs"];
    const bare = await t.make("a", {}, WIDGET);
    assert.equal(await removeFinalizer(unusable(), WIDGET, bare, ours), bare);
    const held = await addFinalizer(t.other, WIDGET, bare, theirs);
    await assert.rejects(addFinalizer(t.api, WIDGET, bare, ours), isConflict);
    const both = await addFinalizer(t.api, WIDGET, held, ours);
    assert.ok(hasFinalizer(both, ours));
    assert.equal(await addFinalizer(unusable(), WIDGET, both, ours), both);
    const left = await removeFinalizer(t.api, WIDGET, both, ours);
    assert.deepEqual(left.metadata.finalizers, [theirs]);
    await t.api.delete(WIDGET, await removeFinalizer(t.other, WIDGET, left, theirs));
    assert.equal(await removeFinalizer(t.api, WIDGET, both, ours), both);
  });

  it("writes Events that kubectl describe shows, even for the longest name", async () => {
    const object = await t.make("a".repeat(253), {}, WIDGET);
    new Events(t.api, t.log).record(WIDGET, object, "Warning", "Broke", "It is 100%s broken");
    await eventually(async () => (await t.api.list(EVENT, { namespace: t.namespace })).length > 0);
    const { stdout } = await t.server.kubectl(["describe", "widgets", "--namespace", t.namespace]);
    assert.match(stdout, /Warning +Broke +\S+ +keelson +It is 100%s broken/);
  });

  it("only logs an Event that it cannot write", async () => {
    new Events(unusable(), t.log).record(
      WIDGET,
      await t.make("a", {}, WIDGET),
      "Normal",
      "Fine",
      "All is well",
    );
    await eventually(() => t.entries.length === 2);
    assert.deepEqual(
      t.entries.map(({ msg }) => msg),
      ["All is well", "Could not record an Event"],
    );
  });
});
