import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "mocha";
import { loadInventory } from "../../../engine/inventory/load.ts";
import { programRunner, thisMachine } from "../../../engine/local-machine.ts";
import { scratch } from "../../support/scratch.ts";
import { explanation } from "../expression/support.ts";

function load(text, { name = "my inventory", mode = 0o755, warn, files = {}, machine = thisMachine } = {}) {
  const folder = scratch({ [name]: text, ...files });
  chmodSync(join(folder, name), mode);
  return loadInventory([folder], { machine, warn });
}

const printing = (value) => `#!/bin/sh\n[ "$1" = --list ] && cat <<'END'\n${JSON.stringify(value)}\nEND\n`;

describe("an inventory script", () => {
  it("is stopped if it does not end", () => {
    const machine = { ...thisMachine, run: programRunner(0.1) };
    assert.throws(() => load("#!/bin/sh\nexec sleep 60\n", { machine }), /--list' did not finish in 0.1 s/);
  });

  it("gives groups, children and variables, which are data", () => {
    const inventory = load(
      printing({
        all: { children: ["ungrouped", "site"] },
        site: { children: ["web"], vars: { zone: "a" } },
        web: ["w1", "w2"],
        empty: {},
        _meta: { hostvars: { w1: { tag: "{{ nope }}", note: { __ansible_unsafe: "{{" } }, stray: {} } },
      }),
      { files: { "group_vars/web.yml": "port: 80" } },
    );
    assert.deepEqual(inventory.hostsOf("all"), ["w1", "w2"]);
    assert.deepEqual(inventory.groupNamesOf("w2"), ["site", "web"]);
    assert.ok(inventory.hasGroup("empty"));
    const variables = inventory.variablesOf("w1");
    assert.deepEqual(
      ["zone", "tag", "note", "port"].map((name) => variables.get(name)),
      ["a", "{{ nope }}", "{{", 80],
    );
  });

  it("is asked about each host if it gives no hostvars, and its complaints are shown", () => {
    const warnings = [];
    const inventory = load(
      `#!/bin/sh\ncase $1$2 in --list) echo '{"g": ["a", "b"]}'; echo stale >&2;; --hosta) echo '{"n": 1}';; esac`,
      { warn: (message) => warnings.push(message) },
    );
    assert.deepEqual(
      ["a", "b"].map((host) => inventory.variablesOf(host).get("n")),
      [1, undefined],
    );
    assert.match(warnings.join(), /^The inventory script .* said: stale$/);
  });

  it("is not what a YAML or INI file becomes by being executable", () => {
    for (const text of [
      "all:\n  hosts: {a: }",
      "#!! keep sorted\n[web]\na",
      '{"all": {"hosts": {"a": null}}}',
    ])
      assert.deepEqual(load(text).hostsOf("all"), ["a"]);
  });

  it("fails with its cause", () => {
    for (const [text, expected, options] of [
      ["#!/bin/sh\necho no token >&2; exit 2", /my inventory --list' exited with status 2: no token/],
      ["#!/bin/sh\necho Loading", /did not print JSON.*standard error/],
      ["#!/no/python\n", /its interpreter .* does not exist/],
      [printing([]), /printed a list, not a map/],
      [printing({ web: { host: ["a"] } }), /the group 'web' from .* has no key 'host'.*Did you mean 'hosts'/],
      [printing({ web: { hosts: { a: {} } } }), /'hosts' of the group 'web' .* must be a list/],
      [printing({ _meta: { hostvars: { a: 1 } } }), /'hostvars.a' of '_meta' .* must be a map/],
      [printing({ web: ["a"] }), /--host a' exited with status 1/],
      [printing({}), /is not executable.*chmod/, { mode: 0o644 }],
    ])
      assert.match(
        explanation(() => load(text, options)),
        expected,
      );
  });
});
