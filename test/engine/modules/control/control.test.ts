import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { awkward } from "../../../support/awkward.ts";
import { loadProblems, localHosts, playOf, runTasks } from "../../../support/playbook.ts";
import { fc } from "../../../support/properties.ts";

const resultsOf = ({ events }) =>
  events.filter(({ type }) => type === "task_finished").map(({ result }) => result);
const messagesOf = ({ events }, kind) =>
  events.filter(({ type }) => type === kind).map(({ message }) => message);

function operator(...answers) {
  const questions = [];
  const ask = async (question, { secret }) => {
    questions.push(secret ? `(secret) ${question}` : question);
    return answers.shift();
  };
  return { questions, ask };
}

describe("the control modules", () => {
  it("pass any text unharmed", () =>
    fc.assert(
      fc.asyncProperty(awkward, async (text) => {
        const { questions, ask } = operator(text);
        const run = await runTasks(
          `- set_fact: {kept: "{{ text }}"}
- include_vars: {file: "{{ file }}"}
- add_host: {name: "h{{ text }}", groups: [added], note: "{{ text }}"}
- group_by: {key: "g{{ text }}"}
- {pause: {prompt: "{{ text }}"}, register: paused}
- debug: {msg: ["{{ kept }}", "{{ read }}", "{{ paused.user_input }}", '{{expr "hostvars[groups.added[0]].note"}}', "{{ groups.added }}", "{{ group_names }}"]}
- assert: {that: kept == text, success_msg: "{{ text }}"}
- {assert: {that: kept != text, fail_msg: "{{ text }}"}, ignore_errors: true}
- fail: {msg: "{{ text }}"}`,
          {
            ask,
            extraVars: { text, file: `${text}.yml` },
            files: { [`vars/${text}.yml`]: `read: !unsafe ${JSON.stringify(text)}` },
          },
        );
        const groups = [`g${text.replaceAll(" ", "-")}`];
        assert.deepEqual(
          resultsOf(run)
            .slice(5)
            .map(({ msg }) => msg),
          [[text, text, text, text, [`h${text}`], groups], text, text, text],
        );
        assert.deepEqual(questions, [`${text}: `]);
      }),
      { numRuns: 60 },
    ));
});

describe("pause", () => {
  const files = { hosts: localHosts("h1", "h2") };

  it("asks once, gives all hosts the answer, and masks a hidden one", async () => {
    const { questions, ask } = operator("blue", "s3cr3t");
    const { said } = await runTasks(
      `- {pause: {prompt: Colour}, register: a}
- {pause: {echo: false}, register: b}
- debug: {msg: "{{ a.user_input }} {{ b.user_input }}"}`,
      { ask, files },
    );
    assert.deepEqual(questions, [
      "Colour: ",
      "(secret) Press Enter to continue, or Ctrl-C to stop (output is hidden): ",
    ]);
    assert.deepEqual(said, ["h1: blue ********", "h2: blue ********"]);
  });

  it("waits for a time without asking, and without a terminal goes on with a warning", async () => {
    const run = await runTasks(
      "- pause: {minutes: 0.002, prompt: Settling}\n- pause: {prompt: Sure?}\n- pause: seconds=1 minutes=1",
    );
    const [timed, unasked, both] = resultsOf(run);
    assert.ok(Date.parse(timed.stop) - Date.parse(timed.start) >= 110);
    assert.deepEqual(messagesOf(run, "task_progress"), ["Pausing for 0.12 s: Settling"]);
    assert.deepEqual([unasked.user_input, unasked.changed], ["", false]);
    assert.match(messagesOf(run, "warning").join(), /'Sure\?', because there is no terminal/);
    assert.match(both.msg, /not both/);
  });

  it("ends with the run", async () => {
    const controller = new AbortController();
    const onEvent = ({ type }) => type === "task_progress" && controller.abort(new Error("Interrupted"));
    const { outcome } = await runTasks("- pause: minutes=10", { signal: controller.signal, onEvent });
    assert.equal(outcome, "interrupted");
  });
});

describe("vars_prompt", () => {
  const keywords = `vars: {what: Release}
vars_prompt:
- {name: release, prompt: "{{ what }}", default: "1.0", private: false}
- {name: token, confirm: true}`;
  const task = '- debug: {msg: "{{ release }} {{ token }} {{length token}}"}';

  it("asks, falls back on defaults, confirms and masks", async () => {
    const { questions, ask } = operator("", "one", "two", "{{ nope }}", "{{ nope }}");
    assert.deepEqual((await runTasks(task, { keywords, ask })).said, ["h1: 1.0 ******** 10"]);
    assert.deepEqual(questions.slice(0, 4), [
      "Release [1.0]: ",
      "(secret) token: ",
      "(secret) confirm token: ",
      "(secret) The answers differ. token: ",
    ]);
  });

  it("needs an extra variable or a default where there is no terminal", async () => {
    assert.deepEqual((await runTasks(task, { keywords, extraVars: { token: "t" } })).said, ["h1: 1.0 t 1"]);
    const run = await runTasks(task, { keywords });
    assert.equal(run.outcome, "failed");
    assert.deepEqual(messagesOf(run, "run_stopped"), ["There is no terminal on which to ask for 'token'"]);
  });

  it("is checked before the run", () => {
    assert.match(
      loadProblems(playOf(task, "vars_prompt: [{name: a, promt: b}]")).join(),
      /Did you mean 'prompt'/,
    );
  });
});
