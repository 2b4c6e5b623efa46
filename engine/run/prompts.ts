import type { FromSchema } from "json-schema-to-ts";
import { at, KeelsonError } from "../errors.ts";
import { hashPassword, randomSalt, schemeNamed } from "../functions/topics/passwords.ts";
import type { Play } from "../playbook/model.ts";
import { PROMPT } from "../playbook/prompts.ts";
import { validate } from "../schema/validate.ts";
import { parseBoolean, toText, type Value } from "../values.ts";
import { evaluate } from "../variables/deferred.ts";
import type { Run } from "./run.ts";

/** Undefined if there is nobody to ask and no default. */
async function answerTo(question: FromSchema<typeof PROMPT>, run: Run): Promise<Value | undefined> {
  const { name, prompt = name, private: secret, confirm } = question;
  const fallback = question.default as Value | undefined;
  const { ask } = run.options;
  if (!ask) {
    if (fallback !== undefined) run.warn(`'${name}' has its default, because there is no terminal to ask on`);
    return fallback;
  }
  const text = `${prompt}${fallback === undefined || secret ? "" : ` [${toText(fallback)}]`}: `;
  for (let preface = ""; ; preface = "The answers differ. ") {
    const answer = await ask(preface + text, { secret });
    if (confirm && answer !== (await ask(`confirm ${text}`, { secret }))) continue;
    // Answers are private unless the play says otherwise, and masking every "y" would spoil the output.
    if (secret && parseBoolean(answer) === undefined) run.masker.add(answer);
    return answer === "" && fallback !== undefined ? fallback : answer;
  }
}

/** The play with the answers to its `vars_prompt` among its variables. */
export async function withAnswers(play: Play, run: Run): Promise<Play> {
  const answers = new Map<string, Value>();
  const vars = [...play.vars, answers];
  for (const { name, fields, position } of play.prompts) {
    if (run.options.extraVars?.get(name) !== undefined) continue;
    const magic = [new Map([["playbook_dir", play.folder]])];
    const scope = run.variables.scope(undefined, play.context.searchPath, {
      defaults: [],
      vars,
      params: [],
      magic,
    });
    const question = at(position, () => validate(PROMPT, evaluate(fields, scope), "An entry of vars_prompt"));
    const answer = await answerTo(question, run);
    if (answer === undefined) {
      throw new KeelsonError(`There is no terminal on which to ask for '${name}'`, {
        position,
        hint: `Give it with -e ${name}=VALUE.`,
      });
    }
    const { encrypt, salt = randomSalt(question.salt_size) } = question;
    answers.set(
      name,
      encrypt ? at(position, () => hashPassword(toText(answer), schemeNamed(encrypt), salt, null)) : answer,
    );
  }
  return answers.size === 0 ? play : { ...play, vars };
}
