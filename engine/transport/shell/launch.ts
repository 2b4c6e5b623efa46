import { randomUUID } from "node:crypto";
import { finished } from "node:stream/promises";
import { UnreachableError } from "../../errors.ts";
import type { Become } from "../target.ts";
import type { Link, Transport } from "../transport.ts";
import { within } from "../waiting.ts";
import { FrameReader } from "./frames.ts";
import { Sudo } from "./sudo.ts";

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

/**
 * Starts `sh -c program`, through sudo if need be, and skips whatever the login prints.
 * Any login shell has to pass the program on, so it is one line without `'`, `\` or `!`.
 */
export async function launch(account: Account, program: string, { spare = false } = {}): Promise<Launched> {
  const { hostName, transport, become } = account;
  const { timeoutSeconds } = transport;
  const sudo = become && new Sudo(become, hostName);
  const tag = randomUUID();
  // The quotes keep an error message that repeats the command from passing for the greeting.
  const command = `sh -c 'echo ${tag}"": $$; echo ${tag}"": >&2; ${program}'`;
  const link = await transport.start(`exec ${sudo?.prefix ?? ""} ${command}`, { spare });

  const [stdout, stderr] = [new FrameReader(), new FrameReader()];
  let noise = "";
  const hear = (bytes: Buffer) => void (noise = (noise + bytes.toString()).slice(-NOISE_KEPT));
  const greeted = Promise.all([stdout.read(`${tag}:`, hear), stderr.read(`${tag}:`, hear)]);
  link.stdout.on("data", stdout.push);
  link.stderr.on("data", stderr.push);

  const failure = (reason: string) =>
    sudo?.failure(reason) ??
    new UnreachableError(`Logged in to ${hostName}, but could not start sh: ${reason}`);
  const exited = link.ended.then(async (lost) => {
    if (lost) throw lost;
    await Promise.allSettled([
      finished(link.stdout, { writable: false }),
      finished(link.stderr, { writable: false }),
    ]);
    throw failure(noise.trim() || "it ended without a word");
  });
  const late = () => failure(`no answer in ${timeoutSeconds} s. ${noise.trim()}`.trim());
  const started = within(timeoutSeconds, Promise.race([greeted, exited]), late);
  try {
    const [pid] = await (sudo?.answerUntil(link, started) ?? started);
    return { link, stdout, stderr, pid: Number(pid), tag };
  } catch (error) {
    link.close();
    throw error;
  }
}
