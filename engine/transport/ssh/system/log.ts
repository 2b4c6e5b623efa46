import type { UnreachableError } from "../../../errors.ts";
import type { Route } from "../config/route.ts";
import { connectionError, printable, throttlingBy, type Step } from "../failures.ts";
import { changedKey, nameOf, refusal } from "../host-keys.ts";

const LINES_KEPT = 30;
const LINES_SHOWN = 4;
const HUNG_UP =
  /^((kex|ssh)_exchange_identification: |Connection (closed|reset) by |banner exchange: .*Broken pipe)/;
const GREETING = /^debug1: (?:Remote protocol|kex_exchange_identification: banner line \d+:) (.*)/;
const KEY_PROBLEM = /^(no such identity: |Load key |sign_and_send_pubkey: |Permissions \d+ for )/;
const CHATTER =
  /^(debug\d: |OpenSSH_|Authenticated to |Transferred: |Bytes per second|Warning: Permanently|@|$)/;

/** Follows what `ssh -v` says, to tell how far it got and why it ended. */
export class Log {
  step: Step = "connect";
  readonly #route: Route;
  readonly #tried: string[] = [];
  readonly #problems: string[] = [];
  #said: string[] = [];
  #fingerprint = "a key";
  #greeting = "";

  constructor(route: Route) {
    this.#route = route;
  }

  hear(line: string): void {
    if (KEY_PROBLEM.test(line)) this.#problems.push(printable(line).replace(/\.$/, ""));
    else if (!CHATTER.test(line)) this.#said = [...this.#said, printable(line)].slice(-LINES_KEPT);
    if (this.step === "ready") return;
    this.#fingerprint =
      /^debug1: Server host (?:key|certificate): (\S+ [^\s,]+)/.exec(line)?.[1] ?? this.#fingerprint;
    const [, key, type] = /^debug1: Offering public key: (.*?) (\S+) (?:SHA256|MD5):/.exec(line) ?? [];
    if (key) this.#tried.push(`the ${type?.endsWith("-CERT") ? "certificate" : "key"} ${key}`);
    if (line === "debug1: Next authentication method: gssapi-with-mic") this.#tried.push("Kerberos");
    this.#greeting ||= GREETING.exec(line)?.[1] ?? "";
    if (line.startsWith("ssh: Could not resolve hostname")) this.step = "lookup";
    if (line.startsWith("debug1: Local version string")) this.step = "handshake";
    if (line.startsWith("debug1: SSH2_MSG_SERVICE_ACCEPT")) [this.step, this.#said] = ["login", []];
  }

  loggedIn(): void {
    [this.step, this.#said] = ["ready", []];
  }

  /** `reason` is ours, if it was we who gave up. */
  failure(
    login: { hasSentPassword: boolean; problems: readonly string[] },
    reason?: string,
  ): UnreachableError {
    const route = this.#route;
    const said = this.#said.join("\n");
    const shown = { route, name: nameOf(route), fingerprint: this.#fingerprint };
    if (this.step === "handshake") {
      const [, file, line] = /^Offending \S+ key in (.*):(\d+)$/m.exec(said) ?? [];
      if (file) return changedKey(shown, { file, line: Number(line) });
      if (/ revoked/.test(said)) return refusal(shown, "is revoked");
    }
    const isTunnelRefused = said.includes("Stdio forwarding request failed");
    const hasHungUp = said !== "" && this.#said.every((line) => HUNG_UP.test(line));
    const ending = this.#said
      .slice(-LINES_SHOWN)
      .join(" ")
      .replace(/^ssh: |\.$/g, "")
      .replace(/^client_loop: .*(Broken pipe|reset by peer)$/, "the connection was reset");
    return connectionError(route, {
      step: isTunnelRefused ? "connect" : this.step,
      reason: reason ?? (isTunnelRefused ? "the jump host did not get through" : ending || "ssh ended"),
      tried: [...this.#tried, ...(login.hasSentPassword ? ["the password"] : [])],
      problems: [...login.problems, ...this.#problems],
      throttling: hasHungUp && !reason ? throttlingBy(this.#greeting) : undefined,
    });
  }
}
