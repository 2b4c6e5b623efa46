import type { AnyAuthMethod, Prompt } from "ssh2";
import { messageOf } from "../../../errors.ts";
import type { Route } from "../config/route.ts";
import type { NeedsAnswer } from "../failures.ts";
import type { Dialogue } from "../questions.ts";
import type { Credential } from "./keys.ts";

/** How authentication acts on the connection that it runs in. */
export interface Controls {
  readonly deny: (reason: string) => void;
  readonly interrupt: (needed: NeedsAnswer) => void;
  /** Stops the clock while the user may be typing. */
  readonly patiently: <Result>(work: Promise<Result>) => Promise<Result>;
}

/** Chooses what to try next in one login: keys, then keyboard-interactive, then the password. */
export class Authentication {
  readonly tried: string[] = [];
  /** The methods that the host last said it takes. */
  accepted: readonly string[] = [];
  readonly #route: Route;
  readonly #dialogue: Dialogue;
  readonly #controls: Controls;
  readonly #keys: Credential[];
  readonly #others = new Set(["keyboard-interactive", "password"] as const);
  /** The first key is offered before we know whether the host takes keys yet. */
  #blindKey: Credential | undefined;
  /** After an agent's key, ssh2 hands us the list from before, though that key may have been a first factor. */
  #isListStale = true;

  constructor(route: Route, keys: readonly Credential[], dialogue: Dialogue, controls: Controls) {
    this.#route = route;
    this.#keys = [...keys];
    this.#dialogue = dialogue;
    this.#controls = controls;
  }

  async next(accepted: readonly string[] | null, isPartial: boolean | null): Promise<AnyAuthMethod | void> {
    const username = this.#route.user;
    this.accepted = accepted ?? [];
    const takesKeys = accepted?.includes("publickey") ?? true;
    if (this.#blindKey && !takesKeys && !isPartial) this.#keys.unshift(this.#blindKey);
    const key = takesKeys ? this.#keys.shift() : undefined;
    this.#blindKey = accepted ? undefined : key;
    if (key) {
      this.tried.push(key.label);
      const method = key.method(this.#controls.interrupt);
      this.#isListStale = method?.type === "agent";
      return method;
    }
    if (this.#isListStale) {
      this.#isListStale = false;
      return { type: "none", username };
    }

    const type = [...this.#others].find((name) => this.accepted.includes(name) && this.#dialogue.suits(name));
    if (!type) return this.#controls.deny(`permission denied (the host accepts ${this.accepted.join(", ")})`);
    this.#others.delete(type);
    if (type === "password") {
      this.tried.push("the password");
      const [password] = (await this.#answer([{ prompt: "Password:" }])) ?? [];
      return password === undefined ? undefined : { type, username, password };
    }
    this.tried.push(this.#route.password === undefined ? type : `the password (${type})`);
    return {
      type,
      username,
      prompt: (_name, _instructions, _language, prompts, finish) =>
        void this.#answer(prompts).then((answers) => answers && finish(answers)),
    };
  }

  async #answer(prompts: readonly Prompt[]): Promise<string[] | undefined> {
    const answers = [];
    try {
      for (const { prompt, echo } of prompts) {
        answers.push(await this.#controls.patiently(this.#dialogue.answer(prompt, !echo)));
      }
      return answers;
    } catch (error) {
      this.#controls.deny(messageOf(error));
      return undefined;
    }
  }
}
