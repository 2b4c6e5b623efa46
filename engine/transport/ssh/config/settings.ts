import { isIPv6, SocketAddress } from "node:net";
import { userInfo } from "node:os";
import { KeelsonError } from "../../../errors.ts";
import { parseAddress, parsePort, parseWholeNumber } from "../../target.ts";
import { expandHome, type Surroundings } from "../surroundings.ts";
import { allowedAlgorithms, type AllowedAlgorithms } from "./algorithms.ts";
import { hostNameOf } from "./files.ts";
import type { Options } from "./options.ts";
import { isSupported } from "./support.ts";

/** What the options say about one login. */
export interface LoginSettings {
  readonly address: string;
  readonly port: number;
  readonly family: 0 | 4 | 6;
  readonly user: string;
  readonly timeoutSeconds: number;
  readonly keepaliveSeconds: number;
  readonly keepaliveCount: number;
  readonly compresses: boolean;
  readonly algorithms: AllowedAlgorithms;
  readonly leastRsaBits: number;

  /** The ways of logging in that are turned on, by their names in the protocol. */
  readonly methods: readonly string[];
  /** Whether the user named `keyFiles`, which are otherwise OpenSSH's defaults. */
  readonly keysAreNamed: boolean;
  readonly keyFiles: readonly string[];
  readonly identitiesOnly: boolean;
  readonly agentSocket: string | undefined;

  readonly hostKeyAlias: string | undefined;
  readonly unknownHostKey: "refuse" | "ask" | "accept";
  readonly mayAsk: boolean;
  /** New keys go to the first. */
  readonly userKnownHosts: readonly [string, ...string[]];
  readonly globalKnownHosts: readonly string[];
  readonly hashesKnownHosts: boolean;

  /** What ssh2 cannot honour. Each completes "because of ...". */
  readonly beyondSsh2: readonly string[];
}

const DEFAULT_KEY_FILES = ["ed25519", "ecdsa", "rsa", "ed25519_sk", "ecdsa_sk"].map(
  (type) => `~/.ssh/id_${type}`,
);
const UNKNOWN_KEY = {
  yes: "refuse",
  true: "refuse",
  ask: "ask",
  "accept-new": "accept",
  no: "accept",
  off: "accept",
  false: "accept",
} as const;
const SECONDS_IN: Readonly<Record<string, number>> = { m: 60, h: 3600, d: 86400 };

/** `90`, `1m30s` or `none`. */
function parseDuration(text: string): number | undefined {
  if (text === "none") return 0;
  if (!/^(\d+[smhd])*\d*$/.test(text)) return undefined;
  const parts = [...text.matchAll(/(\d+)(\D?)/g)];
  const seconds = parts.reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (SECONDS_IN[unit] ?? 1),
    0,
  );
  return seconds <= 86400 ? seconds : undefined;
}

/** OpenSSH looks an IPv6 address up in known_hosts by its shortest spelling. */
const canonical = (address: string) =>
  isIPv6(address) && !address.includes("%")
    ? new SocketAddress({ address, family: "ipv6" }).address
    : address;

function methodsOf(options: Options): string[] {
  const isOn = {
    publickey: !/^(no|false)$/i.test(options.text("PubkeyAuthentication") ?? ""),
    password: options.flag("PasswordAuthentication") ?? true,
    "keyboard-interactive": options.flag("KbdInteractiveAuthentication") ?? true,
    "gssapi-with-mic": options.flag("GSSAPIAuthentication") ?? false,
  };
  const preferred = options.text("PreferredAuthentications")?.split(",");
  return Object.entries(isOn).flatMap(([name, on]) =>
    on && (preferred?.includes(name) ?? true) ? name : [],
  );
}

