import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { Admission, ticketFor } from "../../../controller/playbook/admission.ts";
import { fc } from "../../support/properties.ts";

const hosts = Object.fromEntries(["a", "b", "c", "d"].map((name) => [name, {}]));
const ticket = (namespace, name, limit) =>
  ticketFor(
    { metadata: { namespace, name }, spec: { inventoryRef: { name: "rack" }, executor: "Confined", limit } },
    { spec: { hosts } },
  );
const hostsOf = (one) => [...new Set(one.hosts.values())].join("");

describe("the admission of Playbooks", () => {
  it("never lets two share a host, keeps to its limit and to each host's order, and wakes every one in the end", () => {
    const wish = fc.record({
      namespace: fc.constantFrom("x", "y"),
      limit: fc.subarray(Object.keys(hosts), { minLength: 1 }),
    });
    const property = fc.property(
      fc.array(wish, { maxLength: 20 }),
      fc.infiniteStream(fc.nat(9)),
      (wishes, choices) => {
        const tickets = wishes.map(({ namespace, limit }, index) =>
          ticket(namespace, `p${index}`, limit.join()),
        );
        const [woken, running, ended] = [[...tickets], [], []];
        const admission = new Admission({ Confined: 3, Job: 0 }, (name) =>
          woken.push(tickets.find(({ playbook }) => playbook === name)),
        );
        while (woken.length + running.length > 0) {
          const choice = choices.next().value;
          if (woken.length === 0 || (running.length > 0 && choice < 3)) {
            ended.push(...running.splice(choice % running.length, 1));
            admission.release(ended.at(-1).playbook);
            continue;
          }
          const next = woken.shift();
          if (running.includes(next) || ended.includes(next) || admission.ask(next)) continue;
          const rivals = tickets
            .slice(0, tickets.indexOf(next))
            .filter((other) => [...other.hosts.keys()].some((key) => next.hosts.has(key)));
          assert.ok(rivals.every((other) => ended.includes(other)) && running.push(next) <= 3);
        }
        assert.equal(ended.length, tickets.length);
      },
    );
    fc.assert(property, { numRuns: 1000 });
  });

  it("gives a free place to the namespace that has the fewest", () => {
    const woken = [];
    const admission = new Admission({ Confined: 2, Job: 0 }, ({ name }) => woken.push(name));
    const tickets = [
      ticket("x", "x1", "a"),
      ticket("x", "x2", "b"),
      ticket("x", "x3", "c"),
      ticket("y", "y1", "a"),
    ];
    for (const one of tickets) admission.ask(one);
    admission.release(tickets[0].playbook);
    assert.deepEqual(woken, ["y1"]);
  });

  it("matches only plain limits, and counts any other as every host", () => {
    const limits = ["a, b", "all:!a", "c*", "~(a+)+$", "*a*a*a", "all[0]", " "];
    assert.deepEqual(
      limits.map((limit) => hostsOf(ticket("x", "p", limit))),
      ["ab", "bcd", "c", "abcd", "abcd", "abcd", "abcd"],
    );
  });
});
