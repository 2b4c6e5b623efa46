import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { loadProblems, playOf } from "../../support/playbook.ts";

// The first task of playOf is on line 5.
const problemsIn = (tasks, options) => loadProblems(playOf(tasks), options);

describe("checking a playbook before the run", () => {
  const mistakes = {
    "- cpy: {dest: a}": "site.yml:5:5 There is no module or task keyword 'cpy' Did you mean 'copy'?",
    "- ping:\n  wen: x": "site.yml:6:5 There is no module or task keyword 'wen' Did you mean 'when'?",
    "- file: {pth: a}": "site.yml:5:12 file has no argument 'pth' Did you mean 'path'?",
    "- file: state=touch": "site.yml:5:5 file needs 'path'",
    "- file: {path: a, dest: b}": /has 'path' twice, once as 'dest'/,
    "- file: {path: a, state: directroy}":
      /^site.yml:5:28 'state' of file must be one of .* Did you mean 'directory'\?$/,
    "- ping:\n  become: maybe": "site.yml:6:13 'become' of ping must be true or false, not a string",
    "- ping:\n  debug:": /^site.yml:6:5 This task has two modules, 'ping' and 'debug'/,
    "- name: only a name": "site.yml:5:5 This task names no module",
    "- ping:\n  when: a ==": /^site.yml:6:11 /,
    "- ping:\n  loop: [a]\n  with_items: [b]": /only one loop/,
    "- ping:\n  notify: restrat": /No handler is called 'restrat'/,
    "- ping:\n  listen: topic": /Only a handler can have 'listen'/,
    "- debug: {msg: '{{ a | upper }}'}": /^site.yml:5:.*\{\{ ?upper a ?\}\}/,
    "- assert: {that: a | lenght}": /Did you mean 'length'/,
    "- meta: flush_handler": /Did you mean 'flush_handlers'/,
    "- import_tasks: '{{ a }}.yml'": /before the run, when no host has variables yet. Use include_tasks/,
    "- import_tasks: site.yml\n  loop: [a]": /import_tasks has no keyword 'loop'/,
    "- include_tasks: a.yml\n  become: true": /include_tasks has no keyword 'become'/,
    "- copy:\n  dest: a": /indent it under 'copy'/,
    "- ping:\n    when: a": /It is a task's keyword/,
    "- debug: {msg: !vault x}": /Vault is not supported/,
    "- ping:\n  timeout: 2592000": /must be <= 2000000/,
    "- block: []\n  rescu: []": /Did you mean 'rescue'/,
  };
  for (const [tasks, expected] of Object.entries(mistakes)) {
    it(`refuses ${JSON.stringify(tasks)}`, () => {
      const problems = problemsIn(tasks);
      assert.equal(problems.length, 1, problems.join("\n"));
      (typeof expected === "string" ? assert.equal : assert.match)(problems[0], expected);
    });
  }

  it("reports the problems of every play, role and included file at once", () => {
    const playbook =
      "- hosts: all\n  roles: [web, wbe]\n  tasks:\n  - include_tasks: more.yml\n- host: all\n";
    const files = { "roles/web/tasks/main.yml": "- pnig:", "more.yml": "\n- debug: {mesg: a}" };
    assert.deepEqual(loadProblems(playbook, { files }), [
      "roles/web/tasks/main.yml:1:3 There is no module or task keyword 'pnig' Did you mean 'ping'?",
      "site.yml:2:16 There is no role 'wbe' Did you mean 'web'?",
      "more.yml:2:11 debug has no argument 'mesg' Did you mean 'msg'?",
      "site.yml:5:3 A play has no keyword 'host' Did you mean 'hosts'?",
    ]);
  });

  it("checks the templates in group_vars", () => {
    assert.match(
      problemsIn("- ping:", { files: { "group_vars/all.yml": "a: 1\nb: '{{#if a}}'" } })[0],
      /^group_vars\/all.yml:2:/,
    );
  });

  it("checks template files that are named outright", () => {
    const files = { "templates/a.j2": "one\n{% if a %}b{% endif %}" };
    assert.match(
      problemsIn("- template: {src: a.j2, dest: '{{ b }}'}", { files })[0],
      /^templates\/a.j2:2:1 .*#if/,
    );
  });

  it("refuses a misspelt tag, also one inside an include", () => {
    const options = { files: { "a.yml": "- {ping: , tags: reboot}" }, skipTags: ["unrelated", "rebot"] };
    assert.deepEqual(problemsIn("- include_tasks: a.yml", options), [
      "No task has the tag 'rebot' Did you mean 'reboot'?",
    ]);
  });

  it("refuses imports and roles that contain themselves", () => {
    assert.match(
      problemsIn("- import_tasks: a.yml", {
        files: { "a.yml": "- import_tasks: a.yml\n- import_tasks: a.yml" },
      })[0],
      /imports itself/,
    );
    const files = {
      "roles/a/meta/main.yml": "dependencies: [b, b]",
      "roles/b/meta/main.yml": "dependencies: [a, a]",
    };
    assert.match(loadProblems("- hosts: all\n  roles: [a]", { files })[0], /imports itself/);
  });

  it("refuses a limit that leaves nothing, or whose exclusion is misspelt", () => {
    assert.deepEqual(problemsIn("- ping:", { limit: "h2" }), [
      "No host or group matches 'h2' in the limit Did you mean 'h1'?",
    ]);
    assert.match(problemsIn("- ping:", { limit: "all,!hh1" })[0], /matches 'hh1' in the limit/);
  });
});
