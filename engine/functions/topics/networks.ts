// The filters and tests of the ansible.utils collection.
import { didYouMean, KeelsonError } from "../../errors.ts";
import { isList, toText, type Value } from "../../values.ts";
import {
  addressOf,
  addressText,
  bitsOf,
  cidrText,
  encloses,
  parseAddress,
  purposeOf,
  type Address,
} from "../address.ts";
import { filter, test } from "../definition.ts";
import { any, integer, optional, text } from "../parameters.ts";
import { truthy } from "../semantics.ts";

type Query = (address: Address, written: Value) => Value;

/** A count too large to hold exactly is text, as it is in YAML. */
const count = (value: bigint): Value => (Number.isSafeInteger(Number(value)) ? Number(value) : String(value));

const namesNetwork = ({ size, value, first }: Address): boolean => size > 1n && value === first;
/** Networks of one or two addresses set none aside. */
const margin = ({ size }: Address): bigint => (size > 2n ? 1n : 0n);
const isUsable = (address: Address, value: bigint): boolean =>
  address.first + margin(address) <= value && value <= address.last - margin(address);
const usableText = (address: Address, value: bigint): Value =>
  address.size > 1n && isUsable(address, value) ? addressText(address, value) : null;
const netmask = (address: Address): string =>
  addressText(address, (1n << BigInt(bitsOf(address.version))) - address.size);
const isHost = (address: Address): boolean => !namesNetwork(address) || address.size === 2n;
const isGlobal = (address: Address): boolean => ["unicast", "multicast"].includes(purposeOf(address));

function nth(address: Address, index: number): bigint | undefined {
  const value = (index < 0 ? address.last + 1n : address.first) + BigInt(index);
  return address.first <= value && value <= address.last ? value : undefined;
}

const only =
  (wanted: (address: Address) => boolean): Query =>
  (address, written) =>
    wanted(address) ? written : null;

const ofNetwork =
  (query: (address: Address) => Value): Query =>
  (address) => {
    if (!address.hasPrefix)
      throw new KeelsonError(`${addressText(address)} is not a network: it has no prefix`);
    return address.size > 1n ? query(address) : null;
  };

const firstUsable = (address: Address) => addressText(address, address.first + margin(address));
const lastUsable = (address: Address) => addressText(address, address.last - margin(address));

const wrap: Query = (address, written) =>
  address.version === 4
    ? written
    : `[${addressText(address)}]${address.hasPrefix ? `/${address.prefix}` : ""}`;

const NAMED_QUERIES: [names: string, query: Query][] = [
  ["", (address) => (address.hasPrefix ? cidrText(address) : addressText(address))],
  ["address ip", (address) => (isHost(address) || address.version === 6 ? addressText(address) : null)],
  ["address/prefix host/prefix gateway", (address) => isUsable(address, address.value) && cidrText(address)],
  ["bool", () => true],
  ["broadcast", (address) => (address.size > 2n ? addressText(address, address.last) : null)],
  ["cidr", (address) => cidrText(address)],
  ["first_usable", ofNetwork(firstUsable)],
  ["host", (address) => (isHost(address) ? cidrText(address) : null)],
  ["hostmask wildcard", (address) => addressText(address, address.size - 1n)],
  ["int", ({ hasPrefix, value, prefix }) => (hasPrefix ? `${value}/${prefix}` : count(value))],
  ["ip/prefix", (address) => (address.size > 1n && isHost(address) ? cidrText(address) : null)],
  ["last_usable", ofNetwork(lastUsable)],
  ["link-local", only((address) => purposeOf(address) === "linkLocal")],
  ["loopback", only((address) => purposeOf(address) === "loopback")],
  ["multicast", only((address) => purposeOf(address) === "multicast")],
  ["net", (address) => (namesNetwork(address) ? cidrText(address) : null)],
  ["netmask", netmask],
  ["network network_id", (address) => addressText(address, address.first)],
  ["next_usable", ofNetwork((address) => usableText(address, address.value + 1n))],
  ["prefix", ({ prefix }) => prefix],
  ["previous_usable", ofNetwork((address) => usableText(address, address.value - 1n))],
  ["private", only((address) => !isGlobal(address))],
  ["public", only((address) => purposeOf(address) === "unicast")],
  ["range_usable", ofNetwork((address) => `${firstUsable(address)}-${lastUsable(address)}`)],
  ["size", ({ size }) => count(size)],
  ["size_usable", (address) => (address.size === 1n ? 0 : count(address.size - 2n * margin(address)))],
  ["subnet network/prefix", (address) => cidrText(address, address.first)],
  ["type", (address) => (namesNetwork(address) ? "network" : "address")],
  ["version", ({ version }) => version],
  ["wrap", wrap],
];
const QUERIES = new Map(
  NAMED_QUERIES.flatMap(([names, query]) => names.split(" ").map((name) => [name, query])),
);

function findQuery(name: string): Query {
  const named = QUERIES.get(name);
  if (named) return named;
  if (/^-?\d{1,15}$/.test(name)) {
    return (address, written) => {
      if (address.size === 1n) return findQuery("")(address, written);
      const value = nth(address, Number(name));
      return value !== undefined && cidrText(address, value);
    };
  }
  const network = parseAddress(name);
  if (network) return only((address) => encloses(network, address));
  throw new KeelsonError(`Unknown address query '${name}'`, { hint: didYouMean(name, QUERIES.keys()) });
}

function ask(value: Value, query: Query, version: number | undefined): Value {
  if (isList(value)) return value.map((item) => ask(item, query, version)).filter(truthy);
  const address = parseAddress(value);
  return address && address.version === (version ?? address.version) ? query(address, value) : false;
}

