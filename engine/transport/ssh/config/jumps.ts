import { KeelsonError } from "../../../errors.ts";
import { parseAddress, parsePort } from "../../target.ts";
import { parseArguments, wordsOf, type Arguments } from "./arguments.ts";
import { optionOf, parseOption, type Option } from "./options.ts";

/** What would follow `ssh` on a command line. */
export interface Destination extends Arguments {
  readonly host: string;
}

function parseDestination(text: string, origin: string): Omit<Destination, "configFile"> | undefined {
  const [, user, address = "", port] =
    /^(?:ssh:\/\/)?(?:(.+)@)?(\[.*\]|[^:/]+)(?::(\d+))?\/?$/.exec(text) ?? [];
  const host = parseAddress(address);
  if (!host || (port && !parsePort(port))) return undefined;
  const given = Object.entries({ User: user, Port: port });
  return { host, options: given.flatMap(([name, value]) => (value ? optionOf(name, value, origin) : [])) };
}

/** The last host of a ProxyJump, which is reached through the others. As in OpenSSH, it inherits only `-F`. */
export function lastJump({ values, origin }: Option, configFile: string | undefined): Destination {
  const hops = values.join(" ").split(",");
  const text = hops.pop() ?? "";
  const last = parseDestination(text, origin);
  if (!last) throw new KeelsonError(`ProxyJump in ${origin} must list [user@]host[:port], not '${text}'`);
  const earlier = hops.length > 0 ? [parseOption(`ProxyJump ${hops.join(",")}`, origin)] : [];
  return { host: last.host, options: [...last.options, ...earlier], configFile };
}

/** `ProxyCommand ssh -W %h:%p bastion` is how most inventories spell a jump, which hosts can then share. */
export function jumpIn({ text, origin }: Option): Destination | undefined {
  const [, before, after] = /^ssh( .*)? -W ?(?:%h:%p|'\[%h\]:%p'|\[%h\]:%p)( .*)?$/.exec(text) ?? [];
  const rest = (before ?? "") + (after ?? "");
  if (!/^[\w\s@=:,./~'"+-]+$/.test(rest)) return undefined;
  const { options, configFile, operands } = parseArguments(wordsOf(rest, origin), origin);
  const only = operands.length === 1 ? parseDestination(operands.join(), origin) : undefined;
  return only && { host: only.host, options: [...options, ...only.options], configFile };
}
