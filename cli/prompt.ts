import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { KeelsonError } from "../engine/errors.ts";

export const canAsk = (): boolean => process.stdin.isTTY && process.stderr.isTTY;

const noAnswer = (question: string) => new KeelsonError(`No answer to '${question.trim()}'`);

let pipedLines: Promise<string[]> | undefined;

async function nextPipedLine(question: string): Promise<string> {
  pipedLines ??= text(process.stdin).then((input) => input.split(/\r?\n/));
  const line = (await pipedLines).shift();
  if (!line) throw noAnswer(question);
  return line;
}

/** Asks on the terminal. Without one, the answer is the next line of standard input. */
export async function ask(question: string, secret: boolean, signal: AbortSignal): Promise<string> {
  if (!process.stdin.isTTY) return nextPipedLine(question);
  const silence = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({
    input: process.stdin,
    output: secret ? silence : process.stderr,
    terminal: true,
  });
  // While it reads, the terminal passes Ctrl-C to readline and sends no signal.
  reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
  const closed = new Promise<never>((_, reject) => reader.on("close", () => reject(noAnswer(question))));
  if (secret) process.stderr.write(question);
  try {
    return await Promise.race([reader.question(secret ? "" : question, { signal }), closed]);
  } finally {
    reader.close();
    if (secret) process.stderr.write("\n");
  }
}
