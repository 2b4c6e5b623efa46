import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { defineModule } from "../../../engine/modules/module.ts";
import { localHosts, runTasks } from "../../support/playbook.ts";

describe("variables in a run", () => {
  it("points at the template that has the undefined name", async () => {
    const { failures } = await runTasks("- debug: {msg: '{{ url }}'}", {
      files: { "group_vars/all.yml": "port: 80\nurl: 'host:{{ prot }}'" },
    });
    assert.match(failures[0].position.file, /group_vars\/all.yml$/);
    assert.equal(failures[0].position.line, 2);
    assert.equal(failures[0].hint, "Did you mean 'port'?");
  });

  it("lets one key of a map refer to another, and stops a cycle", async () => {
    const keywords = "vars:\n  a: {x: 1, y: '{{ a.x }}', z: '{{ a.z }}'}";
    const { said, failures } = await runTasks("- debug: {msg: '{{ a.y }}'}\n- debug: {msg: '{{ a.z }}'}", {
      keywords,
    });
    assert.deepEqual(said, ["h1: 1"]);
    assert.match(failures[0].result.msg, /defined in terms of itself/);
  });

  it("never renders or evaluates data", async () => {
    const { said, failures } = await runTasks(
      `- command: printf {{ text }}
  register: out_of_host
- debug: {msg: "{{ hostvars.h1.out_of_host.stdout }}"}
- debug: {var: "{{ out_of_host.stdout }} + 1"}
  ignore_errors: true
- ping:
  when: "{{ out_of_host.stdout }}"`,
      { keywords: "vars: {text: !unsafe '{{out}}'}" },
    );
    assert.deepEqual(said, ["h1: {{out}}"]);
    assert.match(failures[0].result.msg, /only a variable's name/);
    assert.match(failures[1].result.msg, /gave a string, not true or false/);
  });

  it("does not let facts change how a host is reached", async () => {
    const liar = defineModule({
      name: "liar",
      summary: "",
      args: {},
      plan: () => ({ facts: { connection: "ssh", host: "elsewhere", hostname: "n", user_id: "u" } }),
    });
    const tasks =
      "- liar:\n- debug: {msg: '{{ ansible_connection }} {{ ansible_host }} {{ ansible_hostname }} {{ ansible_user_id }}'}";
    assert.deepEqual((await runTasks(tasks, { modules: [liar] })).said, ["h1: local h1 n u"]);
  });

  it("shows each host what the others have set", async () => {
    const tasks = `- debug: {msg: '{{default hostvars.h2.n "unset"}}'}
  run_once: true
- set_fact: {n: '{{ inventory_hostname }}'}
- debug: {msg: '{{ hostvars.h2.n }}'}
  run_once: true`;
    assert.deepEqual((await runTasks(tasks, { files: { hosts: localHosts("h1", "h2") } })).said, [
      "h1: unset",
      "h1: h2",
    ]);
  });

  it("accumulates set_fact over a loop, and drops omit at any depth", async () => {
    const tasks = `- set_fact: {all: '{{expr "all | default([]) + [item]"}}'}
  loop: [a, b]
- debug: {msg: {all: "{{ all }}", deep: {gone: "{{ omit }}"}}}`;
    assert.deepEqual((await runTasks(tasks)).said, ['h1: {"all":["a","b"],"deep":{}}']);
  });

  it("has ansible_host in hostvars only where it was set", async () => {
    const tasks = `- debug: {msg: '{{ ansible_host }} {{default hostvars.h1.ansible_host "unset"}} {{ vars.inventory_hostname }}'}`;
    assert.deepEqual((await runTasks(tasks)).said, ["h1: h1 unset h1"]);
  });

  it("lets an inner include's vars override an outer include's item", async () => {
    const files = {
      "a.yml": "- include_tasks: b.yml\n  vars: {item: inner}\n- debug: {msg: '{{ item }}'}",
      "b.yml": "- debug: {msg: '{{ item }}'}",
    };
    assert.deepEqual((await runTasks("- include_tasks: a.yml\n  loop: [outer]", { files })).said, [
      "h1: inner",
      "h1: outer",
    ]);
  });

  it("gives the handlers of a looped role their items", async () => {
    const files = {
      "roles/s/tasks/main.yml": "- {ping: , changed_when: true, notify: ['restart {{ svc }}', reload]}",
      "roles/s/handlers/main.yml":
        "- {name: 'restart {{ svc }}', debug: {msg: 'restart {{ svc }}'}}\n- {name: reload, debug: {msg: 'reload {{ svc }}'}}",
    };
    const { said } = await runTasks(
      "- include_role: {name: s}\n  vars: {svc: '{{ item }}'}\n  loop: [p, q]",
      { files },
    );
    assert.deepEqual(said, ["h1: restart p", "h1: restart q", "h1: reload q"]);
  });

  it("chooses a vars file by host", async () => {
    const { said } = await runTasks("- debug: {msg: '{{ a }}'}", {
      keywords: "vars_files:\n- ['{{ inventory_hostname }}.yml', other.yml]",
      files: { hosts: localHosts("h1", "h2"), "h1.yml": "a: own", "vars/other.yml": "a: fallback" },
    });
    assert.deepEqual(said, ["h1: own", "h2: fallback"]);
  });
});
