import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { describe, it } from "mocha";
import { scratch } from "../../../support/scratch.ts";
import { converge, modulesOn, onEachToolset, read, shellHost, snapshot } from "./support.ts";

const block = (text) => `# BEGIN ANSIBLE MANAGED BLOCK\n${text}# END ANSIBLE MANAGED BLOCK\n`;

/** Title, text before, arguments, and text after unless nothing changes. Texts are Latin-1, to stand for bytes. */
const CASES = {
  lineinfile: [
    ["replaces the last match", "a=1\na=2\n", { regexp: "^a=", line: "a=3" }, "a=1\na=3\n"],
    [
      "replaces the first match",
      "a=1\na=2\n",
      { regexp: "^a=", line: "a=3", firstmatch: true },
      "a=3\na=2\n",
    ],
    ["searches for plain text", "a.b\naxb\n", { search_string: "a.b", line: "a.b!" }, "a.b!\naxb\n"],
    ["appends after an unended line", "a", { line: "b" }, "a\nb\n"],
    ["finds the line wherever it is", "b\na\n", { line: "b", insertafter: "^a" }],
    ["inserts after the last anchor", "[s]\n[s]", { line: "x", insertafter: "^\\[s\\]$" }, "[s]\n[s]\nx\n"],
    ["inserts before an anchor", "a\nb\n", { line: "x", insertbefore: "^b" }, "a\nx\nb\n"],
    ["inserts at the start", "a\n", { line: "x", insertbefore: "BOF" }, "x\na\n"],
    ["appends if the anchor is missing", "a\n", { line: "x", insertbefore: "^z" }, "a\nx\n"],
    [
      "expands groups",
      "user=a\n",
      { regexp: "^user=(\\w+)$", line: "owner=\\1 $1", backrefs: true },
      "owner=a $1\n",
    ],
    ["adds nothing with backrefs", "a\n", { regexp: "^(z)", line: "\\1", backrefs: true }],
    ["adds several lines once", "a\n", { line: "x\ny\n" }, "a\nx\ny\n"],
    ["puts several lines in a match's place once", "x=0\n", { regexp: "^x", line: "x=1\ny" }, "x=1\ny\n"],
    ["removes every match", "#a\nb\n#c", { regexp: "^#", state: "absent" }, "b\n"],
    ["removes an exact line", "a\nab\n", { line: "a", state: "absent" }, "ab\n"],
    ["keeps CRLF", "a=1\r\n", { regexp: "^b=\\d$", line: "b=2" }, "a=1\r\nb=2\r\n"],
    ["keeps mixed endings", "a=1\r\nb\n", { regexp: "^a=\\d$", line: "a=2" }, "a=2\r\nb\n"],
    ["keeps a byte-order mark", "\xef\xbb\xbfa=1\n", { regexp: "^a=", line: "a=2" }, "\xef\xbb\xbfa=2\n"],
    ["keeps bytes that are not UTF-8", "\xe9\0\xc3\xa9\x81\n", { line: "x" }, "\xe9\0\xc3\xa9\x81\nx\n"],
  ],
  replace: [
    ["replaces on every line", "h=a\nh=b\n", { regexp: "^h=(\\w)$", replace: "H=\\1" }, "H=a\nH=b\n"],
    [
      "stays between bounds",
      "x[x]x]x",
      { after: "\\[", before: "\\]", regexp: "x", replace: "y" },
      "x[y]x]x",
    ],
    ["stops at the last before", "x]x]x", { before: "\\]", regexp: "x", replace: "y" }, "y]y]x"],
    ["starts at the first after", "x[x[x", { after: "\\[", regexp: "x" }, "x[["],
    ["does nothing without its bound", "x", { after: "z", regexp: "x" }],
    ["keeps CRLF", "a\r\n", { regexp: "^a$", replace: "b\\nc" }, "b\r\nc\r\n"],
    ["removes carriage returns if asked", "a\r\n", { regexp: "\\r$" }, "a\n"],
  ],
  blockinfile: [
    ["appends", "a", { block: "x" }, `a\n${block("x\n")}`],
    ["updates in place", `${block("x\n")}a\n`, { block: "y\n", insertafter: "^a" }, `${block("y\n")}a\n`],
    ["removes", `a\n${block("x\n")}b\n`, { state: "absent" }, "a\nb\n"],
    ["leaves a file without the block alone", "a", { state: "absent" }],
    [
      "keeps blank lines around it",
      "a\nb\n",
      { block: "x", insertbefore: "^b", prepend_newline: true, append_newline: true },
      `a\n\n${block("x\n")}\nb\n`,
    ],
    [
      "takes an anchor of several lines",
      "a\nb\na\nc\n",
      { block: "x", insertafter: "(?m)^a\\nb" },
      `a\nb\n${block("x\n")}a\nc\n`,
    ],
    ["uses other markers", "", { block: "x", marker: "; {mark}", marker_begin: "$&" }, "; $&\nx\n; END\n"],
    ["keeps CRLF", "a\r\n", { block: "x", marker: "{mark}" }, "a\r\nBEGIN\r\nx\r\nEND\r\n"],
  ],
};

