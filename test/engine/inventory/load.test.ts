import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "mocha";
import { KeelsonError } from "../../../engine/errors.ts";
import { expandRanges } from "../../../engine/inventory/host-range.ts";
import { addIniInventory } from "../../../engine/inventory/ini.ts";
import { Inventory } from "../../../engine/inventory/inventory.ts";
import { loadInventory } from "../../../engine/inventory/load.ts";
import { fc } from "../../support/properties.ts";
import { scratch } from "../../support/scratch.ts";

const load = (text, name = "hosts") => loadInventory([join(scratch({ [name]: text }), name)]);

describe("inventories", () => {
  it("reads INI values as Ansible does", () => {
    const variables = load(
      `a n=5 f=1.5 t=True ip=[::1] y=yes z=007 l="[1, 'x']" s="a # b" e= # note\n[all:vars]\nv = two words\nq='5'\noff=False # note\nraw=a # b`,
    ).variablesOf("a");
    const expected = {
      n: 5,
      f: 1.5,
      t: true,
      ip: "[::1]",
      y: "yes",
      z: "007",
      l: [1, "x"],
      s: "a # b",
      e: "",
      v: "two words",
      q: "5",
      off: false,
      raw: "a # b",
    };
    for (const [name, value] of Object.entries(expected)) assert.deepEqual(variables.get(name), value, name);
  });

  it("reads INI with any line ending", () => {
    for (const ending of ["\n", "\r\n", "\r"]) {
      const inventory = load(["# note", "[web]", "a n=5", "b", ""].join(ending));
      assert.deepEqual([inventory.hostsOf("web"), inventory.variablesOf("a").get("n")], [["a", "b"], 5]);
    }
  });

  it("separates ports from names and addresses", () => {
    const inventory = load("a:2222\n[2001:db8::1]:2200\n2001:db8::2\nw[1:2]:22");
    const ports = inventory
      .hostsOf("all")
      .map((host) => [host, inventory.variablesOf(host).get("ansible_port")]);
    assert.deepEqual(ports, [
      ["a", 2222],
      ["2001:db8::1", 2200],
      ["2001:db8::2", undefined],
      ["w1", 22],
      ["w2", 22],
    ]);
  });

  it("expands ranges, and refuses huge or backward ones", () => {
    assert.deepEqual(expandRanges("r[a:b]-[08:12:2]"), [
      "ra-08",
      "ra-10",
      "ra-12",
      "rb-08",
      "rb-10",
      "rb-12",
    ]);
    assert.throws(() => expandRanges("h[1:999999999]"), /more than 100000 hosts/);
    assert.throws(() => expandRanges("h[1:999][1:999]"), /more than 100000 hosts/);
    assert.throws(() => expandRanges("h[9:1]"), /not a range/);
  });

  it("lets deeper groups win, then priority, then name", () => {
    const groups = "[a]\nh\n[b]\nh\n[c]\nh\n[deep]\nh\n[c:children]\ndeep\n";
    const vars =
      "[a:vars]\nansible_group_priority=2\nx=a\nz=a\n[b:vars]\nx=b\ny=b\n[c:vars]\ny=c\n[deep:vars]\nz=deep";
    const variables = load(groups + vars).variablesOf("h");
    assert.deepEqual(
      ["x", "y", "z"].map((name) => variables.get(name)),
      ["a", "c", "deep"],
    );
  });

  it("merges a folder's files of both kinds, with its vars folders", () => {
    const inventory = loadInventory([
      scratch({
        "1": "web:\n  hosts:\n    a:",
        "2.ini": "[web]\nb",
        "README.md": "No [inventory",
        "group_vars/web.yml": "x: 1",
      }),
      "c,d",
    ]);
    assert.deepEqual(inventory.hostsOf("web"), ["a", "b"]);
    assert.deepEqual(inventory.hostsOf("ungrouped"), ["c", "d"]);
    assert.equal(inventory.variablesOf("b").get("x"), 1);
  });

  it("names the line of each mistake", () => {
    const mistakes = [
      ["[web]\na\n[wbe:vars]\nx=1", 3, /no group 'wbe'/],
      ["[web]\na ansible_host 10.0.0.1", 2, /Expected key=value/],
      ["[web]\na x='open", 2, /quote is not closed/],
      ["[web]\n[db\n", 2, /not a host name/],
      ["[a:children]\nb\n[b:children]\na", 4, /cannot be inside/],
      ["web:\n  host:\n    a:", 2, /no key 'host'/],
      ["web:\n  hosts:\n    a: 10.0.0.1", 3, /must be a map/],
    ];
    for (const [text, line, message] of mistakes) {
      assert.throws(
        () => load(text),
        (error) => error.position.line === line && message.test(error.message),
        text,
      );
    }
  });

  it("gives any INI text a result or an error with a line", () => {
    const pieces = [
      "[",
      "]",
      ":",
      "vars",
      "children",
      "a",
      "b",
      "1",
      "=",
      " ",
      "\n",
      "'",
      '"',
      "#",
      "{{",
      "}}",
      "\\",
      ",",
    ];
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 30 }), (text) => {
        try {
          addIniInventory(new Inventory(), text, "hosts", []);
        } catch (error) {
          assert.ok(error instanceof KeelsonError && error.position.file === "hosts", error.stack);
        }
      }),
      { numRuns: 3000 },
    );
  });
});
