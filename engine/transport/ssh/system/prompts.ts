import type { Route } from "../config/route.ts";
import { NeedsAnswer, printable } from "../failures.ts";
import { changedKey, type HostKeys } from "../host-keys.ts";
import { Dialogue, lockedKey, type Passphrase, type Questions } from "../questions.ts";

export interface Answerers {
  readonly hostKeys: HostKeys;
  readonly questions: Questions;
  readonly warn: (message: string) => void;
}

const UNKNOWN_HOST = /^The authenticity of host '(\S+) .*?\n(\S+) key fingerprint is:? (\S+?)\.?\n/s;
const PASSPHRASE = /^Enter passphrase for key '(.*)': $/s;

/** Answers the questions of one `ssh`, by the same rules as a login with ssh2. */
export class Prompts {
  readonly dialogue: Dialogue;
  readonly problems: string[] = [];
  readonly #route: Route;
  readonly #answerers: Answerers;
  readonly #givenPassphrases = new Map<string, Passphrase>();

  constructor(route: Route, answerers: Answerers) {
    this.#route = route;
    this.#answerers = answerers;
    this.dialogue = new Dialogue(route, answerers.questions);
  }

  async answer(prompt: string, kind: string): Promise<string> {
    const route = this.#route;
    const { hostKeys, questions, warn } = this.#answerers;
    if (kind === "none") {
      warn(printable(prompt));
      return "";
    }
    const [, name, type, digest] = UNKNOWN_HOST.exec(prompt) ?? [];
    if (name) {
      const shown = { route, name, fingerprint: `${type} ${digest}` };
      if (prompt.includes("keys of different type are already known")) {
        throw changedKey(shown, { file: route.userKnownHosts[0], line: undefined });
      }
      hostKeys.admit(shown);
      hostKeys.append(route, ""); // `ssh` would add to a last line that lacks its line break.
      return "yes";
    }
    const [, keyFile] = PASSPHRASE.exec(prompt) ?? [];
    if (keyFile) return this.#passphrase(keyFile);

    // An `ssh` within a ProxyCommand asks here too, and must not get this host's password.
    const account = `${route.user}@${route.hostKeyAlias ?? route.address}`.toLowerCase();
    const isFromHost = (start: string) => prompt.toLowerCase().startsWith(start);
    if (isFromHost(`${account}'s password`)) return this.dialogue.answer("Password:", true);
    if (isFromHost(`(${account}) `)) return this.dialogue.answer(prompt.slice(account.length + 3), true);
    if (!questions.canAsk(route)) throw new Error(`ssh asked '${printable(prompt)}', which takes a terminal`);
    return questions.inTurn((ask) => ask(`${printable(prompt)} `, { secret: !prompt.includes("(yes/no") }));
  }

  #passphrase(path: string): string {
    const { questions } = this.#answerers;
    const known = questions.passphraseOf(path);
    // `ssh` asks again only after a wrong one.
    if (known?.text && known !== this.#givenPassphrases.get(path)) {
      this.#givenPassphrases.set(path, known);
      return known.text;
    }
    if (known?.text !== "" && questions.canAsk(this.#route)) {
      throw new NeedsAnswer(() => questions.askPassphrase(path, known));
    }
    this.problems.push(lockedKey(path, known !== undefined));
    return "";
  }
}
