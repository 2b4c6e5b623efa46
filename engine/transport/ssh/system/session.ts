// oxlint-disable-next-line no-restricted-imports -- Needs `allowsPrograms`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Link } from "../../transport.ts";
import type { Route } from "../config/route.ts";
import { optionOf, withoutTokens } from "../config/options.ts";
import { TERMINAL_VARIABLE } from "../config/support.ts";
import type { Session } from "../dialer.ts";
import { argumentsOf } from "./invocation.ts";

/** An `ssh` that holds a connection, which others use through its control socket. */
export interface Master extends Session {
  readonly socket: string;
}

/** What a config sets up for people at a terminal would break our shells, or clash between them. */
export const unattended = (socket: string) => ({
  ControlPath: optionOf("ControlPath", withoutTokens(socket), "").text,
  ControlPersist: "no",
  ClearAllForwardings: "yes",
  ForwardX11: "no",
  PermitLocalCommand: "no",
  RemoteCommand: "none",
  RequestTTY: "no",
});

/** A live master greets whoever connects. */
const isListening = (path: string) =>
  new Promise<boolean>((resolve) => {
    const socket = connect(path);
    socket.on("data", () => (resolve(true), socket.destroy()));
    socket.on("error", () => {}).on("close", () => resolve(false));
  });

export async function execute(
  route: Route,
  socket: string,
  lost: Promise<Error>,
  command: string,
): Promise<Link> {
  // Turned away by the master, `ssh` would connect by itself, without our rules. The ProxyCommand prevents that.
  const ours = { ...unattended(socket), ControlMaster: "no", ProxyCommand: "false", LogLevel: "QUIET" };
  const child = spawn(route.invocation.program, [...argumentsOf(route.invocation, [], ours), command], {
    detached: true,
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !TERMINAL_VARIABLE.test(name))),
  });
  await once(child, "spawn");
  const { stdin, stdout, stderr } = child;
  for (const stream of [stdin, stdout, stderr]) stream.on("error", () => {}); // `ended` tells of it.
  const close = () => {
    stdin.end();
    stdout.destroy();
    stderr.destroy();
  };
  // 255 stands for a lost connection, but also for a command that was killed.
  const ended = once(child, "exit").then(async ([status]) =>
    status === 255 && !(await isListening(socket)) ? lost : undefined,
  );

  // Only output shows that the host has granted a session: our shells greet at once, and `ssh` itself is quiet.
  const waiting = new AbortController();
  const { signal } = waiting;
  const hasOutput = async (stream: typeof stdout) => {
    await once(stream, "readable", { signal });
    return stream.readableLength > 0;
  };
  const outputs = [stdout, stderr].map(hasOutput);
  const isStarted = await Promise.race([
    ...outputs.map(async (output) => (await output) || (await Promise.all(outputs)).includes(true)),
    sleep(route.timeoutSeconds * 1000, true, { signal }),
  ]).finally(() => waiting.abort());
  await Promise.allSettled(outputs);
  // A jump host's sshd leaves Nagle's algorithm on, and only the shell's input makes `ssh` send it a packet.
  const needsPrompting = route.jump !== undefined;
  if (isStarted) return { stdin, stdout, stderr, ended, close, needsPrompting };
  close();
  throw (await ended) ?? new Error("it refused the session");
}
