import type { AgentAuthMethod, ParsedKey, PublicKeyAuthMethod } from "ssh2";
import { messageOf } from "../../../errors.ts";
import { within } from "../../waiting.ts";
import { cached } from "../cached.ts";
import { keyTypeOf } from "../config/algorithms.ts";
import type { Route } from "../config/route.ts";
import { NeedsAnswer } from "../failures.ts";
import { hostKeyOf, isShortRsa } from "../known-hosts.ts";
import { lockedKey, type Questions } from "../questions.ts";
import type { Surroundings } from "../surroundings.ts";
import { agentWith, keysInAgent, type AgentKeys } from "./agent.ts";
import { readKeyFile, type KeyFile, type Ssh2 } from "./key-files.ts";

export interface Credential {
  /** Completes "Tried ...". */
  readonly label: string;
  readonly key: ParsedKey | undefined;
  /** `interrupt` ends the login, for a passphrase. */
  readonly method: (interrupt: (needed: NeedsAnswer) => void) => PublicKeyAuthMethod | AgentAuthMethod | void;
}

/** What to offer a host, in order, and why other things could not be offered. */
export interface Offer {
  readonly credentials: readonly Credential[];
  readonly problems: readonly string[];
  /** Whether the system's `ssh` would have more to offer. */
  readonly omitsForeignKeys: boolean;
}

const NO_AGENT: AgentKeys = { keys: [], holdsForeignKeys: false };

const isAllowed = (key: ParsedKey, { algorithms, leastRsaBits }: Route) =>
  algorithms.PubkeyAcceptedAlgorithms.map(keyTypeOf).includes(key.type) &&
  !isShortRsa(hostKeyOf(key.getPublicSSH()), leastRsaBits);

/** The keys of a run. Each file is parsed once, and each agent asked once, for all hosts. */
export class Keys {
  readonly #ssh2: Ssh2;
  readonly #surroundings: Surroundings;
  readonly #questions: Questions;
  readonly #fileAt = cached((path) => readKeyFile(this.#ssh2, this.#surroundings, path));
  readonly #keysIn = cached((socket) => keysInAgent(this.#ssh2, socket));

  constructor(ssh2: Ssh2, surroundings: Surroundings, questions: Questions) {
    this.#ssh2 = ssh2;
    this.#surroundings = surroundings;
    this.#questions = questions;
  }

  /** A certificate, or a key that the user named, which ssh2 cannot use. */
  foreignFileOf({ keyFiles, keysAreNamed }: Route): string | undefined {
    const candidates = [...keyFiles.map((path) => `${path}-cert.pub`), ...(keysAreNamed ? keyFiles : [])];
    return candidates.find((path) => this.#fileAt(path).kind === "foreign");
  }

  /** Named keys go first, because a server hangs up after a few wrong ones. */
  async offerFor(route: Route): Promise<Offer> {
    const { user: username, agentSocket = "", keysAreNamed, keyFiles } = route;
    if (!route.methods.includes("publickey"))
      return { credentials: [], problems: [], omitsForeignKeys: false };
    const problems: string[] = [];
    const agent = await this.#agentKeys(route, problems);
    const inAgent = new Set(agent.keys);
    const viaAgent = (key: ParsedKey, label = `the agent's key ${key.comment || key.type}`): Credential => ({
      label,
      key,
      method: () => ({ type: "agent", username, agent: agentWith(this.#ssh2, agentSocket, key) }),
    });

    const files = keyFiles.flatMap((path) => {
      const file = this.#fileAt(path);
      if (file.kind === "missing" && !keysAreNamed) return [];
      const half = "key" in file ? file : this.#fileAt(`${path}.pub`);
      const blob = "key" in half ? half.key?.getPublicSSH() : undefined;
      const held = [...inAgent].find((key) => blob?.equals(key.getPublicSSH()));
      if (held) inAgent.delete(held);
      if (held && file.kind !== "private") return viaAgent(held, `the key ${path} in the agent`);
      const credential = this.#fromFile(path, file, route);
      if (typeof credential !== "string") return credential;
      problems.push(credential);
      return [];
    });
    const others = route.identitiesOnly ? [] : [...inAgent].map((key) => viaAgent(key));
    const all = keysAreNamed ? [...files, ...others] : [...others, ...files];
    const barred = all.filter(({ key }) => key && !isAllowed(key, route));
    problems.push(
      ...barred.map(({ label }) => `PubkeyAcceptedAlgorithms or RequiredRSASize rules out ${label}`),
    );
    return {
      credentials: all.filter((credential) => !barred.includes(credential)),
      problems,
      omitsForeignKeys:
        agent.holdsForeignKeys ||
        barred.length > 0 ||
        keyFiles.some((path) => this.#fileAt(path).kind === "foreign"),
    };
  }

  /** A credential, or why there is none. */
  #fromFile(path: string, file: KeyFile, route: Route): Credential | string {
    const label = `the key ${path}`;
    const username = route.user;
    const direct = (key: ParsedKey): Credential => ({
      label,
      key,
      method: () => ({ type: "publickey", username, key }),
    });
    if (file.kind === "private") return direct(file.key);
    if (file.kind === "unreadable") return `Could not use ${path}: ${file.reason}`;
    if (file.kind !== "locked") {
      const reasons = {
        missing: "there is no such file",
        public: "it is a public key",
        foreign: "it takes ssh",
      };
      return `Could not use ${path}: ${reasons[file.kind]}`;
    }

    let passphrase = this.#questions.passphraseOf(path);
    const unlocked = passphrase?.text ? file.unlock(passphrase.text) : undefined;
    if (unlocked && !(unlocked instanceof Error)) return direct(unlocked);
    if (passphrase?.text === "" || !this.#questions.canAsk(route))
      return lockedKey(path, passphrase !== undefined);
    const needed = new NeedsAnswer(async () => {
      do passphrase = await this.#questions.askPassphrase(path, passphrase);
      while (passphrase.text && file.unlock(passphrase.text) instanceof Error);
    });
    const { key } = file;
    // Offered like an agent's key, it has to sign only once the host has shown that it wants this one.
    const method: Credential["method"] = (interrupt) => {
      if (!key) return interrupt(needed);
      const agent = agentWith(this.#ssh2, "", key);
      agent.sign = () => {
        interrupt(needed);
        return true;
      };
      return { type: "agent", username, agent };
    };
    return { label, key, method };
  }

  async #agentKeys({ agentSocket, timeoutSeconds }: Route, problems: string[]): Promise<AgentKeys> {
    if (agentSocket === undefined) return NO_AGENT;
    try {
      return await within(timeoutSeconds, this.#keysIn(agentSocket), () => new Error("it did not answer"));
    } catch (error) {
      problems.push(`Could not use the agent at ${agentSocket}: ${messageOf(error)}`);
      return NO_AGENT;
    }
  }
}
