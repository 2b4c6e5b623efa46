import { didYouMean, KeelsonError } from "../errors.ts";
import type { Scope } from "../scope.ts";
import { kindOf, parseBoolean, toText } from "../values.ts";

export interface LocalTarget {
  readonly connection: "local";
  readonly name: string;
}

/** What the inventory and the command line say. SSH's own configuration fills the gaps on connecting. */
export interface SshTarget {
  readonly connection: "ssh";
  readonly name: string;
  readonly address: string;
  readonly port: number | undefined;
  readonly user: string | undefined;
  readonly privateKeyFile: string | undefined;
  readonly password: string | undefined;
  readonly checksHostKey: boolean | undefined;
  readonly timeoutSeconds: number | undefined;
  /** Arguments for `ssh`, as typed. */
  readonly sshArguments: string;
  /** The system's `ssh`, if the user asks for it. */
  readonly program: string | undefined;
}

/** How to reach one host. Targets with equal contents share a connection. */
export type Target = LocalTarget | SshTarget;

export interface Become {
  readonly user: string;
  readonly password?: string;
}

export interface TargetDefaults {
  readonly user?: string;
  readonly privateKeyFile?: string;
  readonly connection?: string;
  readonly password?: string;
}

const CONNECTIONS = new Map<string, Target["connection"]>([
  ["ssh", "ssh"],
  ["openssh", "ssh"],
  ["smart", "ssh"],
  ["local", "local"],
  ["ansible.builtin.ssh", "ssh"],
  ["ansible.builtin.local", "local"],
]);

/** The variables of each setting. As in Ansible, the more specific name wins. */
const ADDRESS = ["ansible_ssh_host", "ansible_host"];
const PORT = ["ansible_ssh_port", "ansible_port"];
const USER = ["ansible_ssh_user", "ansible_user"];
const KEY_FILE = ["ansible_ssh_private_key_file", "ansible_private_key_file"];
export const BECOME_PASSWORD = ["ansible_become_password", "ansible_become_pass", "ansible_sudo_pass"];
export const LOGIN_PASSWORD = ["ansible_ssh_password", "ansible_ssh_pass", "ansible_password"];
const KEY_CHECKING = ["ansible_ssh_host_key_checking", "ansible_host_key_checking"];
const TIMEOUT = ["ansible_ssh_timeout", "ansible_timeout"];
const ARGUMENTS = ["ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args"];
const UNSUPPORTED = ["ansible_ssh_private_key", "ansible_private_key", "ansible_ssh_pkcs11_provider"];

export const parseWholeNumber = (text: string, least: number, most: number): number | undefined =>
  /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined;
export const parsePort = (text: string) => parseWholeNumber(text, 1, 65535);
const parseSeconds = (text: string) => parseWholeNumber(text, 1, 86400);

/** Anything else could break a line of known_hosts, or pass for a pattern there. */
export const parseAddress = (text: string) =>
  /^(?:\[([\w.:%-]+)\]|([\p{L}\p{N}_:][\p{L}\p{N}_.:%-]*))$/u.exec(text)?.slice(1).find(Boolean);

/** Reads a host's connection variables. `defaults` come from the command line, and variables outrank them. */
export function targetOf(hostName: string, variables: Scope, defaults: TargetDefaults): Target {
  function read<Setting>(
    names: readonly string[],
    wanted: string,
    parse: (text: string) => Setting | undefined,
  ) {
    for (const name of names) {
      const value = variables.get(name);
      if (value === undefined || value === null || value === "") continue;
      const setting = typeof value === "object" ? undefined : parse(toText(value));
      if (setting !== undefined) return setting;
      const found = typeof value === "object" ? kindOf(value) : JSON.stringify(value);
      throw new KeelsonError(`${name} of ${hostName} must be ${wanted}, not ${found}`);
    }
    return undefined;
  }
  const text = (names: readonly string[]) => read(names, "text", String);

  const requested = text(["ansible_connection"]) ?? defaults.connection ?? "ssh";
  const connection = CONNECTIONS.get(requested);
  if (!connection) {
    throw new KeelsonError(`${hostName} has the unknown connection type '${requested}'`, {
      hint: didYouMean(requested, CONNECTIONS.keys()) ?? "Use ssh, openssh or local.",
    });
  }
  if (connection === "local") return { connection, name: hostName };

  const unsupported = UNSUPPORTED.find((name) => text([name]) !== undefined);
  if (unsupported) throw new KeelsonError(`${unsupported}, which is set for ${hostName}, is not supported`);
  const address = read(ADDRESS, "a host name or an IP address", parseAddress) ?? parseAddress(hostName);
  if (!address) throw new KeelsonError(`'${hostName}' is not an address`, { hint: "Set its ansible_host." });
  return {
    connection,
    name: hostName,
    address,
    port: read(PORT, "a port from 1 to 65535", parsePort),
    user: text(USER) ?? defaults.user,
    privateKeyFile: text(KEY_FILE) ?? defaults.privateKeyFile,
    password: text(LOGIN_PASSWORD) ?? defaults.password,
    checksHostKey: read(KEY_CHECKING, "true or false", parseBoolean),
    timeoutSeconds: read(TIMEOUT, "a number of seconds", parseSeconds),
    sshArguments: ARGUMENTS.flatMap((name) => text([name]) ?? []).join(" "),
    program: text(["ansible_ssh_executable"]) ?? (requested === "openssh" ? "ssh" : undefined),
  };
}
