import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { BoundedLog } from "../../../controller/run/log.ts";
import { scratch } from "../../support/scratch.ts";
import { freePort, startSshd } from "../../support/sshd.ts";
import { addressOf, confined, fileOf, here, play, requestFor } from "./support.ts";

describe("a run's report", () => {
  let sshd;
  before(async () => (sshd = await startSshd()));
  after(() => sshd.stop());

  for (const [name, run] of Object.entries({ confined, here })) {
    it(`tells of a success (${name})`, async () => {
      const source = join(scratch({ conf: "kind: Config\n" }), "conf");
      const tasks = [
        { name: "First", command: "true" },
        { fail: null, ignore_errors: true },
        { debug: { msg: "{{ a }} {{ b }} {{ c }} {{ raw }} {{ keelson_pod_uid }} {{ grouped }}" } },
        { set_fact: { kube_host: { node: { name: "n1", address: "192.0.2.1" } } } },
        { fetch: { src: source, dest: "{{ kubeconfig_path }}", flat: true } },
      ];
      const reports = [];
      const report = await run(
        requestFor(sshd, tasks, {
          files: [fileOf("group_vars/all.yml", "grouped: g")],
          data: [{ values: { a: 1, b: 1, c: 1, raw: "{{ a }}" } }, { values: { b: 2, c: 2 } }],
          vars: { c: "{{ b }}3" },
          wantsKubeconfig: true,
        }),
        { podUid: "uid", onReport: (report) => reports.push(report) },
      );
      assert.deepEqual(report.result, {
        reason: "Completed",
        nodes: { node1: { name: "n1", address: "192.0.2.1" } },
      });
      const counts = { ok: 5, changed: 2, failed: 0, unreachable: 0, skipped: 0, rescued: 0, ignored: 1 };
      assert.deepEqual(report.statistics, { hosts: 1, ...counts });
      assert.deepEqual(report.reached, { node1: true });
      assert.equal(report.kubeconfig, "kind: Config\n");
      assert.match(report.log, /TASK \[First\]\nchanged: \[node1\]\n[^]* 1 2 23 \{\{ a \}\} uid g\n/);
      assert.ok(reports.length > 0 && reports.every(({ result }) => !result));
    });
  }

  it("names the first failure that counts, with its item's stderr, in 2,000 characters", async () => {
    const role = `
      - block: [{fail: {msg: rescued}}]
        rescue: [{debug: }]
      - name: Break
        shell: seq 5000 >&2; exit {{ item }}
        loop: [0, 3]`;
    const files = [fileOf("roles/r/tasks/main.yml", role)];
    let output = "";
    const { result, log } = await here(requestFor(sshd, [{ import_role: { name: "r" } }], { files }), {
      onOutput: (text) => (output += text),
    });
    const { message, ...rest } = result;
    const position = "roles/r/tasks/main.yml:4:9";
    assert.deepEqual(rest, { reason: "TaskFailed", host: "node1", task: "r : Break", position });
    assert.match(message, /^non-zero return code\n\.\.\.[^]*\n5000$/);
    assert.equal(output, log);
    const long = await here(requestFor(sshd, [{ fail: { msg: "x".repeat(9000) } }]));
    assert.equal(long.result.message.length, 2000);
  });

  it("calls a load error Invalid and untouched, and names no temporary folder", async () => {
    const { result, log } = await here(
      requestFor(sshd, [{ comand: "true" }, { import_role: { name: "zz" } }]),
    );
    assert.deepEqual([result.reason, result.untouched, result.position], ["Invalid", true, "site.yml:4:7"]);
    assert.match(result.message, /comand[^]*Did you mean 'command'/);
    assert.match(log, /Looked in roles, keelson\/roles, \./);
    assert.doesNotMatch(log, /keelson-run/);
  });

  it("refuses paths that leave the project or clash", async () => {
    const refusals = [
      [{ files: [fileOf("a/../../x", "")] }, /'a\/..\/..\/x' must be a relative path inside/],
      [{ files: [fileOf(join(scratch(), "x"), "")] }, /must be a relative path inside/],
      [{ files: [fileOf("site.yml/x", "")] }, /both a file and a folder/],
      [{ playbook: "../site.yml" }, /The playbook '..\/site.yml' must be/],
    ];
    for (const [fields, message] of refusals) {
      const { result } = await confined(requestFor(sshd, [], fields));
      assert.deepEqual([result.reason, result.untouched], ["Invalid", true]);
      assert.match(result.message, message);
    }
  });

  it("is untouched after the built-in preflight alone, and knows whom that reached", async () => {
    const hosts = { node1: addressOf(sshd), node2: addressOf({ port: await freePort() }) };
    const fields = { inventory: { control_plane: { hosts } }, vars: { kube_version: "1.36.4" } };
    const { result, reached } = await confined(requestFor(sshd, null, { ...fields, playbook: "add_node" }));
    assert.deepEqual([result.reason, result.untouched], ["TaskFailed", true]);
    assert.match(result.position, /^keelson\/roles\/preflight\//);
    assert.deepEqual(reached, { node1: true, node2: false });
  });

  it("finds a built-in playbook's hooks in the project", async () => {
    const { result } = await confined(
      requestFor(sshd, null, {
        playbook: "add_node",
        files: [fileOf("roles/mine/tasks/main.yml", "- debug:")],
        inventory: { control_plane: { hosts: { node1: addressOf(sshd) } } },
        vars: { kube_version: "1.36.4", node_hooks: { after_add_node: ["mine", "absent"] } },
      }),
    );
    assert.match(result.message, /There is no role 'absent'\. Looked in roles, \./);
    assert.doesNotMatch(result.message, /mine/);
  });

  it("is not untouched after a project's own preflight, or a local command", async () => {
    const files = [fileOf("roles/preflight/tasks/main.yml", "- command: 'false'")];
    const own = await here(requestFor(sshd, [{ import_role: { name: "preflight" } }], { files }));
    const local = await here(requestFor(sshd, [{ command: "false", delegate_to: "localhost" }]));
    for (const { result } of [own, local])
      assert.deepEqual([result.reason, result.untouched], ["TaskFailed", undefined]);
  });

  it("prefers the project's file to a built-in of that name", async () => {
    const files = [fileOf("add_node", play([{ debug: { msg: "ours" } }]))];
    assert.match((await here(requestFor(sshd, null, { files, playbook: "add_node" }))).log, /ours/);
  });

  it("masks every secret, whatever shows it", async () => {
    const dest = join(scratch(), "out");
    const tasks = [
      { include_vars: "secret.yml" },
      { name: "Use {{ token }}", copy: { content: "{{ nested.list.[0] }} {{ pin }} {{ db }}", dest } },
      { copy: { src: "blob", dest } },
      { slurp: { src: dest } },
      { command: `cat ${sshd.key}` },
      { debug: { msg: { "{{ token }}": "as a key" } } },
      { shell: "printf %s {{ db }} >&2; false" },
    ];
    const request = requestFor(sshd, tasks, {
      files: [fileOf("secret.yml", "db: in-a-file\r\n", true), fileOf("blob", "line-one\nline-two\n", true)],
      data: [
        { values: { token: "top-secret\n", nested: { list: ["deep-down"] }, pin: 987654 }, secret: true },
      ],
      verbosity: 6,
      diff: true,
    });
    const reports = [];
    const last = await confined(request, { onReport: (report) => reports.push(report) });
    assert.equal(last.result.message, "non-zero return code\n********");
    const shown = JSON.stringify([reports, last]);
    const keyLine = readFileSync(sshd.key, "utf8").split("\n")[2];
    for (const secret of [
      "top-secret",
      "deep-down",
      "987654",
      "in-a-file",
      "line-two",
      "bGluZS1vbmUK",
      keyLine,
    ])
      assert.ok(!shown.includes(secret), secret);
  });

  it("leaves no folder behind, and sweeps those of dead processes", async () => {
    const dead = join(tmpdir(), `keelson-run-${spawnSync("true").pid}-1-x`);
    const predecessor = join(tmpdir(), `keelson-run-${process.pid}-1-x`);
    for (const folder of [dead, predecessor]) mkdirSync(folder);
    await here(requestFor(sshd, [{ fail: null }]));
    assert.ok(!existsSync(dead));
    assert.deepEqual(
      readdirSync(tmpdir()).filter((name) => name.startsWith(`keelson-run-${process.pid}-`)),
      [],
    );
  });

  it("keeps the head and the tail of a log in 256 KiB", () => {
    const chunk = fc.tuple(fc.constantFrom("a", "é", "€\n", "😀"), fc.nat(150_000));
    const holds = (chunks) => {
      const texts = chunks.map(([text, count]) => text.repeat(count));
      const log = new BoundedLog();
      for (const text of texts) log.add(text);
      const whole = texts.join("");
      const [head, omitted, tail] = log.text().split(/\n\.\.\. (\d+) bytes are left out \.\.\.\n/);
      assert.ok(Buffer.byteLength(log.text()) <= 256 * 1024);
      if (Buffer.byteLength(whole) <= 256 * 1024) return head === whole;
      assert.equal(Buffer.byteLength(head + tail) + Number(omitted), Buffer.byteLength(whole));
      return whole.startsWith(head) && whole.endsWith(tail);
    };
    fc.assert(fc.property(fc.array(chunk, { maxLength: 6 }), holds), { seed: 1, numRuns: 30 });
  });
});
