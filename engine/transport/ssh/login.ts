import { connect, isIPv6, type Socket } from "node:net";
import type { Algorithms, Client, ServerHostKeyAlgorithm } from "ssh2";
import { UnreachableError } from "../../errors.ts";
import type { Offer, Ssh2 } from "./credentials.ts";
import type { HostKeys } from "./host-keys.ts";
import { hostKeyOf, type HostKey } from "./known-hosts.ts";
import type { SshSettings } from "./settings.ts";

export interface LoginRequest {
  readonly ssh2: Ssh2;
  readonly settings: SshSettings;
  readonly offer: Offer;
  readonly hostKeys: HostKeys;
  /** Hangs up, during the login or at any time after. */
  readonly signal: AbortSignal;
}

/** An authenticated connection. */
export interface Session {
  readonly client: Client;
  /** Why the connection ended, once it has. */
  readonly lostBy: () => UnreachableError | undefined;
}

const HOST_KEY_ALGORITHMS: readonly ServerHostKeyAlgorithm[] = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
];

/** ssh2's defaults without SHA-1. Recorded types lead, or the server would show a key that we cannot check. */
function algorithmsFor({ compresses }: SshSettings, recordedTypes: readonly string[]): Algorithms {
  const isRecorded = (name: string) => recordedTypes.includes(name.startsWith("rsa-") ? "ssh-rsa" : name);
  return {
    serverHostKey: [...new Set([...HOST_KEY_ALGORITHMS.filter(isRecorded), ...HOST_KEY_ALGORITHMS])],
    hmac: [
      "hmac-sha2-256-etm@openssh.com",
      "hmac-sha2-512-etm@openssh.com",
      "hmac-sha2-256",
      "hmac-sha2-512",
    ],
    compress: compresses ? ["zlib@openssh.com", "none"] : ["none", "zlib@openssh.com"],
  };
}

const REASONS = new Map([
  ["ECONNREFUSED", "the connection was refused"],
  ["ECONNRESET", "the connection was reset"],
  ["EPIPE", "the connection was reset"],
  ["EHOSTUNREACH", "there is no route to the host"],
  ["ENETUNREACH", "there is no route to the network"],
  ["ENOTFOUND", "the name does not resolve"],
  ["EAI_AGAIN", "the name could not be looked up"],
]);

const reasonOf = (error: NodeJS.ErrnoException) =>
  REASONS.get(error.code ?? "") ?? error.message.replace("Handshake failed: ", "");

const placeOf = ({ hostName, address, port }: SshSettings) =>
  `${hostName} (${isIPv6(address) ? `[${address}]` : address}:${port})`;

function hangUp(client: Client, socket: Socket): void {
  if (socket.connecting) return void socket.destroy();
  client.end();
  socket.destroySoon();
  socket.unref();
}

/** One try. It resolves with the host's key instead if the user has to be asked about that. */
function attempt({ ssh2, settings, offer, hostKeys, signal }: LoginRequest) {
  signal.throwIfAborted();
  const { address, port, family, user, timeoutSeconds } = settings;
  const algorithms = algorithmsFor(settings, hostKeys.recordedTypes(settings));
  return new Promise<Session | HostKey>((resolve, reject) => {
    const client = new ssh2.Client();
    const socket = connect({ host: address, port, family, noDelay: true });
    const untried = [...offer.credentials];
    const tried: string[] = [];
    const problems = [...offer.problems];
    let step: "connect" | "handshake" | "login" | "ready" = "connect";
    let lostBy: UnreachableError | undefined;

    function fail(reason: string): void {
      const place = placeOf(settings);
      const attempts = tried.length > 0 ? `Tried ${tried.join(", ")}` : "There was nothing to try";
      const messages = {
        connect: `Could not connect to ${place}: ${reason}`,
        handshake: `The SSH handshake with ${place} failed: ${reason}`,
        login: [`Could not log in to ${place} as ${user}: ${reason}`, attempts, ...problems].join(". "),
        ready: `Lost the connection to ${place}: ${reason}`,
      };
      const hint = step === "login" ? "Check ansible_user and ansible_ssh_private_key_file." : undefined;
      reject((lostBy ??= new UnreachableError(messages[step], { hint })));
      socket.destroy();
    }
    const timer = setTimeout(() => fail(`no answer in ${timeoutSeconds} s`), timeoutSeconds * 1000);
    const advance = (next: typeof step) => {
      if (step === "ready") return; // Keys are exchanged again from time to time.
      step = next;
      if (next === "ready") clearTimeout(timer);
      else timer.refresh();
    };
    const abort = () => hangUp(client, socket);
    signal.addEventListener("abort", abort);
    // This listener comes before ssh2's, so that the reason is known by the time that channels close.
    socket.once("close", () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
      fail("the host closed the connection");
    });

    client
      .on("connect", () => advance("handshake"))
      .on("handshake", () => advance("login"))
      .on("change password", () => fail("the password has expired"))
      .on("ready", () => {
        advance("ready");
        resolve({ client, lostBy: () => lostBy });
      })
      .on("error", (error) => {
        if (error.level === "agent") problems.push(`The agent did not sign: ${error.message}`);
        else fail(error.level === "client-timeout" ? "it stopped answering" : reasonOf(error));
      })
      .connect({
        sock: socket,
        username: user,
        algorithms,
        readyTimeout: 0,
        keepaliveInterval: settings.keepaliveSeconds * 1000,
        keepaliveCountMax: settings.keepaliveCount,
        hostVerifier(blob: Buffer) {
          try {
            const key = hostKeyOf(blob);
            if (hostKeys.verify(settings, key)) return true;
            resolve(key);
          } catch (error) {
            reject(error);
          }
          return false;
        },
        authHandler(accepted: readonly string[] | null, _isPartial, next) {
          for (let credential = untried.shift(); credential; credential = untried.shift()) {
            const { label, method } = credential;
            if (accepted && !accepted.includes(method.type === "agent" ? "publickey" : method.type)) continue;
            tried.push(label);
            // An agent may wait for a touch or a confirmation, so each credential gets the whole time.
            timer.refresh();
            return next(method);
          }
          // With nothing to offer, "none" at least tells what the host would accept.
          if (!accepted) return next({ type: "none", username: user });
          fail(`permission denied (the host accepts ${accepted.join(", ")})`);
        },
      });
  });
}

/** Connects, checks the host's key and authenticates. */
export async function logIn(request: LoginRequest): Promise<Session> {
  for (;;) {
    const outcome = await attempt(request);
    if ("client" in outcome) return outcome;
    // No connection waits for the answer: sshd would not keep it for long.
    await request.hostKeys.ask(request.settings, outcome);
  }
}
