// oxlint-disable-next-line no-restricted-imports -- Needs `allowsPrograms`.
import { spawn } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { KeelsonError, messageOf, UnreachableError } from "../../../errors.ts";
import { existsSync, mkdtempSync, rmSync } from "../../../files.ts";
import { quote } from "../../script.ts";
import { withoutTokens } from "../config/options.ts";
import type { Route } from "../config/route.ts";
import type { Attempt } from "../dialer.ts";
import { NeedsAnswer } from "../failures.ts";
import type { Dialogue } from "../questions.ts";
import { StepTimer } from "../step-timer.ts";
import { serveAskpass } from "./askpass.ts";
import { argumentsOf } from "./invocation.ts";
import { Log } from "./log.ts";
import { Prompts, type Answerers } from "./prompts.ts";
import { execute, unattended, type Master } from "./session.ts";

/** Runs a command until our end of its input closes, even by our death. Then it ends all that it started. */
const TETHER = `
  exec 3<&0; folder=$1; shift
  (read _ <&3; trap '' TERM; kill 0; rm -rf "$folder") >/dev/null 2>&1 &
  exec "$@" </dev/null 3<&-`;
const POLL_MS = 5;
const NOT_FOUND = 127;

function tunnelCommand({ invocation }: Route, via: Master): string {
  const { ControlPath } = unattended(via.socket);
  const words = [
    invocation.program,
    "-F",
    "none",
    "-o",
    `ControlPath=${ControlPath}`,
    "-o",
    "ProxyCommand=false",
  ];
  return `${withoutTokens(words.map(quote).join(" "))} -W '[%h]:%p' jump`;
}

const masterOptions = (route: Route, socket: string, via: Master | undefined, dialogue: Dialogue) => ({
  ...unattended(socket),
  ControlMaster: "yes",
  LogLevel: "DEBUG1",
  ProxyCommand: via && tunnelCommand(route, via),
  ServerAliveInterval: String(route.keepaliveSeconds),
  // With these, `ssh` refuses a changed key whatever the user's settings, and leaves a new one to us.
  StrictHostKeyChecking: "ask",
  BatchMode: "no",
  NoHostAuthenticationForLocalhost: "no",
  UpdateHostKeys: "no",
  FingerprintHash: "sha256",
  NumberOfPasswordPrompts: "3",
  PasswordAuthentication: dialogue.suits("password") ? undefined : "no",
  KbdInteractiveAuthentication: dialogue.suits("keyboard-interactive") ? undefined : "no",
});

/** Logs in with the system's `ssh`, as a master in a private folder. */
export const systemAttempt =
  (answerers: Answerers): Attempt<Master> =>
  (route, via, signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const { invocation } = route;
      const folder = mkdtempSync(join(tmpdir(), "keelson-"));
      const socket = join(folder, "control");
      const log = new Log(route);
      const prompts = new Prompts(route, answerers);
      const failure = (reason?: string) =>
        log.failure(
          { hasSentPassword: prompts.dialogue.hasSentPassword, problems: prompts.problems },
          via?.lostBy() ? `its jump host is gone. ${via.lostBy()?.message}` : reason,
        );
      const timer = new StepTimer(route.timeoutSeconds, (reason) => stop(failure(reason)));
      const askpass = serveAskpass(
        join(folder, "askpass"),
        (prompt, kind) => timer.patiently(prompts.answer(prompt, kind)),
        (error) =>
          stop(
            error instanceof KeelsonError || error instanceof NeedsAnswer ? error : failure(messageOf(error)),
          ),
      );
      const words = argumentsOf(invocation, ["-N"], masterOptions(route, socket, via, prompts.dialogue));
      // A session of its own keeps the terminal, and its Ctrl-C, away from `ssh`.
      const child = spawn("/bin/sh", ["-c", TETHER, "sh", folder, invocation.program, ...words], {
        detached: true,
        stdio: ["pipe", "ignore", "pipe"],
        env: { ...process.env, ...askpass.environment },
      });
      const end = () => void child.stdin.destroy();
      function stop(error: unknown): void {
        reject(error);
        end();
      }
      signal.addEventListener("abort", end);
      createInterface({ input: child.stderr }).on("line", (line) => {
        if (line.startsWith("debug1: ")) timer.restart();
        log.hear(line);
      });

      let lostBy: UnreachableError | undefined;
      const lost = new Promise<UnreachableError>((settle) => {
        child.on("error", (error) => log.hear(error.message));
        child.once("close", (status) => {
          timer.stop();
          clearInterval(poll);
          askpass.close();
          signal.removeEventListener("abort", end);
          rmSync(folder, { recursive: true, force: true });
          lostBy =
            status === NOT_FOUND
              ? new UnreachableError(`Could not run ${invocation.program}`, {
                  hint: "Install OpenSSH's client.",
                })
              : failure();
          reject(lostBy);
          settle(lostBy);
        });
      });
      // The socket appears once the login has succeeded.
      const poll = setInterval(() => {
        if (!existsSync(socket)) return;
        clearInterval(poll);
        timer.stop();
        log.loggedIn();
        resolve({
          socket,
          end,
          lostBy: () => lostBy,
          execute: (command) => execute(route, socket, lost, command),
        });
      }, POLL_MS);
    });
