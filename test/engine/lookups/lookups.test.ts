import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "mocha";
import { KeelsonError } from "../../../engine/errors.ts";
import { compileExpression } from "../../../engine/expression/expression.ts";
import { programRunner, thisMachine } from "../../../engine/local-machine.ts";
import { LOOKUPS } from "../../../engine/lookups/lookups.ts";
import { LayeredScope } from "../../../engine/variables/layered-scope.ts";
import { localHosts, runPlaybook, runTasks } from "../../support/playbook.ts";
import { scratch } from "../../support/scratch.ts";
import { explanation } from "../expression/support.ts";

// What ansible-core 2.20.3 gave, beside these files.
const recorded = JSON.parse(readFileSync(new URL("recorded.json", import.meta.url), "utf8"));
const FILES = { "files/a.txt": " a \n", "files/b.txt": "b\n", "files/.h.txt": "", "files/d.txt/inner": "" };

function project(files = FILES, variables = {}, machine = thisMachine) {
  const folder = scratch(files);
  const layer = new Map(Object.entries({ playbook_dir: folder, groups: { all: [] }, ...variables }));
  const scope = new LayeredScope([layer], [folder], () => {}, machine);
  return { folder, evaluate: (source) => compileExpression(source).evaluate(scope) };
}

describe("lookups", () => {
  it("give up on a command that does not end, even if it ignores TERM", () => {
    const { evaluate } = project({}, {}, { ...thisMachine, run: programRunner(0.1) });
    for (const name of ["pipe", "lines"]) {
      const source = `lookup('${name}', 'trap "" TERM; while :; do :; done')`;
      assert.throws(
        () => evaluate(source),
        new RegExp(`The ${name} lookup's command .* did not finish in 0.1 s`),
      );
    }
  });

  it("give Ansible's results", () => {
    const { evaluate } = project();
    for (const [source, expected] of recorded) assert.deepEqual(evaluate(source), expected, source);
  });

  it("have examples that work", () => {
    const files = { "files/motd": "", "templates/site.conf": "{{port}}", "vars/default.yml": "" };
    const { evaluate } = project(files, { users: [] });
    for (const { name, example } of LOOKUPS.values()) {
      assert.ok(example.includes(`('${name}'`), example);
      assert.notEqual(evaluate(example), undefined);
    }
  });

  it("say what is wrong", () => {
    const { evaluate } = project({ ...FILES, "templates/self": '{{lookup "template" "self"}}', empty: "\n" });
    for (const [source, expected] of [
      ["lookup('file', 'no')", /Could not find the file 'no' \/ Looked for .*files\/no, /],
      ["lookup('file', ['a.txt'])", /needs text, not a list/],
      ["lookup('file', 'a.txt', rstirp=true)", /no option 'rstirp'.*Did you mean 'rstrip'/],
      ["lookup('template', 'self')", /self is defined in terms of itself/],
      ["lookup('first_found', ['x', 'y'])", /found none of x, y/],
      ["lookup('pipe', 'echo oh >&2; exit 3')", /exited with status 3: oh$/],
      ["lookup('sequence', 'start=3 end=1')", /never reaches 1.*negative 'stride'/],
      ["lookup('sequence', 'start=3')", /either 'end' or 'count'/],
      ["lookup('sequence', 'end=3 strid=2')", /Did you mean 'stride'/],
      ["lookup('sequence', '9999999999')", /more than 1000000 items/],
      ["lookup('nested', range(9999), range(9999))", /more than 1000000 items/],
      ["lookup('subelements', [{}], 'k')", /Item 1 .* has no 'k'/],
      ["lookup('vars', 'group')", /'group' is undefined.*'groups'/],
      ["lookup('env', 'NO_SUCH', default=undef('Set it'))", /^Set it$/],
      ["lookup('password', 'empty')", /is empty/],
    ])
      assert.match(
        explanation(() => evaluate(source)),
        expected,
      );
  });

  it("use an undefined default only if they need it", () => {
    assert.equal(project().evaluate("lookup('env', 'PATH', default=undef())"), process.env.PATH);
  });

  it("keep a password in a private file, with its salt", () => {
    const { folder, evaluate } = project({ old: "hunter2 salt=pepper\n" });
    const password = evaluate("lookup('password', 'my secrets/db length=12 chars=digits,,')");
    const file = join(folder, "my secrets/db");
    assert.match(password, /^[\d,]{12}$/);
    assert.equal(evaluate("lookup('password', 'my secrets/db')"), password);
    assert.equal(statSync(file).mode & 0o777, 0o600);
    assert.equal(evaluate("lookup('password', 'old')"), "hunter2");
    assert.notEqual(evaluate("lookup('password', '/dev/null')"), evaluate("lookup('password', '/dev/null')"));
    const hash = evaluate("lookup('password', 'my secrets/db', encrypt='sha256_crypt')");
    assert.deepEqual(readFileSync(file, "utf8").split(" salt="), [password, `${hash.split("$")[3]}\n`]);
    assert.equal(evaluate("lookup('password', 'my secrets/db encrypt=sha256_crypt')"), hash);
  });

  it("reach the machine only through the run's LocalMachine", async () => {
    const refuse = () => {
      throw new KeelsonError("Refused");
    };
    const machine = Object.fromEntries(Object.keys(thisMachine).map((name) => [name, refuse]));
    const uses = [
      ..."file template fileglob first_found password env pipe lines"
        .split(" ")
        .map((name) => `lookup('${name}', 'hosts')`),
      ..."expanduser realpath fileglob".split(" ").map((name) => `'~' | ${name}`),
      "'$HOME' | expandvars",
      "'/' is exists",
    ];
    const tasks = uses.map((use) => `- {debug: {var: "${use}"}, ignore_errors: true}`).join("\n");
    const { failures } = await runTasks(tasks, { machine });
    assert.deepEqual(
      failures.map(({ result }) => result.msg),
      uses.map(() => "Refused"),
    );
  });

  it("never render what they read, and mask a stored password", async () => {
    const { said } = await runTasks(
      `- set_fact: {kept: '{{lookup "file" "data"}}'}
- debug: {msg: "{{ item }}"}
  with_items: ["{{ kept }}", '{{lookup "pipe" "cat data"}}', '{{lookup "template" "t"}}', '{{lookup "vars" "kept"}}']
- {debug: {msg: "{{ item }}"}, with_lines: cat data}
- {debug: {msg: "{{ item }}"}, with_file: data}
- {debug: {msg: "{{ item }}"}, with_password: secret}`,
      { files: { data: "{{ nope }}\n", "templates/t": "{{ kept }}" } },
    );
    assert.deepEqual(said, [...Array(6).fill("h1: {{ nope }}"), "h1: ********"]);
  });

  it("loop in a role, with its folders and without undefined names", async () => {
    const tasks = `- include_vars: "{{ item }}"
  with_first_found: ["{{ nope }}.yml", os.yml]
- include_tasks: "{{ item }}"
  with_first_found: [{files: ["{{ nope }}.yml", absent.yml, more.yml]}]
- {fail: {}, with_first_found: {files: absent, skip: true}}
- {debug: {msg: "{{basename item}}"}, with_fileglob: "conf.d/*"}
- {debug: {msg: "{{ item }}"}, with_sequence: "start=1 end={{ count }} format=n%d"}
- {debug: {msg: "{{ item }}"}, with_flattened: [[[a]], null]}
- {debug: {msg: "{{ item }}"}, with_inventory_hostnames: ["all:!h1"]}
- {debug: {msg: "{{ item }}"}, with_varnames: ^cou}`;
    const { said, failures } = await runPlaybook("- {hosts: h1, gather_facts: false, roles: [r]}", {
      files: {
        hosts: localHosts("h1", "h3", "h2"),
        "roles/r/tasks/main.yml": tasks,
        "roles/r/tasks/more.yml": "- debug: {msg: more}",
        "roles/r/files/os.yml": "count: 9",
        "roles/r/vars/os.yml": "count: 2",
        "roles/r/files/conf.d/b c": "",
        "roles/r/files/conf.d/a": "",
      },
    });
    assert.deepEqual(failures, []);
    assert.deepEqual(
      said.map((line) => line.slice(4)),
      ["more", "a", "b c", "n1", "n2", "a", "h3", "h2", "count"],
    );
  });
});
