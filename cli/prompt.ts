import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { KeelsonError } from "../engine/errors.ts";

export const canAsk = (): boolean => process.stdin.isTTY && process.stderr.isTTY;

/** Asks on the terminal. Without one, the answer is the next line of standard input. */
export async function ask(question: string, secret: boolean, signal: AbortSignal): Promise<string> {
  const silence = new Writable({ write: (_chunk, _encoding, done) => done() });
  const output = secret ? silence : process.stderr;
  const reader = createInterface({ input: process.stdin, output, terminal: process.stdin.isTTY });
  // While it reads, the terminal passes Ctrl-C to readline and sends no signal.
  reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
  const closed = new Promise<never>((_, reject) => {
    reader.on("close", () => reject(new KeelsonError(`No answer to '${question.trim()}'`)));
  });
  if (secret) process.stderr.write(question);
  try {
    return await Promise.race([reader.question(secret ? "" : question, { signal }), closed]);
  } finally {
    reader.close();
    if (secret) process.stderr.write("\n");
  }
}
