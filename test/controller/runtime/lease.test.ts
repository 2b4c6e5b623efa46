import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { LEASE } from "../../../controller/runtime/kinds.ts";
import { lead, LeaseLost } from "../../../controller/runtime/lease.ts";
import { eventually, faultyLink, inNamespace } from "./support.ts";

describe("lead", () => {
  const t = inNamespace();
  const spec = async () => (await t.other.get(LEASE, t.named("lease"))).spec;

  /** Its work lasts until `finish`, or until it no longer leads. */
  function candidate(identity, leaseSeconds, api = t.api) {
    const [stopping, gate] = [new AbortController(), new EventEmitter()];
    const self = { stop: () => stopping.abort(), finish: () => gate.emit("open") };
    t.signal.addEventListener("abort", () => [self.stop(), self.finish()]);
    const options = { ...t.named("lease"), identity, leaseSeconds, log: t.log, signal: stopping.signal };
    self.ended = lead(api, options, async (leading) => {
      self.leading = leading;
      self.onLead?.();
      await Promise.race([once(gate, "open"), once(leading, "abort")]);
    });
    return self;
  }

  it("renews while its work winds down, and then hands over", async () => {
    const first = candidate("first", 12);
    await eventually(() => first.leading);
    const second = candidate("second", 1.5);
    first.stop();
    const { renewTime } = await spec();
    await eventually(async () => (await spec()).renewTime !== renewTime);
    assert.deepEqual([first.leading.aborted, second.leading], [false, undefined]);

    // Were it not released, it would now outlast the test.
    await t.other.patch(LEASE, t.named("lease"), { spec: { leaseDurationSeconds: 3600 } });
    first.finish();
    assert.equal(await first.ended, "released");
    await eventually(() => second.leading);
    assert.ok((await spec()).leaseTransitions >= 1);
  });

  it("stops leading before a standby starts, when its link fails", async () => {
    const link = await faultyLink(t);
    const first = candidate("first", 3, link.api);
    const second = await new Promise((resolve) => (first.onLead = () => resolve(candidate("second", 3))));
    link.cut();
    const reason = await new Promise((resolve) => (second.onLead = () => resolve(first.leading.reason)));
    assert.ok(reason instanceof LeaseLost);
    assert.equal(await first.ended, "lost");
  });

  it("stops when another holds the Lease, and leaves it be", async () => {
    const first = candidate("first", 8);
    await eventually(() => first.leading);
    await t.other.patch(LEASE, t.named("lease"), { spec: { holderIdentity: "other" } });
    assert.equal(await first.ended, "lost");
    assert.match(first.leading.reason.message, /held by other/);
    assert.equal((await spec()).holderIdentity, "other");
  });

  it("goes by its own clock, not by the holder's", async () => {
    const held = (renewTime, leaseDurationSeconds) => ({
      holderIdentity: "other",
      renewTime,
      leaseDurationSeconds,
    });
    await t.other.create(LEASE, {
      metadata: t.named("lease"),
      spec: held("2000-01-01T00:00:00.000000Z", 3600),
    });
    const waiting = candidate("waiting", 1.5);
    setTimeout(waiting.stop, 500);
    assert.deepEqual([await waiting.ended, waiting.leading], ["released", undefined]);

    await t.other.patch(LEASE, t.named("lease"), { spec: held("2999-01-01T00:00:00.000000Z", 1) });
    const next = candidate("next", 6);
    await eventually(() => next.leading);
  });

  it("releases the Lease when its work throws", async () => {
    const options = { ...t.named("lease"), identity: "first", log: t.log, signal: t.signal };
    await assert.rejects(
      lead(t.api, options, () => Promise.reject(new Error("broken"))),
      /broken/,
    );
    assert.equal((await spec()).holderIdentity, undefined);
  });
});
