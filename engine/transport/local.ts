// oxlint-disable-next-line no-restricted-imports -- Connections refuses it to a confined run.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Socket } from "node:net";
import { userInfo } from "node:os";
import { messageOf, UnreachableError } from "../errors.ts";
import { DEFAULT_TIMEOUT_SECONDS, type ConnectionOptions, type Link, type Transport } from "./transport.ts";

async function start(command: string): Promise<Link> {
  // A session of its own keeps the terminal's Ctrl-C away from the shell.
  const child = spawn("/bin/sh", ["-c", command], { detached: true });
  const ended = new Promise<undefined>((resolve) => child.once("exit", () => resolve(undefined)));
  await once(child, "spawn").catch((cause: unknown) => {
    throw new UnreachableError(`Could not start a local shell: ${messageOf(cause)}`, { cause });
  });
  const { stdin, stdout, stderr } = child;
  // An idle shell is no reason for the program to go on.
  child.unref();
  for (const stream of [stdin, stdout, stderr]) {
    if (stream instanceof Socket) stream.unref();
    stream.on("error", () => {}); // `ended` tells of it.
  }
  const close = () => {
    stdin.end();
    stdout.destroy();
    stderr.destroy();
  };
  return { stdin, stdout, stderr, ended, close };
}

export const localTransport = ({
  timeoutSeconds = DEFAULT_TIMEOUT_SECONDS,
}: ConnectionOptions): Transport => ({
  get user() {
    return userInfo().username;
  },
  isLocal: true,
  timeoutSeconds,
  start,
  disconnect() {},
});