function required(value: Value): Address {
  const address = parseAddress(value);
  if (!address) throw new KeelsonError(`'${toText(value)}' is not an IP address or network`);
  return address;
}

function subnet(address: Address, prefix: number, index: number | null): Value {
  if (prefix < 0 || prefix > bitsOf(address.version)) return false;
  if (address.size === 1n) {
    const enclosing = prefix + (index ?? 0);
    if (enclosing < prefix || enclosing > address.prefix) return false;
    const network = addressOf(address.version, address.value, enclosing);
    return cidrText(network, network.first);
  }
  if (prefix < address.prefix)
    throw new KeelsonError(`A /${address.prefix} network has no /${prefix} subnets`);
  const part = addressOf(address.version, address.first, prefix);
  const parts = address.size / part.size;
  if (index === null) return String(parts);
  const position = BigInt(index) + (index < 0 ? parts : 0n);
  return position >= 0n && position < parts && cidrText(part, address.first + position * part.size);
}

const querier = (name: string, version: number | undefined, summary: string, example: [string, Value]) =>
  filter({
    name,
    summary,
    example,
    parameters: [any("value"), text("query", "")],
    run: (value, query) => ask(value, findQuery(query), version),
  });

const isAddress = (name: string, meaning: string, sample: string, wanted: (address: Address) => boolean) =>
  test({
    name,
    summary: `Whether a value is ${meaning}.`,
    example: [`'${sample}' is ${name}`, true],
    parameters: [any("value")],
    run(value) {
      const address = parseAddress(value);
      return address !== undefined && wanted(address);
    },
  });

export const NETWORKS = [
  querier(
    "ipaddr",
    undefined,
    "Checks an address or network, or gives its nth address or a part such as `network`, `prefix` or `netmask`.",
    ["'10.96.0.0/12' | ipaddr(10) | ipaddr('address')", "10.96.0.10"],
  ),
  querier("ipv4", 4, "Like `ipaddr`, for IPv4 alone.", ["['192.0.2.1', '::1'] | ipv4", ["192.0.2.1"]]),
  querier("ipv6", 6, "Like `ipaddr`, for IPv6 alone.", ["['192.0.2.1', '::1'] | ipv6", ["::1"]]),
  filter({
    name: "ipwrap",
    summary: "Puts an IPv6 address, or each in a list, in brackets, and leaves anything else alone.",
    example: ["'2001:db8::1' | ipwrap", "[2001:db8::1]"],
    parameters: [any("value")],
    run(value) {
      const wrapped = (item: Value) => (isList(item) ? item : ask(item, wrap, 6) || item);
      return isList(value) ? value.map(wrapped) : wrapped(value);
    },
  }),
  filter({
    name: "ipmath",
    summary: "The address a number of places after another.",
    example: ["'192.0.2.255' | ipmath(1)", "192.0.3.0"],
    parameters: [text("address"), integer("amount")],
    run: (address, amount) => addressText(required(address), required(address).value + BigInt(amount)),
  }),
  filter({
    name: "nthhost",
    summary: "A network's nth address, or false if it has none.",
    example: ["'10.96.0.0/12' | nthhost(10)", "10.96.0.10"],
    parameters: [text("network"), integer("query")],
    run(network, index) {
      const value = nth(required(network), index);
      return value !== undefined && addressText(required(network), value);
    },
  }),
  filter({
    name: "next_nth_usable",
    summary: "The usable address a number of places further on in a network, or null.",
    example: ["'192.0.2.1/24' | next_nth_usable(2)", "192.0.2.3"],
    parameters: [text("address"), integer("offset")],
    run: (address, offset) => usableText(required(address), required(address).value + BigInt(offset)),
  }),
  filter({
    name: "ipsubnet",
    summary:
      "How many subnets of a prefix a network has, or the one at `index`; for an address, its network.",
    example: ["'10.244.0.0/16' | ipsubnet(24, 3)", "10.244.3.0/24"],
    parameters: [text("network"), optional(integer("query")), optional(integer("index"))],
    run(network, prefix, index) {
      const address = required(network);
      return prefix === null ? cidrText(address, address.first) : subnet(address, prefix, index);
    },
  }),
  filter({
    name: "network_in_network",
    summary: "Whether a network holds an address or all of another network.",
    example: ["'10.0.0.0/8' | network_in_network('10.1.0.0/16')", true],
    parameters: [text("network"), text("test")],
    run: (network, other) => encloses(required(network), required(other)),
  }),
  test({
    name: "in_network",
    aliases: ["subnet_of"],
    summary: "Whether an address or network lies inside a network.",
    example: ["'10.1.2.3' is in_network('10.0.0.0/8')", true],
    parameters: [any("ip"), text("network")],
    run: (value, network) =>
      ask(value, (address) => encloses(required(network), address), undefined) === true,
  }),
  isAddress("ip", "an IP address or network", "10.0.0.0/8", ({ value, first }) => value === first),
  isAddress(
    "ipv4",
    "an IPv4 address or network",
    "10.0.0.0/8",
    ({ version, value, first }) => version === 4 && value === first,
  ),
  isAddress(
    "ipv6",
    "an IPv6 address or network",
    "fd00::/8",
    ({ version, value, first }) => version === 6 && value === first,
  ),
  isAddress("ip_address", "an IP address without a prefix", "::1", ({ hasPrefix }) => !hasPrefix),
  isAddress(
    "ipv4_address",
    "an IPv4 address without a prefix",
    "192.0.2.1",
    ({ version, hasPrefix }) => version === 4 && !hasPrefix,
  ),
  isAddress(
    "ipv6_address",
    "an IPv6 address without a prefix",
    "::1",
    ({ version, hasPrefix }) => version === 6 && !hasPrefix,
  ),
];
