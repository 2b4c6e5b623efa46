import { randomUUID } from "node:crypto";
import { KeelsonError } from "../../errors.ts";
import type { Become } from "../target.ts";
import type { Link } from "../transport.ts";

export class SudoFailure extends KeelsonError {}

/** Trying again would lock the account. */
export class PasswordRefused extends KeelsonError {}

/** Backslashes, unlike quotes, mean the same to sh, csh and fish. */
const loginWord = (text: string) => text.replace(/[^\w\u0080-\uffff.-]/g, "\\$&");

function hintFor(said: string): string | undefined {
  if (/must have a tty/.test(said)) return "Turn off 'Defaults requiretty' for this user in sudoers.";
  if (/(password|authentication|interaction) is required/i.test(said)) {
    return "Pass -K, or set ansible_become_password.";
  }
  if (/sudo: (command )?not found|Unknown command:? '?sudo/i.test(said)) {
    return "Install sudo on the host, or log in as that user.";
  }
  return undefined;
}

/** One run of sudo or sudo-rs. */
export class Sudo {
  readonly #become: Become;
  readonly #failed: string;
  readonly #id = randomUUID();
  readonly #prompt = `password-${this.#id}%:`;

  constructor(become: Become, hostName: string) {
    const { user, password = "" } = become;
    if (!/^\P{Cc}+$/u.test(user))
      throw new KeelsonError(`${JSON.stringify(user)} is not a user name for sudo`);
    if (/[\r\n\0]/.test(password)) throw new KeelsonError("A password for sudo must be a single line");
    this.#become = become;
    this.#failed = `sudo to ${user} failed on ${hostName}`;
  }

  /** What goes before the command. */
  get prefix(): string {
    const { user, password } = this.#become;
    // sudo turns %% into %, so a login shell that echoes its commands never shows the prompt itself.
    const asking = password === undefined ? "-n" : `-S -p password-${this.#id}%%:`;
    return `sudo -H ${asking} -u ${loginWord(user)} --`;
  }

  failure(said: string): SudoFailure {
    const reason = said.replaceAll(this.#prompt, "").trim();
    return new SudoFailure(`${this.#failed}: ${reason}`, { hint: hintFor(reason) });
  }

  /**
   * Waits for `started`, and gives the password if sudo asks meanwhile. Sent unasked, it would reach the
   * shell as a command.
   */
  async answerUntil<Result>({ stdin, stderr }: Link, started: Promise<Result>): Promise<Result> {
    const { password } = this.#become;
    if (password === undefined) return started;
    let unanswered = "";
    let answered = false;
    let refuse: (error: Error) => void;
    const refused = new Promise<never>((_, reject) => (refuse = reject));
    const answer = (bytes: Buffer) => {
      unanswered = unanswered.slice(-this.#prompt.length) + bytes.toString();
      if (!unanswered.includes(this.#prompt)) return;
      if (answered) return refuse(new PasswordRefused(`${this.#failed}: the password was not accepted`));
      [unanswered, answered] = ["", true];
      stdin.write(`${password}\n`);
    };
    stderr.on("data", answer);
    try {
      return await Promise.race([started, refused]);
    } finally {
      stderr.off("data", answer);
    }
  }
}
