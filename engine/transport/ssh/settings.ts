import { existsSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { didYouMean, KeelsonError } from "../../errors.ts";
import { parseAddress, parsePort, parseSeconds, parseWholeNumber, type SshTarget } from "../target.ts";
import { parseArguments, WITHOUT_CONFIG, type ConfigFile, type Option } from "./options.ts";

/** All that decides one SSH login. */
export interface SshSettings {
  readonly hostName: string;
  readonly address: string;
  readonly port: number;
  readonly family: 0 | 4 | 6;
  readonly user: string;
  readonly timeoutSeconds: number;
  readonly keepaliveSeconds: number;
  readonly keepaliveCount: number;
  readonly compresses: boolean;

  readonly usesKeys: boolean;
  /** Whether the user named `keyFiles`, which are otherwise OpenSSH's defaults. */
  readonly keysAreNamed: boolean;
  readonly keyFiles: readonly string[];
  readonly identitiesOnly: boolean;
  readonly agentSocket: string | undefined;
  readonly password: string | undefined;

  readonly hostKeyAlias: string | undefined;
  readonly unknownHostKey: "refuse" | "ask" | "accept";
  readonly mayAsk: boolean;
  /** New keys go to the first. */
  readonly userKnownHosts: readonly [string, ...string[]];
  readonly globalKnownHosts: readonly string[];
  readonly hashesKnownHosts: boolean;
}

const IMPLEMENTED = [
  "HostName",
  "Port",
  "AddressFamily",
  "User",
  "ConnectTimeout",
  "Compression",
  "ServerAliveInterval",
  "ServerAliveCountMax",
  "IdentityFile",
  "IdentitiesOnly",
  "IdentityAgent",
  "PubkeyAuthentication",
  "PasswordAuthentication",
  "PreferredAuthentications",
  "BatchMode",
  "HostKeyAlias",
  "StrictHostKeyChecking",
  "UserKnownHostsFile",
  "GlobalKnownHostsFile",
  "HashKnownHosts",
] as const;
type Implemented = (typeof IMPLEMENTED)[number];
const IS_IMPLEMENTED = new Set(IMPLEMENTED.map((name) => name.toLowerCase()));

/** These tune the `ssh` program itself, and have no bearing on where we log in, how safely, or what runs. */
const BESIDE_THE_POINT =
  /^(Control(Master|Path|Persist)|LogLevel|VisualHostKey|EscapeChar|AddKeysToAgent|UseKeychain|IgnoreUnknown|TCPKeepAlive|IPQoS)$/i;
/** Features that we lack, so turning them off asks for what we do anyway. */
const ALWAYS_OFF =
  /^(Forward(Agent|X11|X11Trusted)|Proxy(Jump|Command)|RequestTTY|CheckHostIP|UpdateHostKeys|VerifyHostKeyDNS|CanonicalizeHostname|GSSAPIDelegateCredentials|(GSSAPI|Hostbased|KbdInteractive|ChallengeResponse)Authentication)$/i;

function refuseUnsupported({ name, values, origin }: Option, isFromFile: boolean): void {
  if (IS_IMPLEMENTED.has(name.toLowerCase()) || BESIDE_THE_POINT.test(name)) return;
  if (ALWAYS_OFF.test(name) && /^(no|false|none)$/i.test(values.join(" "))) return;
  throw new KeelsonError(`The SSH option ${name} in ${origin} is not supported`, {
    hint: didYouMean(name, IMPLEMENTED) ?? (isFromFile ? WITHOUT_CONFIG : undefined),
  });
}

/** As in OpenSSH, the first value given for an option wins. */
class Options {
  readonly #byName = new Map<string, Option[]>();

  add(options: readonly Option[], isFromFile: boolean): void {
    for (const option of options) {
      const earlier = this.#byName.get(option.name.toLowerCase()) ?? [];
      if (earlier.length === 0) refuseUnsupported(option, isFromFile);
      this.#byName.set(option.name.toLowerCase(), [...earlier, option]);
    }
  }

  all(name: Implemented): readonly Option[] {
    return this.#byName.get(name.toLowerCase()) ?? [];
  }

  one<Setting>(name: Implemented, wanted: string, parse: (text: string) => Setting | undefined) {
    const [option] = this.all(name);
    if (!option) return undefined;
    const text = option.values.join(" ");
    const setting = parse(text);
    if (setting !== undefined) return setting;
    throw new KeelsonError(`${name} in ${option.origin} must be ${wanted}, not '${text}'`);
  }

  text(name: Implemented): string | undefined {
    return this.one(name, "text", String);
  }

  choice<const Setting>(name: Implemented, choices: Readonly<Record<string, Setting>>): Setting | undefined {
    const byWord = new Map(Object.entries(choices));
    return this.one(name, `one of ${[...byWord.keys()].join(", ")}`, (text) =>
      byWord.get(text.toLowerCase()),
    );
  }

  flag(name: Implemented): boolean | undefined {
    return this.choice(name, { yes: true, no: false, true: true, false: false });
  }
}

const expandHome = (path: string) => path.replace(/^~(?=\/|$)/, () => homedir());

/** Fills in ssh_config's `%h` and `${NAME}`. */
const expand = (text: string, tokens: Readonly<Record<string, string>>) =>
  text.replace(/%(.?)|\$\{(\w+)\}/g, (whole, token?: string, variable?: string) => {
    const value = variable ? process.env[variable] : token === "%" ? "%" : tokens[token ?? ""];
    if (value === undefined) throw new KeelsonError(`Cannot fill in ${whole} in the SSH setting '${text}'`);
    return value;
  });

function optionsOf(target: SshTarget, configAt: (path: string) => ConfigFile): Options {
  const given = parseArguments(target.sshArguments, `the SSH arguments of ${target.name}`);
  const options = new Options();
  options.add(given.options, false);
  const path = expandHome(given.configFile ?? "~/.ssh/config");
  if (given.configFile ? path !== "none" : existsSync(path)) {
    options.add(configAt(path).optionsFor(target.address, target.user ?? options.text("User")), true);
  }
  return options;
}

const DEFAULT_KEY_FILES = ["~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"];
const UNKNOWN_KEY = {
  yes: "refuse",
  true: "refuse",
  ask: "ask",
  "accept-new": "accept",
  no: "accept",
  off: "accept",
  false: "accept",
} as const;

/** Variables outrank the arguments for `ssh`, and those outrank the config file. */
export function settingsOf(
  target: SshTarget,
  configAt: (path: string) => ConfigFile,
  defaultTimeoutSeconds: number,
): SshSettings {
  const options = optionsOf(target, configAt);
  const address =
    options.one("HostName", "an address", (text) => parseAddress(expand(text, { h: target.address }))) ??
    target.address;
  const port = target.port ?? options.one("Port", "a port from 1 to 65535", parsePort) ?? 22;
  const user = target.user ?? options.text("User") ?? userInfo().username;
  const tokens = {
    h: address,
    n: target.address,
    p: String(port),
    r: user,
    d: homedir(),
    get u() {
      return userInfo().username;
    },
  };
  const path = (text: string) => expandHome(expand(text, tokens));
  const paths = (texts: readonly string[]) => texts.filter((text) => text !== "none").map(path);
  const count = (name: Implemented) =>
    options.one(name, "a number", (text) => parseWholeNumber(text, 0, 86400));
  const prefers = (method: string) =>
    options.text("PreferredAuthentications")?.split(",").includes(method) ?? true;

  const identityFiles = options.all("IdentityFile").flatMap(({ values }) => values);
  const keysAreNamed = target.privateKeyFile !== undefined || identityFiles.length > 0;
  const agent = options.text("IdentityAgent") ?? "SSH_AUTH_SOCK";
  const agentVariable = /^(?:\$(\w+)|(SSH_AUTH_SOCK))$/.exec(agent)?.slice(1).find(Boolean);
  const usesPassword = prefers("password") && (options.flag("PasswordAuthentication") ?? true);
  const strictness = options.choice("StrictHostKeyChecking", UNKNOWN_KEY) ?? "ask";
  const [knownHosts = "/dev/null", ...moreKnownHosts] = paths(
    options.all("UserKnownHostsFile")[0]?.values ?? ["~/.ssh/known_hosts", "~/.ssh/known_hosts2"],
  );
  return {
    hostName: target.name,
    address,
    port,
    family: options.choice("AddressFamily", { any: 0, inet: 4, inet6: 6 }) ?? 0,
    user,
    timeoutSeconds:
      target.timeoutSeconds ??
      options.one("ConnectTimeout", "a number of seconds", parseSeconds) ??
      defaultTimeoutSeconds,
    keepaliveSeconds: count("ServerAliveInterval") ?? 15,
    keepaliveCount: count("ServerAliveCountMax") ?? 3,
    compresses: options.flag("Compression") ?? false,
    usesKeys: prefers("publickey") && (options.flag("PubkeyAuthentication") ?? true),
    keysAreNamed,
    keyFiles: [
      ...(target.privateKeyFile === undefined ? [] : [expandHome(target.privateKeyFile)]),
      ...paths(keysAreNamed ? identityFiles : DEFAULT_KEY_FILES),
    ],
    identitiesOnly: options.flag("IdentitiesOnly") ?? false,
    agentSocket: agentVariable ? process.env[agentVariable] || undefined : paths([agent])[0],
    password: usesPassword ? target.password : undefined,
    hostKeyAlias: options.one("HostKeyAlias", "a host name", parseAddress),
    unknownHostKey: target.checksHostKey === false ? "accept" : strictness,
    mayAsk: !options.flag("BatchMode"),
    userKnownHosts: [knownHosts, ...moreKnownHosts],
    globalKnownHosts: paths(options.all("GlobalKnownHostsFile")[0]?.values ?? ["/etc/ssh/ssh_known_hosts"]),
    hashesKnownHosts: options.flag("HashKnownHosts") ?? false,
  };
}
