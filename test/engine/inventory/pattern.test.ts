import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { Inventory } from "../../../engine/inventory/inventory.ts";
import { selectHosts } from "../../../engine/inventory/pattern.ts";
import { fc } from "../../support/properties.ts";

const GROUPS = { web: ["w1", "w2", "w3"], db: ["d1.lan", "fd00::1"], live: ["w1", "d1.lan"] };
const inventory = new Inventory();
for (const [group, hosts] of Object.entries(GROUPS))
  for (const host of hosts) inventory.addHost(host, [group]);
const select = (pattern) => selectHosts(inventory, pattern).hosts;

describe("host patterns", () => {
  it("has Ansible's forms", () => {
    const expected = {
      "web:&live": ["w1"],
      "!web": ["d1.lan", "fd00::1"],
      "w*,!w2": ["w1", "w3"],
      "*.lan": ["d1.lan"],
      "web[0]": ["w1"],
      "web[-1]": ["w3"],
      "web[0:1]": ["w1", "w2"],
      "web[1:]": ["w2", "w3"],
      "~w[23]": ["w2", "w3"],
      "fd00::1": ["fd00::1"],
      "db,!fd00::1": ["d1.lan"],
      localhost: ["localhost"],
    };
    for (const [pattern, hosts] of Object.entries(expected))
      assert.deepEqual(select(pattern), hosts, pattern);
  });

  it("reports a term that names nothing", () => {
    assert.deepEqual(selectHosts(inventory, "web:!liev").misses, [
      { message: "No host or group matches 'liev'", hint: "Did you mean 'live'?", excludes: true },
    ]);
  });

  it("is set algebra, in any order of terms", () => {
    const term = fc.tuple(fc.constantFrom("", "&", "!"), fc.constantFrom(...Object.keys(GROUPS)));
    fc.assert(
      fc.property(fc.array(term, { minLength: 1 }), fc.constantFrom(":", ","), (terms, separator) => {
        const sets = (operator) =>
          terms.filter(([sign]) => sign === operator).map(([, group]) => GROUPS[group]);
        const expected = inventory.hostsOf("all").filter((host) => {
          const has = (set) => set.includes(host);
          return (
            (sets("").length === 0 || sets("").some(has)) && sets("&").every(has) && !sets("!").some(has)
          );
        });
        assert.deepEqual(
          new Set(select(terms.map((parts) => parts.join("")).join(separator))),
          new Set(expected),
        );
      }),
    );
  });
});
