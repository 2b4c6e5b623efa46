import type { ConnectionOptions } from "../transport.ts";
import { Turns } from "../waiting.ts";
import type { Route } from "./config/route.ts";
import { printable } from "./failures.ts";

type Ask = NonNullable<ConnectionOptions["ask"]>;

/** One answer to the question for a key's passphrase. An empty one passes the key over. */
export interface Passphrase {
  readonly text: string;
  readonly tries: number;
}

const PASSPHRASE_TRIES = 3;

export const lockedKey = (path: string, wasAsked: boolean) =>
  `Could not use ${path}: it is encrypted, ${wasAsked ? "and its passphrase was not given" : "so load it with ssh-add, or run on a terminal"}`;

/** The terminal, which all the logins of a run take turns at. */
export class Questions {
  readonly #ask: Ask | undefined;
  readonly #turns = new Turns();
  readonly #passphrases = new Map<string, Passphrase>();

  constructor({ ask }: ConnectionOptions) {
    this.#ask = ask;
  }

  canAsk({ mayAsk }: Route): boolean {
    return mayAsk && this.#ask !== undefined;
  }

  inTurn<Result>(job: (ask: Ask) => Promise<Result>): Promise<Result> {
    return this.#turns.take(() => job(this.#ask ?? (async () => "")));
  }

  passphraseOf(path: string): Passphrase | undefined {
    return this.#passphrases.get(path);
  }

  /** Asks, unless another login has already got a newer answer than `wrong`. */
  askPassphrase(path: string, wrong: Passphrase | undefined): Promise<Passphrase> {
    return this.inTurn(async (ask) => {
      const known = this.#passphrases.get(path);
      if (known && known !== wrong) return known;
      const tries = (wrong?.tries ?? 0) + 1;
      const question = `${wrong ? "That was wrong. " : ""}Passphrase for ${path}: `;
      const passphrase = {
        text: tries > PASSPHRASE_TRIES ? "" : await ask(question, { secret: true }),
        tries,
      };
      this.#passphrases.set(path, passphrase);
      return passphrase;
    });
  }
}

const ONE_TIME_CODE = /code|token|otp|one-time|second factor/i;

/** Answers what a server asks during one login. */
export class Dialogue {
  readonly #route: Route;
  readonly #questions: Questions;
  #hasSentPassword = false;

  constructor(route: Route, questions: Questions) {
    this.#route = route;
    this.#questions = questions;
  }

  get hasSentPassword(): boolean {
    return this.#hasSentPassword;
  }

  /** Whether this method is on, and could be given an answer. Only jump hosts lack a variable for the password. */
  suits(method: "password" | "keyboard-interactive"): boolean {
    const { methods, password, isJumpHost } = this.#route;
    const asks = this.#questions.canAsk(this.#route) && (isJumpHost || method !== "password");
    return methods.includes(method) && ((password !== undefined && !this.#hasSentPassword) || asks);
  }

  /** Rejects if there is no answer. A password goes out once, so that a wrong one does not lock the account. */
  async answer(prompt: string, secret: boolean): Promise<string> {
    const { password, isJumpHost, user, hostName } = this.#route;
    const isCode = ONE_TIME_CODE.test(prompt);
    if (password !== undefined && !this.#hasSentPassword && secret && !isCode) {
      this.#hasSentPassword = true;
      return password;
    }
    const isPassword = /password/i.test(prompt) && !isCode;
    if (isPassword && this.#hasSentPassword) {
      throw new Error(/new|current|old/i.test(prompt) ? "the password has expired" : "permission denied");
    }
    if (!this.#questions.canAsk(this.#route) || (isPassword && !isJumpHost)) {
      throw new Error(
        `it asked '${printable(prompt)}', which takes ${isPassword ? "ansible_password" : "a terminal"}`,
      );
    }
    return this.#questions.inTurn((ask) => ask(`(${user}@${hostName}) ${printable(prompt)} `, { secret }));
  }
}