for (const [name, cases] of Object.entries(CASES)) {
  describe(name, () => {
    const module = modulesOn(shellHost())[name];
    for (const [title, before, args, after] of cases) {
      it(title, async () => {
        const out = scratch({ f: Buffer.from(before, "latin1") });
        const all = { path: `${out}/f`, ...args };
        if (after === undefined) assert.equal((await module(all)).changed, false);
        else await converge(module, all, out);
        assert.equal(readFileSync(`${out}/f`, "latin1"), after ?? before);
      });
    }
  });
}

onEachToolset("editing", ({ lineinfile, blockinfile, replace }) => {
  it("creates a file and its folders only if asked", async () => {
    const out = scratch();
    const path = `${out}/d/f`;
    await assert.rejects(lineinfile({ path, line: "x" }), /d\/f does not exist/);
    await assert.rejects(replace({ path: out, regexp: "x" }), /is a directory/);
    assert.equal((await lineinfile({ path, line: "x", state: "absent" })).changed, false);
    const { msg, diffs } = await converge(lineinfile, { path, line: "x", create: true, mode: "0600" }, out);
    assert.deepEqual([msg, diffs], ["line added", [{ path, before: "", after: "x\n" }]]);
    assert.deepEqual(snapshot(out), { d: "755/", "d/f": "600 x\n" });
  });

  it("edits a link's target, with a backup, and corrects attributes alone", async () => {
    const text = "a line\n".repeat(5000);
    const out = scratch({ f: text });
    symlinkSync("f", `${out}/l`);
    const { backup } = await converge(lineinfile, { path: `${out}/l`, line: "x", backup: true }, out);
    await converge(lineinfile, { path: `${out}/l`, line: "x", mode: "0600" }, out);
    assert.deepEqual([read(backup), snapshot(out).f, snapshot(out).l], [text, `600 ${text}x\n`, "-> f"]);
  });

  it("refuses markers with which a block would grow on every run", async () => {
    await assert.rejects(blockinfile({ path: "f", block: "x", marker: "# same" }), /\{mark\}/);
    await assert.rejects(blockinfile({ path: "f", block: block("x\n") }), /its own marker/);
  });
});

describe("concurrent edits", () => {
  const editors = Array.from({ length: 4 }, () => modulesOn(shellHost()));

  it("all survive, through one shell or several", async () => {
    const out = scratch();
    const lines = Array.from({ length: 20 }, (_, index) => `line ${index + 10}`);
    await Promise.all(
      lines.map((line, index) => editors[index % 4].lineinfile({ path: `${out}/f`, line, create: true })),
    );
    assert.deepEqual(read(out, "f").trimEnd().split("\n").sort(), lines);
    assert.deepEqual(Object.keys(snapshot(out)), ["f"]);
  });

  it("report one change between them when they ask for the same", async () => {
    const out = scratch({ f: "" });
    const results = await Promise.all(
      editors.map(({ lineinfile }) => lineinfile({ path: `${out}/f`, line: "x" })),
    );
    assert.deepEqual([results.filter(({ changed }) => changed).length, read(out, "f")], [1, "x\n"]);
  });
});
