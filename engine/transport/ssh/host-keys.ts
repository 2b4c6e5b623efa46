import { messageOf, UnreachableError } from "../../errors.ts";
import { quote } from "../script.ts";
import type { ConnectionOptions } from "../transport.ts";
import { cached } from "./cached.ts";
import type { Route } from "./config/route.ts";
import { NeedsAnswer } from "./failures.ts";
import {
  fingerprintOf,
  isShortRsa,
  knownHostsLine,
  parseKnownHosts,
  recordedName,
  type HostKey,
  type KnownHost,
} from "./known-hosts.ts";
import type { Questions } from "./questions.ts";
import type { Surroundings } from "./surroundings.ts";

/** A key that a host has shown. */
export interface Shown {
  readonly route: Route;
  /** The host's name in known_hosts. */
  readonly name: string;
  readonly fingerprint: string;
}

export const nameOf = ({ hostKeyAlias, address, port }: Route) =>
  hostKeyAlias?.toLowerCase() ?? recordedName(address, port);

const placeOf = ({ file, line }: Pick<KnownHost, "file" | "line">) =>
  line === undefined ? file : `${file}:${line}`;

export const refusal = ({ route, name, fingerprint }: Shown, problem: string, hint?: string) =>
  new UnreachableError(`The host key of ${route.hostName} (${name}) ${problem}. It offered ${fingerprint}`, {
    hint,
  });

export const changedKey = (shown: Shown, old: Pick<KnownHost, "file" | "line">, remedy?: string) =>
  refusal(
    shown,
    `has changed from the one in ${placeOf(old)}`,
    `Someone may be intercepting the connection. If the host was reinstalled, ${remedy ?? `forget its old key: ssh-keygen -R ${quote(shown.name)} -f ${quote(old.file)}`}`,
  );

/** Decides which host keys to trust, for all the hosts of a run. */
export class HostKeys {
  readonly #options: ConnectionOptions;
  readonly #surroundings: Surroundings;
  readonly #questions: Questions;
  /** The new keys of this run, by known_hosts file and name. */
  readonly #decisions = new Map<string, { digest: string | undefined; isTrusted: boolean }>();
  readonly #entriesIn = cached((file) => {
    try {
      return parseKnownHosts(this.#surroundings.read(file) ?? "", file);
    } catch (cause) {
      throw new UnreachableError(`Could not read the host keys in ${file}: ${messageOf(cause)}`, { cause });
    }
  });

  constructor(options: ConnectionOptions, surroundings: Surroundings, questions: Questions) {
    this.#options = options;
    this.#surroundings = surroundings;
    this.#questions = questions;
  }

  /** The types of key that could prove this host's identity. */
  recordedTypes(route: Route): string[] {
    const recorded = this.#recorded(route, nameOf(route));
    return (recorded.length > 0 ? recorded : this.#recordedWithoutPort(route)).map(({ type }) => type);
  }

  /** Where a certificate authority is trusted to vouch for this host. */
  authorityFor(route: Route): string | undefined {
    const names = [nameOf(route), recordedName(route.address, 22)];
    const entry = this.#entries(route).find(
      ({ marker, matches }) => marker === "@cert-authority" && names.some(matches),
    );
    return entry && placeOf(entry);
  }

  /** Throws unless `key` is trusted, and records it if it is new. */
  verify(route: Route, key: HostKey): void {
    const shown = { route, name: nameOf(route), fingerprint: fingerprintOf(key) };
    const isKey = ({ blob }: HostKey) => blob.equals(key.blob);
    const sameKey = this.#entries(route).filter(isKey);
    const revoked = sameKey.find(({ marker }) => marker === "@revoked");
    if (revoked) throw refusal(shown, `is revoked in ${placeOf(revoked)}`);
    if (isShortRsa(key, route.leastRsaBits))
      throw refusal(shown, `has fewer than ${route.leastRsaBits} bits`);

    if (sameKey.some(({ marker, matches }) => !marker && matches(shown.name))) return;
    const [other] = this.#recorded(route, shown.name);
    if (other) throw changedKey(shown, other, this.#options.hostKeys?.hints.changed);
    if (this.#recordedWithoutPort(route).some(isKey)) return;
    this.admit(shown);
    this.#record(route, key);
  }

  /** Throws unless a key that no known_hosts file holds may be trusted. Each is asked about only once. */
  admit(shown: Shown): void {
    const { route, name, fingerprint } = shown;
    const [file] = route.userKnownHosts;
    if (route.unknownHostKey === "refuse") {
      if (this.#options.hostKeys) throw refusal(shown, "is not known", this.#options.hostKeys.hints.unknown);
      throw refusal(shown, `is not in ${file}`, "StrictHostKeyChecking is on, so add the key to that file.");
    }
    const id = `${file} ${name}`;
    // The two clients spell the type of a key differently.
    const digest = fingerprint.split(" ").at(-1);
    const decision = this.#decisions.get(id);
    if (decision?.isTrusted === false) throw refusal(shown, "was not accepted");
    if (decision?.isTrusted && decision.digest === digest) return;
    if (decision) throw changedKey(shown, { file, line: undefined });

    if (route.unknownHostKey === "accept" || this.#options.acceptNewHostKeys) {
      this.#options.warn?.(`Trusting the new host key of ${route.hostName}: ${fingerprint}`);
      this.#decisions.set(id, { digest, isTrusted: true });
      return;
    }
    if (!this.#questions.canAsk(route)) {
      throw refusal(shown, `is not in ${file}`, "Add it there, or pass --accept-new-host-keys to trust it.");
    }
    throw new NeedsAnswer(() =>
      this.#questions.inTurn(async (ask) => {
        if (!this.#decisions.has(id)) {
          const question = `${route.hostName} (${name}) has the unknown host key ${fingerprint}. Trust it? (yes/no) `;
          const answer = await ask(question, { secret: false });
          this.#decisions.set(id, { digest, isTrusted: /^y(es)?$/i.test(answer.trim()) });
        }
        this.admit(shown);
      }),
    );
  }

  /** Adds to the file that takes new keys, on a new line. */
  append({ userKnownHosts: [file], hostName }: Route, text: string): void {
    try {
      const before = this.#surroundings.read(file) ?? "";
      this.#surroundings.append(file, before === "" || before.endsWith("\n") ? text : `\n${text}`);
    } catch (error) {
      this.#options.warn?.(`Could not record the host key of ${hostName}: ${messageOf(error)}`);
    }
  }

  #entries({ userKnownHosts, globalKnownHosts }: Route): KnownHost[] {
    return [...userKnownHosts, ...globalKnownHosts].flatMap(this.#entriesIn);
  }

  #recorded(route: Route, name: string): KnownHost[] {
    return this.#entries(route).filter(({ marker, matches }) => !marker && matches(name));
  }

  /** OpenSSH also accepts, on any port, a key that is recorded for the bare name. */
  #recordedWithoutPort(route: Route): KnownHost[] {
    return route.hostKeyAlias ? [] : this.#recorded(route, recordedName(route.address, 22));
  }

  #record(route: Route, key: HostKey): void {
    const [file] = route.userKnownHosts;
    const line = knownHostsLine(nameOf(route), key, route.hashesKnownHosts);
    this.append(route, line);
    this.#entriesIn(file).push(
      ...parseKnownHosts(line, file).map((entry) => ({ ...entry, line: undefined })),
    );
  }
}
