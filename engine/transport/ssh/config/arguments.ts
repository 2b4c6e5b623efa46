// Arguments for `ssh`, as inventories give them. Each flag stands for an option.
import { split } from "shlex";
import { KeelsonError, messageOf } from "../../../errors.ts";
import { optionOf, parseOption, type Option } from "./options.ts";

export interface Arguments {
  readonly options: readonly Option[];
  readonly configFile: string | undefined;
}

const FLAGS_WITH_VALUE = new Map([
  ["B", "BindInterface"],
  ["b", "BindAddress"],
  ["c", "Ciphers"],
  ["I", "PKCS11Provider"],
  ["i", "IdentityFile"],
  ["J", "ProxyJump"],
  ["l", "User"],
  ["m", "MACs"],
  ["P", "Tag"],
  ["p", "Port"],
]);
const SWITCHES = new Map([
  ["4", ["AddressFamily=inet"]],
  ["6", ["AddressFamily=inet6"]],
  ["A", ["ForwardAgent=yes"]],
  ["a", ["ForwardAgent=no"]],
  ["C", ["Compression=yes"]],
  ["K", ["GSSAPIAuthentication=yes", "GSSAPIDelegateCredentials=yes"]],
  ["k", ["GSSAPIDelegateCredentials=no"]],
  ["q", ["LogLevel=QUIET"]],
  ["T", ["RequestTTY=no"]],
  ["v", ["LogLevel=DEBUG"]],
  ["x", ["ForwardX11=no"]],
]);

export function wordsOf(text: string, origin: string): string[] {
  try {
    return split(text);
  } catch (cause) {
    throw new KeelsonError(`Could not read ${origin}: ${messageOf(cause)}`, { cause });
  }
}

/** `operands` are the words that belong to no flag. */
export function parseArguments(words: readonly string[], origin: string): Arguments & { operands: string[] } {
  const options: Option[] = [];
  const operands: string[] = [];
  let configFile: string | undefined;
  const remaining = [...words];
  for (let word = remaining.shift(); word !== undefined; word = remaining.shift()) {
    const [, flag = "", attached] = /^-(.)(.*)$/s.exec(word) ?? [];
    const [switched, name] = [SWITCHES.get(flag), FLAGS_WITH_VALUE.get(flag)];
    if (switched) {
      options.push(...switched.map((line) => parseOption(line, origin)));
      if (attached) remaining.unshift(`-${attached}`);
    } else if (name || flag === "o" || flag === "F") {
      const value = attached || remaining.shift();
      if (!value) throw new KeelsonError(`-${flag} in ${origin} needs a value`);
      if (flag === "F") configFile = value;
      else options.push(name ? optionOf(name, value, origin) : parseOption(value, origin));
    } else operands.push(word);
  }
  return { options, configFile, operands };
}
