// SSH options as users give them: in the inventory's arguments for `ssh`, and in an ssh_config file.
import { readFileSync } from "node:fs";
import { split } from "shlex";
import SSHConfig, { LineType } from "ssh-config";
import { KeelsonError, messageOf } from "../../errors.ts";

export interface Option {
  readonly name: string;
  readonly values: readonly string[];
  /** Where it was set, to follow "in". */
  readonly origin: string;
}

const FLAGS_WITH_VALUE = new Map([
  ["p", "Port"],
  ["l", "User"],
  ["i", "IdentityFile"],
  ["J", "ProxyJump"],
]);
const SWITCHES = new Map([
  ["-4", "AddressFamily=inet"],
  ["-6", "AddressFamily=inet6"],
  ["-A", "ForwardAgent=yes"],
  ["-a", "ForwardAgent=no"],
  ["-C", "Compression=yes"],
  ["-q", "LogLevel=QUIET"],
  ["-T", "RequestTTY=no"],
  ["-x", "ForwardX11=no"],
]);

function words(text: string, origin: string): string[] {
  try {
    return split(text);
  } catch (cause) {
    throw new KeelsonError(`Could not read ${origin}: ${messageOf(cause)}`, { cause });
  }
}

function parseOption(text: string, origin: string): Option {
  const [, name, value] = /^\s*(\w+)(?:\s*=\s*|\s+)(\S.*)$/s.exec(text) ?? [];
  if (!name || !value) throw new KeelsonError(`'-o ${text}' in ${origin} must have the form Name=value`);
  return { name, values: words(value, origin), origin };
}

export function parseArguments(text: string, origin: string): { options: Option[]; configFile?: string } {
  const options: Option[] = [];
  let configFile: string | undefined;
  const remaining = words(text, origin);
  for (let word = remaining.shift(); word !== undefined; word = remaining.shift()) {
    const switched = SWITCHES.get(word);
    if (switched) {
      options.push(parseOption(switched, origin));
      continue;
    }
    const [, flag, attached] = /^-([oFpliJ])(.*)$/s.exec(word) ?? [];
    if (!flag) throw new KeelsonError(`'${word}' in ${origin} is not supported`);
    const value = attached || remaining.shift();
    if (!value) throw new KeelsonError(`-${flag} in ${origin} needs a value`);
    const name = FLAGS_WITH_VALUE.get(flag);
    if (flag === "F") configFile = value;
    else options.push(name ? { name, values: [value], origin } : parseOption(value, origin));
  }
  return { options, configFile };
}

/** ssh-config takes any other criterion to be false. */
const MATCH_CRITERIA = /^(all|final|host|originalhost|user|localuser)$/i;
/** ssh-config gives these to `Match` only when they are spelt so. */
const SPELLINGS = new Map([
  ["hostname", "HostName"],
  ["user", "User"],
]);

function prepare(config: SSHConfig): void {
  for (const line of config) {
    if (line.type !== LineType.DIRECTIVE) continue;
    line.param = SPELLINGS.get(line.param.toLowerCase()) ?? line.param;
    const unknown =
      "criteria" in line && Object.keys(line.criteria).find((name) => !MATCH_CRITERIA.test(name));
    if (unknown) throw new KeelsonError(`'Match ${unknown}' is not supported`);
    if ("config" in line) prepare(line.config);
  }
}

export const WITHOUT_CONFIG = "To leave that file out, add '-F none' to ansible_ssh_common_args.";

/** An ssh_config file. */
export class ConfigFile {
  readonly #path: string;
  readonly #config: SSHConfig;

  constructor(path: string) {
    this.#path = path;
    try {
      this.#config = SSHConfig.parse(readFileSync(path, "utf8"));
      prepare(this.#config);
    } catch (cause) {
      throw new KeelsonError(`Could not read ${path}: ${messageOf(cause)}`, { cause, hint: WITHOUT_CONFIG });
    }
  }

  optionsFor(host: string, user: string | undefined): Option[] {
    const computed = this.#config.compute({ Host: host, User: user }, { matchExec: false });
    return Object.entries(computed)
      .filter(([name]) => name.toLowerCase() !== "host")
      .map(([name, value]) => ({ name, values: [value].flat(), origin: this.#path }));
  }
}