export function loginSettingsOf(
  host: string,
  options: Options,
  surroundings: Surroundings,
  defaultTimeoutSeconds: number,
): LoginSettings {
  const { environment } = surroundings;
  const address = canonical(
    options.one("HostName", "an address", () => parseAddress(hostNameOf(options, host))) ?? host,
  );
  const port = options.one("Port", "a port from 1 to 65535", parsePort) ?? 22;
  const user = options.text("User") ?? userInfo().username;
  const hostKeyAlias = options.one(
    "HostKeyAlias",
    "a host name",
    (text) => /^[^\s,*?!#|@]+$/.exec(text)?.[0],
  );
  const algorithms = allowedAlgorithms(options);
  const beyondSsh2 = [
    ...options.effective().filter((option) => !isSupported(option)),
    ...Object.entries(algorithms).flatMap(([name, allowed]) => (allowed.length > 0 ? [] : options.all(name))),
  ].map(({ name, origin }) => `${name} in ${origin}`);

  const tokens: Readonly<Record<string, string>> = {
    "%": "%",
    d: surroundings.home,
    h: address,
    k: hostKeyAlias ?? host,
    n: host,
    p: String(port),
    r: user,
    get u() {
      return userInfo().username;
    },
  };
  const expand = (text: string) =>
    text.replace(/%(.?)|\$\{(\w+)\}|^~[^/]/g, (whole, token?: string, variable?: string) => {
      const value = variable ? environment[variable] : tokens[token ?? ""];
      if (value !== undefined) return value;
      if (!/^(%[CijLl]|~.)$/.test(whole)) {
        throw new KeelsonError(`Cannot fill in ${whole} in the SSH setting '${text}'`);
      }
      beyondSsh2.push(`the path ${text}`);
      return whole;
    });
  const paths = (texts: readonly string[]) => [
    ...new Set(texts.filter((text) => text !== "none").map((text) => expandHome(expand(text), surroundings))),
  ];
  const count = (name: string) => options.one(name, "a number", (text) => parseWholeNumber(text, 0, 86400));
  const seconds = (name: string) => options.one(name, "a number of seconds", parseDuration);

  const identityFiles = options.all("IdentityFile").flatMap(({ values }) => values);
  const agent = surroundings.allowsAgent ? (options.text("IdentityAgent") ?? "SSH_AUTH_SOCK") : "none";
  const agentVariable = /^(?:\$(\w+)|(SSH_AUTH_SOCK))$/.exec(agent)?.slice(1).find(Boolean);
  const [knownHosts = "/dev/null", ...moreKnownHosts] = paths(
    options.all("UserKnownHostsFile")[0]?.values ?? ["~/.ssh/known_hosts", "~/.ssh/known_hosts2"],
  );
  return {
    address,
    port,
    family: options.choice("AddressFamily", { any: 0, inet: 4, inet6: 6 }) ?? 0,
    user,
    timeoutSeconds: seconds("ConnectTimeout") || defaultTimeoutSeconds,
    keepaliveSeconds: seconds("ServerAliveInterval") ?? 15,
    keepaliveCount: count("ServerAliveCountMax") ?? 3,
    compresses: options.flag("Compression") ?? false,
    algorithms,
    leastRsaBits: count("RequiredRSASize") ?? count("RSAMinSize") ?? 1024,
    methods: methodsOf(options),
    keysAreNamed: identityFiles.length > 0,
    keyFiles: paths(identityFiles.length > 0 ? identityFiles : DEFAULT_KEY_FILES),
    identitiesOnly: options.flag("IdentitiesOnly") ?? false,
    agentSocket: agentVariable ? environment[agentVariable] || undefined : paths([agent])[0],
    hostKeyAlias,
    unknownHostKey: options.choice("StrictHostKeyChecking", UNKNOWN_KEY) ?? "ask",
    mayAsk: !options.flag("BatchMode"),
    userKnownHosts: [knownHosts, ...moreKnownHosts],
    globalKnownHosts: paths(
      options.all("GlobalKnownHostsFile")[0]?.values ?? [
        "/etc/ssh/ssh_known_hosts",
        "/etc/ssh/ssh_known_hosts2",
      ],
    ),
    hashesKnownHosts: options.flag("HashKnownHosts") ?? false,
    beyondSsh2,
  };
}
