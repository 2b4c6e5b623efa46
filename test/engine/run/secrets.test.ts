import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { Masker } from "../../../engine/run/masker.ts";
import { runTasks } from "../../support/playbook.ts";
import { fc } from "../../support/properties.ts";

const SECRET = "hunter2-hunter2";
const options = { extraVars: { secret: SECRET }, diff: true, verbosity: 4 };

describe("secrets in events", () => {
  it("keeps all of a no_log task out, but registers its result", async () => {
    const { events, said } = await runTasks(
      `- no_log: true
  ignore_errors: true
  block:
  - shell: echo {{ secret }}; exit 1
    register: hidden
  - copy: {content: "{{ secret }}", dest: "{{ out }}/file"}
  - command: echo {{ item }}
    loop: ["{{ secret }}"]
    when: item == 'other'
  - fail: {msg: "{{ item }}"}
    loop: ["{{ secret }}"]
  - file: {path: a, state: "{{ secret }}"}
- debug: {msg: "{{length hidden.stdout}}"}`,
      options,
    );
    assert.doesNotMatch(JSON.stringify(events), /hunter2/);
    assert.deepEqual(said, [`h1: ${SECRET.length}`]);
  });

  it("shows a loop's label in place of its item", async () => {
    const tasks =
      "- ping:\n  loop: [{name: a, key: '{{ secret }}'}]\n  loop_control: {label: '{{ item.name }}'}";
    const { events } = await runTasks(tasks, options);
    assert.doesNotMatch(JSON.stringify(events), /hunter2/);
    assert.equal(events.find(({ type }) => type === "item_finished").label, "a");
  });

  it("hides a labelled item when its task or its label is broken", async () => {
    const task = (data, label) =>
      `- ping: {data: '${data}'}\n  loop: [{name: a, key: '{{ secret }}'}]\n  loop_control: {label: '${label}'}\n  ignore_errors: true\n`;
    const { events } = await runTasks(
      task("{{ item.nope }}", "{{ item.name }}") + task("x", "{{ item.nope }}"),
      options,
    );
    assert.deepEqual(
      events.filter(({ type }) => type === "item_finished").map(({ label }) => label),
      ["a", "#1"],
    );
  });

  it("masks a password wherever it was set", async () => {
    const { said } = await runTasks(
      "- debug: {msg: '{{ ansible_password }}'}\n  vars: {ansible_password: hunter2}",
    );
    assert.deepEqual(said, ["h1: ********"]);
  });

  it("masks the passwords of the command line and of the inventory from the start", async () => {
    const tasks = "- name: '{{ secret }}'\n  debug: {msg: '{{ secret }} {{ hostvars.h1 }}'}";
    const files = { "host_vars/h1.yml": "ansible_become_password: '{{ kept }}'\nkept: hunter2-other" };
    const { events } = await runTasks(tasks, { ...options, files, login: { password: SECRET } });
    assert.doesNotMatch(JSON.stringify(events), /hunter2/);
  });

  it("masks any secret wherever it stands in a result", () => {
    const secrets = fc
      .string({ unit: "grapheme", minLength: 6 })
      .filter((text) => /^[^*]*[^\s*][^*]*$/.test(text));
    fc.assert(
      fc.property(secrets, fc.string(), (secret, around) => {
        const masker = new Masker();
        masker.add(secret);
        const { result } = masker.event({
          type: "task_finished",
          result: { list: [{ text: around + secret + around }] },
        });
        assert.ok(!result.list[0].text.includes(secret));
      }),
    );
  });
});
