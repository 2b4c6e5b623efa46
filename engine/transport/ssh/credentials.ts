import { existsSync, readFileSync } from "node:fs";
import type { AnyAuthMethod, ParsedKey } from "ssh2";
import { messageOf } from "../../errors.ts";
import { within } from "../waiting.ts";
import { cached } from "./cached.ts";
import type { SshSettings } from "./settings.ts";

/** The library is slow to load, so it is handed in by whoever first needs it. */
export type Ssh2 = typeof import("ssh2");

export interface Credential {
  /** Completes "Tried ...". */
  readonly label: string;
  readonly method: AnyAuthMethod;
}

/** What to offer a host, in order, and why other things could not be offered. */
export interface Offer {
  readonly credentials: readonly Credential[];
  readonly problems: readonly string[];
}

function readKey(ssh2: Ssh2, path: string): ParsedKey | Error {
  try {
    // Keys in OpenSSH's format come back as a list.
    return [ssh2.utils.parseKey(readFileSync(path))].flat()[0] ?? new Error("it holds no key");
  } catch (error) {
    return new Error(existsSync(path) ? messageOf(error) : "there is no such file");
  }
}

const keyProblem = (error: Error) =>
  /passphrase/i.test(error.message) ? "it is encrypted, so load it with ssh-add" : error.message;

const keysInAgent = (ssh2: Ssh2, socket: string) =>
  new Promise<ParsedKey[]>((resolve, reject) => {
    new ssh2.OpenSSHAgent(socket).getIdentities((error, keys = []) =>
      error
        ? reject(error)
        : resolve(keys.filter((key): key is ParsedKey => typeof key === "object" && "type" in key)),
    );
  });

/** ssh2 offers all of an agent's keys in turn; showing it one at a time leaves the choice and order to us. */
function agentWith(ssh2: Ssh2, socket: string, key: ParsedKey) {
  const agent = new ssh2.OpenSSHAgent(socket);
  agent.getIdentities = (done) => done(undefined, [key]);
  return agent;
}

/** The keys of a run. Each file is parsed once, and each agent asked once, for all hosts. */
export class Credentials {
  readonly #ssh2: Ssh2;
  readonly #keyAt = cached((path) => readKey(this.#ssh2, path));
  readonly #keysIn = cached((socket) => keysInAgent(this.#ssh2, socket));

  constructor(ssh2: Ssh2) {
    this.#ssh2 = ssh2;
  }

  async offerFor(settings: SshSettings): Promise<Offer> {
    const { user: username, password } = settings;
    const problems: string[] = [];
    const credentials = settings.usesKeys ? await this.#keys(settings, problems) : [];
    if (password !== undefined) {
      credentials.push({ label: "the password", method: { type: "password", username, password } });
    }
    return { credentials, problems };
  }

  /** Named keys go first, because a server hangs up after a few wrong ones. */
  async #keys(settings: SshSettings, problems: string[]): Promise<Credential[]> {
    const { user: username, agentSocket = "", keysAreNamed } = settings;
    const inAgent = new Set(await this.#agentKeys(settings, problems));
    const viaAgent = (key: ParsedKey, label = `the agent's key ${key.comment || key.type}`): Credential => ({
      label,
      method: { type: "agent", username, agent: agentWith(this.#ssh2, agentSocket, key) },
    });

    const files = settings.keyFiles.flatMap((path): Credential[] => {
      if (!keysAreNamed && !existsSync(path)) return [];
      const key = this.#keyAt(path);
      const known = key instanceof Error ? this.#keyAt(`${path}.pub`) : key;
      const held = [...inAgent].find(
        (candidate) => !(known instanceof Error) && candidate.getPublicSSH().equals(known.getPublicSSH()),
      );
      if (held) inAgent.delete(held);
      if (!(key instanceof Error) && key.isPrivateKey()) {
        return [{ label: `the key ${path}`, method: { type: "publickey", username, key } }];
      }
      if (held) return [viaAgent(held, `the key ${path} in the agent`)];
      problems.push(
        `Could not use ${path}: ${key instanceof Error ? keyProblem(key) : "it is a public key"}`,
      );
      return [];
    });
    const others = settings.identitiesOnly ? [] : [...inAgent].map((key) => viaAgent(key));
    return keysAreNamed ? [...files, ...others] : [...others, ...files];
  }

  async #agentKeys({ agentSocket, timeoutSeconds }: SshSettings, problems: string[]): Promise<ParsedKey[]> {
    if (agentSocket === undefined) return [];
    try {
      return await within(timeoutSeconds, this.#keysIn(agentSocket), () => new Error("it did not answer"));
    } catch (error) {
      problems.push(`Could not use the agent at ${agentSocket}: ${messageOf(error)}`);
      return [];
    }
  }
}
