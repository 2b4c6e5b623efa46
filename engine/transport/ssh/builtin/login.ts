import { connect, Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Algorithms, Client } from "ssh2";
import type { UnreachableError } from "../../../errors.ts";
import { ALGORITHMS, keyTypeOf } from "../config/algorithms.ts";
import type { Route } from "../config/route.ts";
import type { Attempt } from "../dialer.ts";
import { connectionError, printable, throttlingBy, type Step } from "../failures.ts";
import type { HostKeys } from "../host-keys.ts";
import { hostKeyOf } from "../known-hosts.ts";
import { Dialogue, type Questions } from "../questions.ts";
import { StepTimer } from "../step-timer.ts";
import { Authentication } from "./authentication.ts";
import type { Ssh2 } from "./key-files.ts";
import type { Keys } from "./keys.ts";
import { sessionOver, type Ssh2Session } from "./session.ts";

/** Recorded types of host key lead, or the server would show a key that we cannot check. */
function algorithmsFor({ algorithms, compresses }: Route, recordedTypes: readonly string[]): Algorithms {
  const { HostKeyAlgorithms: hostKeys } = algorithms;
  // Which key exchanges and ciphers ssh2 has, and their best order, depend on Node and the processor.
  const only = <Name>(allowed: readonly Name[], all: readonly Name[]) => ({
    remove: all.filter((name) => !allowed.includes(name)),
    append: [],
    prepend: [],
  });
  return {
    // ssh2's types predate ML-KEM.
    kex: only(algorithms.KexAlgorithms, ALGORITHMS.KexAlgorithms) as Algorithms["kex"],
    cipher: only(algorithms.Ciphers, ALGORITHMS.Ciphers),
    serverHostKey: [
      ...new Set([...hostKeys.filter((one) => recordedTypes.includes(keyTypeOf(one))), ...hostKeys]),
    ],
    hmac: [...algorithms.MACs],
    compress: compresses ? ["zlib@openssh.com", "none"] : ["none", "zlib@openssh.com"],
  };
}

const CLOSED = "the host closed the connection";
const RESET = "the connection was reset";
const REASONS = new Map([
  ["ECONNREFUSED", "the connection was refused"],
  ["ECONNRESET", RESET],
  ["EPIPE", RESET],
  ["EHOSTUNREACH", "there is no route to the host"],
  ["ENETUNREACH", "there is no route to the network"],
  ["ENOTFOUND", "the name does not resolve"],
  ["EAI_AGAIN", "the name server did not answer"],
]);

function reasonOf(error: NodeJS.ErrnoException & { level?: string }): string {
  if (error.level === "client-timeout") return "it stopped answering";
  if (error.message === "Connection lost before handshake") return CLOSED;
  return REASONS.get(error.code ?? "") ?? printable(error.message.replace("Handshake failed: ", ""));
}

function hangUp(client: Client, socket: Duplex, step: Step): void {
  if (step === "connect") return void socket.destroy();
  client.end();
  if (socket instanceof Socket) socket.unref().destroySoon();
}

/** Connects, checks the host's key and authenticates, all in our own process. */
export const ssh2Attempt =
  (ssh2: Ssh2, keys: Keys, hostKeys: HostKeys, questions: Questions): Attempt<Ssh2Session> =>
  async (route, via, signal) => {
    const { address, port, family } = route;
    const offer = await keys.offerFor(route);
    const algorithms = algorithmsFor(route, hostKeys.recordedTypes(route));
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const client = new ssh2.Client();
      const socket = via?.tunnel(address, port) ?? connect({ host: address, port, family, noDelay: true });
      const timer = new StepTimer(route.timeoutSeconds, fail);
      const dialogue = new Dialogue(route, questions);
      const authentication = new Authentication(route, offer.credentials, dialogue, {
        deny: fail,
        interrupt: stop,
        patiently: (work) => timer.patiently(work),
      });
      const problems = [...offer.problems];
      let step: Step = "connect";
      let greeting = "";
      let lostBy: UnreachableError | undefined;

      function stop(error: unknown): void {
        reject(error);
        socket.destroy();
      }
      function fail(reason: string): void {
        const { tried, accepted } = authentication;
        const wantsKerberos = [accepted, route.methods].every((list) => list.includes("gssapi-with-mic"));
        const hasMoreToTry = (offer.omitsForeignKeys || wantsKerberos) && !dialogue.hasSentPassword;
        lostBy ??= connectionError(route, {
          step,
          reason: via?.lostBy() ? `its jump host is gone. ${via.lostBy()?.message}` : reason,
          tried,
          problems,
          throttling: reason === CLOSED || reason === RESET ? throttlingBy(greeting) : undefined,
          suitsSystemSsh: step === "login" ? hasMoreToTry : reason.startsWith("no matching"),
        });
        stop(lostBy);
      }
      function advance(next: Step): void {
        if (step === "ready") return; // Keys are exchanged again from time to time.
        step = next;
        if (next === "ready") timer.stop();
        else timer.restart();
      }
      const end = () => hangUp(client, socket, step);
      signal.addEventListener("abort", end);
      // These listeners come before ssh2's, so that the reason is known by the time that channels close.
      socket
        .once("data", (bytes: Buffer) => (greeting = bytes.toString("latin1", 0, 40)))
        .once("close", () => {
          timer.stop();
          signal.removeEventListener("abort", end);
          fail(CLOSED);
        });

      client
        .on("connect", () => advance("handshake"))
        .on("handshake", () => advance("login"))
        .on("change password", () => fail("the password has expired"))
        .on("ready", () => {
          advance("ready");
          resolve(sessionOver(client, () => lostBy, end));
        })
        .on("error", (error) => {
          if (error.level === "agent") return void problems.push(`The agent did not sign: ${error.message}`);
          if ("syscall" in error && error.syscall === "getaddrinfo") step = "lookup";
          fail(reasonOf(error));
        })
        .connect({
          sock: socket,
          username: route.user,
          algorithms,
          readyTimeout: 0,
          keepaliveInterval: route.keepaliveSeconds * 1000,
          keepaliveCountMax: Math.max(route.keepaliveCount, 1),
          hostVerifier(blob: Buffer) {
            try {
              hostKeys.verify(route, hostKeyOf(blob));
              return true;
            } catch (error) {
              reject(error);
              return false;
            }
          },
          authHandler(accepted: readonly string[] | null, isPartial, next) {
            // An agent may wait for a touch or a confirmation, so each credential gets the whole time.
            timer.restart();
            authentication
              .next(accepted, isPartial)
              .then((method) => method && !socket.destroyed && next(method))
              .catch(stop);
          },
        });
    });
  };
