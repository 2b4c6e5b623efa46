import ipaddr from "ipaddr.js";
import { isIP } from "node:net";
import { KeelsonError } from "../errors.ts";
import type { Value } from "../values.ts";

/** An IP address and the network that it lies in, which is just itself if no prefix was written. */
export interface Address {
  readonly version: 4 | 6;
  readonly value: bigint;
  readonly prefix: number;
  readonly hasPrefix: boolean;
  /** The network's lowest and highest addresses, and how many it has. */
  readonly first: bigint;
  readonly last: bigint;
  readonly size: bigint;
}

export const bitsOf = (version: 4 | 6): number => (version === 4 ? 32 : 128);

export function addressOf(version: 4 | 6, value: bigint, written?: number): Address {
  const prefix = written ?? bitsOf(version);
  const size = 1n << BigInt(bitsOf(version) - prefix);
  const first = value - (value % size);
  return { version, value, prefix, hasPrefix: written !== undefined, first, last: first + size - 1n, size };
}

function parsePrefix(text: string, version: 4 | 6): number | undefined {
  if (/^\d{1,3}$/.test(text)) return Number(text) <= bitsOf(version) ? Number(text) : undefined;
  return isIP(text) === version ? (ipaddr.parse(text).prefixLengthFromSubnetMask() ?? undefined) : undefined;
}

/** Reads `address`, `address/prefix` or `address/netmask`. Short and octal forms are not addresses. */
export function parseAddress(text: Value): Address | undefined {
  if (typeof text !== "string") return undefined;
  const [host = "", mask, ...more] = text.split("/");
  const version = isIP(host);
  if ((version !== 4 && version !== 6) || more.length > 0 || host.includes("%")) return undefined;
  const prefix = mask === undefined ? undefined : parsePrefix(mask, version);
  if (mask !== undefined && prefix === undefined) return undefined;
  const bytes = ipaddr.parse(host).toByteArray();
  return addressOf(version, BigInt(`0x${Buffer.from(bytes).toString("hex")}`), prefix);
}

/** Writes `value` as an address of the same version as `like`. */
export function addressText(like: Address, value = like.value): string {
  const bits = bitsOf(like.version);
  if (BigInt.asUintN(bits, value) !== value)
    throw new KeelsonError(`The result is not an IPv${like.version} address`);
  const bytes = Buffer.from(value.toString(16).padStart(bits / 4, "0"), "hex");
  const address = ipaddr.fromByteArray([...bytes]);
  if (address instanceof ipaddr.IPv4) return address.toString();
  return address.isIPv4MappedAddress()
    ? `::ffff:${address.toIPv4Address().toString()}`
    : address.toRFC5952String();
}

export const cidrText = (like: Address, value = like.value): string =>
  `${addressText(like, value)}/${like.prefix}`;

export const encloses = (outer: Address, inner: Address): boolean =>
  outer.version === inner.version && outer.first <= inner.first && inner.last <= outer.last;

/** The library's name for what the address is set aside for; an ordinary one is "unicast". */
export const purposeOf = (address: Address): string => ipaddr.parse(addressText(address)).range();
