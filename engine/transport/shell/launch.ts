import { randomUUID } from "node:crypto";
import { finished } from "node:stream/promises";
import { KeelsonError, UnreachableError } from "../../errors.ts";
import type { Become } from "../target.ts";
import type { Link, Transport } from "../transport.ts";
import { within } from "../waiting.ts";
import { FrameReader } from "./frames.ts";

/** Where, and as whom, to start shells. */
export interface Account {
  readonly hostName: string;
  readonly transport: Transport;
  readonly become: Become | undefined;
  readonly warn: (message: string) => void;
}

export interface Launched {
  readonly link: Link;
  readonly stdout: FrameReader;
  readonly stderr: FrameReader;
  /** The process that runs the program. */
  readonly pid: number;
  /** Text found in the command line of that process, of its forks and of its parents, and in no other. */
  readonly tag: string;
}

const NOISE_KEPT = 2000;

/** Backslashes, unlike quotes, mean the same to sh, csh and fish. */
const loginWord = (text: string) => text.replace(/[^\w\u0080-\uffff.-]/g, "\\$&");

function sudoCommand({ user, password }: Become, prompt: string): string {
  if (!/^\P{Cc}+$/u.test(user)) throw new KeelsonError(`${JSON.stringify(user)} is not a user name for sudo`);
  if (/[\r\n\0]/.test(password ?? "")) throw new KeelsonError("A password for sudo must be a single line");
  return `sudo -H ${password === undefined ? "-n" : `-S -p ${prompt}`} -u ${loginWord(user)} --`;
}

function sudoHint(said: string): string | undefined {
  if (/must have a tty/.test(said)) return "Turn off 'Defaults requiretty' for this user in sudoers.";
  if (/(password|authentication) is required/.test(said)) return "Pass -K, or set ansible_become_password.";
  if (/not found/.test(said)) return "Install sudo on the host, or log in as that user.";
  return undefined;
}

function failure({ hostName, become }: Account, reason: string): KeelsonError {
  return become
    ? new KeelsonError(`sudo to ${become.user} failed on ${hostName}: ${reason}`, { hint: sudoHint(reason) })
    : new UnreachableError(`Logged in to ${hostName}, but could not start sh: ${reason}`);
}

/**
 * Starts `sh -c program`, through sudo if need be, and skips whatever the login prints.
 * Any login shell has to pass the program on, so it is one line without `'`, `\` or `!`.
 */
export async function launch(account: Account, program: string): Promise<Launched> {
  const { transport, become } = account;
  const { timeoutSeconds } = transport;
  const tag = randomUUID();
  const prompt = `password-${randomUUID()}:`;
  // The quotes keep an error message that repeats the command from passing for the greeting.
  const command = `sh -c 'echo ${tag}"": $$; echo ${tag}"": >&2; ${program}'`;
  const link = await transport.start(`exec ${become ? sudoCommand(become, prompt) : ""} ${command}`);

  const [stdout, stderr] = [new FrameReader(), new FrameReader()];
  let noise = "";
  const hear = (bytes: Buffer) => void (noise = (noise + bytes.toString()).slice(-NOISE_KEPT));
  const said = () => noise.replaceAll(prompt, "").trim();
  const greeted = Promise.all([stdout.read(`${tag}:`, hear), stderr.read(`${tag}:`, hear)]);
  link.stdout.on("data", stdout.push);
  link.stderr.on("data", stderr.push);

  // The password is sent only when sudo asks, or else the shell would read it as a command.
  let unanswered = "";
  let answered = false;
  let refuse: (error: Error) => void;
  const refused = new Promise<never>((_, reject) => (refuse = reject));
  const answer = (bytes: Buffer) => {
    unanswered = unanswered.slice(-prompt.length) + bytes.toString();
    if (!unanswered.includes(prompt)) return;
    if (answered) return refuse(failure(account, "the password was not accepted"));
    [unanswered, answered] = ["", true];
    link.stdin.write(`${become?.password}\n`);
  };
  if (become?.password !== undefined) link.stderr.on("data", answer);

  const exited = link.ended.then(async (lost) => {
    if (lost) throw lost;
    await Promise.allSettled([
      finished(link.stdout, { writable: false }),
      finished(link.stderr, { writable: false }),
    ]);
    throw failure(account, said() || "it ended without a word");
  });
  const late = () => failure(account, `no answer in ${timeoutSeconds} s. ${said()}`.trim());
  try {
    const [pid] = await within(timeoutSeconds, Promise.race([greeted, refused, exited]), late);
    return { link, stdout, stderr, pid: Number(pid), tag };
  } catch (error) {
    link.close();
    throw error;
  } finally {
    link.stderr.off("data", answer);
  }
}
