import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UnreachableError } from "../../errors.ts";
import { quote } from "../script.ts";
import type { ConnectionOptions } from "../transport.ts";
import { Turns } from "../waiting.ts";
import { cached } from "./cached.ts";
import {
  fingerprintOf,
  knownHostsLine,
  parseKnownHosts,
  recordedName,
  type HostKey,
  type KnownHost,
} from "./known-hosts.ts";
import type { SshSettings } from "./settings.ts";

const nameOf = ({ hostKeyAlias, address, port }: SshSettings) =>
  hostKeyAlias?.toLowerCase() ?? recordedName(address, port);

const placeOf = ({ file, line }: KnownHost) => (line === undefined ? file : `${file}:${line}`);

const textOf = (file: string) => (existsSync(file) ? readFileSync(file, "utf8") : "");

const refusal = (settings: SshSettings, key: HostKey, problem: string, hint?: string) =>
  new UnreachableError(
    `The host key of ${settings.hostName} (${nameOf(settings)}) ${problem}. It offered ${fingerprintOf(key)}`,
    { hint },
  );

/** Decides which host keys to trust, for all the hosts of a run. */
export class HostKeys {
  readonly #options: ConnectionOptions;
  readonly #questions = new Turns();
  readonly #declined = new Set<string>();
  readonly #entriesIn = cached((file) => {
    try {
      return parseKnownHosts(textOf(file), file);
    } catch (cause) {
      throw new UnreachableError(`Could not read the host keys in ${file}: ${messageOf(cause)}`, { cause });
    }
  });

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  /** The types of key that could prove this host's identity. */
  recordedTypes(settings: SshSettings): string[] {
    const recorded = this.#recorded(settings, nameOf(settings));
    return (recorded.length > 0 ? recorded : this.#recordedWithoutPort(settings)).map(({ type }) => type);
  }

  /** True if `key` is trusted, false if that is for `ask` to find out, and an error if it is refused. */
  verify(settings: SshSettings, key: HostKey): boolean {
    const isKey = ({ blob }: HostKey) => blob.equals(key.blob);
    const sameKey = this.#entries(settings).filter(isKey);
    const revoked = sameKey.find(({ marker }) => marker === "@revoked");
    if (revoked) throw refusal(settings, key, `is revoked in ${placeOf(revoked)}`);

    const name = nameOf(settings);
    if (sameKey.some(({ marker, matches }) => !marker && matches(name))) return true;
    const [other] = this.#recorded(settings, name);
    if (other) {
      const hint = `Someone may be intercepting the connection. If the host was reinstalled, forget its old key: ssh-keygen -R ${quote(name)} -f ${quote(other.file)}`;
      throw refusal(settings, key, `has changed from the one in ${placeOf(other)}`, hint);
    }
    if (this.#recordedWithoutPort(settings).some(isKey)) return true;

    const unknown = `is not in ${settings.userKnownHosts[0]}`;
    if (settings.unknownHostKey === "refuse") {
      throw refusal(settings, key, unknown, "StrictHostKeyChecking is on, so add the key to that file.");
    }
    if (settings.unknownHostKey === "accept" || this.#options.acceptNewHostKeys) {
      this.#options.warn?.(`Trusting the new host key of ${settings.hostName}: ${fingerprintOf(key)}`);
      this.#record(settings, key);
      return true;
    }
    if (this.#declined.has(name)) throw refusal(settings, key, "was not accepted");
    if (this.#options.ask && settings.mayAsk) return false;
    throw refusal(settings, key, unknown, "Add it there, or pass --accept-new-host-keys to trust it.");
  }

  /** Asks about one key at a time, and about each only once. Rejects unless the key is then trusted. */
  ask(settings: SshSettings, key: HostKey): Promise<void> {
    return this.#questions.take(async () => {
      if (this.verify(settings, key)) return;
      const question = `${settings.hostName} (${nameOf(settings)}) has the unknown host key ${fingerprintOf(key)}. Trust it? (yes/no)`;
      const answer = await this.#options.ask?.(question, { secret: false });
      if (/^y(es)?$/i.test(answer?.trim() ?? "")) return this.#record(settings, key);
      this.#declined.add(nameOf(settings));
      throw refusal(settings, key, "was not accepted");
    });
  }

  #entries({ userKnownHosts, globalKnownHosts }: SshSettings): KnownHost[] {
    return [...userKnownHosts, ...globalKnownHosts].flatMap(this.#entriesIn);
  }

  #recorded(settings: SshSettings, name: string): KnownHost[] {
    return this.#entries(settings).filter(({ marker, matches }) => !marker && matches(name));
  }

  /** OpenSSH also accepts, on any port, a key that is recorded for the bare name. */
  #recordedWithoutPort(settings: SshSettings): KnownHost[] {
    return settings.hostKeyAlias ? [] : this.#recorded(settings, recordedName(settings.address, 22));
  }

  #record(settings: SshSettings, key: HostKey): void {
    const [file] = settings.userKnownHosts;
    const line = knownHostsLine(nameOf(settings), key, settings.hashesKnownHosts);
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      const before = textOf(file);
      appendFileSync(file, before === "" || before.endsWith("\n") ? line : `\n${line}`);
    } catch (error) {
      this.#options.warn?.(`Could not record the host key of ${settings.hostName}: ${messageOf(error)}`);
    }
    this.#entriesIn(file).push(
      ...parseKnownHosts(line, file).map((entry) => ({ ...entry, line: undefined })),
    );
  }
}
