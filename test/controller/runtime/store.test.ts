import assert from "node:assert/strict";
import { Store } from "../../../controller/runtime/store.ts";
import { fc } from "../../support/properties.ts";

const object = (uid, version) => ({ metadata: { name: "a", uid, resourceVersion: String(version) } });

describe("Store", () => {
  it("never goes back, in whatever order answers, events and lists arrive", () => {
    const step = fc.record({
      action: fc.constantFrom("write", "write", "delete", "answer", "answer", "event", "list"),
      isOurs: fc.boolean(),
      pick: fc.nat(),
    });
    const property = fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
      const store = new Store();
      /** By version, the object's state, and whether that was its end. */
      const history = [{ isGone: true }];
      const answers = [];
      let list;
      let floor = 0;
      const state = () => (history.at(-1).isGone ? undefined : history.at(-1).item);

      function deliverEvent() {
        const version = Number(store.position) + 1;
        if (!history[version]) return false;
        const { item, isGone } = history[version];
        store.watched(object(item.metadata.uid, version), isGone ? undefined : item);
        floor = Math.max(floor, version);
        return true;
      }

      for (const { action, isOurs, pick } of steps) {
        const [now, version] = [state(), history.length];
        if (action === "write" || (action === "delete" && now)) {
          const isGone = action === "delete";
          history.push({
            isGone,
            item: isGone ? now : object(now?.metadata.uid ?? `uid${version}`, version),
          });
          if (isOurs) answers.push(version);
        } else if (action === "answer" && answers.length > 0) {
          const [answered] = answers.splice(pick % answers.length, 1);
          const { item, isGone } = history[answered];
          if (isGone) store.answeredGone(item);
          else store.answered(item, item);
          floor = Math.max(floor, answered);
        } else if (action === "event" && !list) deliverEvent();
        else if (action === "list" && !list) list = { finish: store.beginList(), now, version: version - 1 };
        else if (action === "list") {
          list.finish(list.now ? [list.now] : [], String(list.version));
          floor = Math.max(floor, list.version);
          list = undefined;
        }
        const held = store.items.get("a");
        assert.ok(history.slice(floor).some(({ item, isGone }) => held === (isGone ? undefined : item)));
      }
      list?.finish(list.now ? [list.now] : [], String(list.version));
      while (deliverEvent());
      assert.deepEqual(store.items.get("a"), state());
    });
    fc.assert(property, { numRuns: 3000 });
  });

  it("believes a list from an etcd that was restored to an earlier version", () => {
    const store = new Store();
    store.answered(object("x", 90), object("x", 90));
    store.answeredGone(object("x", 90));
    store.beginList()([object("x", 5)], "7");
    assert.deepEqual(store.items.get("a"), object("x", 5));
  });
});
