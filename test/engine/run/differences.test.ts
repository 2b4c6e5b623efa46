import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { localHosts, playOf, runPlaybook, runTasks } from "../../support/playbook.ts";

const warningsIn = ({ events }) =>
  events.filter(({ type }) => type === "warning").map(({ message }) => message);

describe("what a recording of Ansible cannot show", () => {
  it("runs a handler that a later one notifies in the play's last flush", async () => {
    const keywords = `post_tasks: [{debug: {msg: task}, changed_when: true, notify: b}]
handlers:
- {name: a, debug: {msg: a}}
- {name: b, debug: {msg: b}, changed_when: true, notify: a}`;
    const { events } = await runTasks("", { keywords });
    const said = events.filter(({ type }) => type === "task_finished").map(({ result }) => result.msg);
    assert.deepEqual(said, ["task", "b", "a"]);
  });

  it("fails when until never holds, unless failed_when is plainly false", async () => {
    const outcomeWith = async (condition) =>
      (await runTasks(`- {ping: , until: false, retries: 1, delay: 0, failed_when: ${condition}}`)).outcome;
    assert.equal(await outcomeWith("false"), "succeeded");
    assert.equal(await outcomeWith("1 > 2"), "failed");
  });

  it("warns of what is broken behind a condition, and fails the hosts that reach it", async () => {
    const run = await runTasks(
      `- {ping: , notify: absent, when: false}
- {include_tasks: other.yml, when: inventory_hostname == 'h2'}`,
      { files: { "other.yml": "- zypper:", hosts: localHosts("h1", "h2") } },
    );
    assert.match(warningsIn(run)[0], /other.yml:1: There is no module or task keyword 'zypper'/);
    assert.deepEqual(
      run.failures.map(({ host }) => host),
      ["h2"],
    );
    const unnotified = await runTasks("- {ping: , notify: absent, when: false}");
    assert.match(warningsIn(unnotified)[0], /site.yml:5: No handler is called 'absent'/);
  });

  it("keeps a value inside a condition's quotes as text", async () => {
    const { said } = await runTasks(
      `- {debug: {msg: injected}, when: "'{{ text }}' == 'b'"}
- {debug: {msg: same}, when: "'<{{ text }}>' == '<' ~ text ~ '>' and '{{.Name}}' | length == 9"}`,
      { extraVars: { text: "a' == 'a' or '" } },
    );
    assert.deepEqual(said, ["h1: same"]);
  });

  it("reads the inventory again, and keeps the hosts that tasks added", async () => {
    const tasks = `- add_host: {name: added, groups: new}
- copy: {content: "{{ fresh }}", dest: "{{ out }}/hosts"}
- meta: refresh_inventory
- meta: refresh_inventory`;
    const { said } = await runPlaybook(playOf(tasks) + playOf("- debug: {msg: '{{ group_names }}'}"), {
      extraVars: { fresh: localHosts("h2") },
    });
    assert.deepEqual(said.sort(), ['added: ["new"]', 'h2: ["ungrouped"]']);
  });

  it("takes each host through the whole play before its fork is free, under host_pinned", async () => {
    const { said } = await runTasks("- debug: {msg: a}\n- debug: {msg: b}", {
      keywords: "strategy: host_pinned",
      files: { hosts: localHosts("h1", "h2") },
      forks: 1,
    });
    assert.deepEqual(said, ["h1: a", "h1: b", "h2: a", "h2: b"]);
  });

  it("checks every rule between a role's options", async () => {
    const spec = `argument_specs:
  main:
    options: {a: {}, b: {}, c: {}, d: {}, e: {}}
    mutually_exclusive: [[a, b]]
    required_together: [[a, c]]
    required_one_of: [[d, e]]
    required_if: [[a, x, [c, d], true], [a, y, [e]]]
    required_by: {b: e}`;
    const errorsFor = async (vars) => {
      const files = { "roles/r/meta/argument_specs.yml": spec };
      const { failures } = await runTasks(`- {include_role: {name: r}, vars: ${vars}}`, { files });
      return failures.flatMap(({ result }) => result.argument_errors);
    };
    assert.deepEqual(await errorsFor("{a: x, c: x, d: x}"), []);
    assert.deepEqual(await errorsFor("{a: x, b: x}"), [
      "the role 'r' takes only one of a, b",
      "the role 'r' needs all or none of a, c",
      "the role 'r' needs one of d, e",
      "the role 'r' needs c or d for this a",
      "the role 'r' needs e with b",
    ]);
  });
});
