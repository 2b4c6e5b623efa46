import { isIPv4 } from "node:net";
import ipaddr from "ipaddr.js";

/** Whether `text` is a plainly written IPv4 range, such as 10.244.0.0/16. */
export function isRange(text: string): boolean {
  const [, address = ""] = /^(.*)\/(?:[12]?\d|3[0-2])$/.exec(text) ?? [];
  return isIPv4(address);
}

export const prefixLength = (range: string): number => ipaddr.IPv4.parseCIDR(range)[1];

/** The range that an interface's ADDRESS/PREFIX lies in. */
export const networkOf = (range: string): string =>
  `${ipaddr.IPv4.networkAddressFromCIDR(range).toString()}/${prefixLength(range)}`;

export const contains = (range: string, address: string): boolean =>
  isIPv4(address) && ipaddr.IPv4.parse(address).match(ipaddr.IPv4.parseCIDR(range));

export function overlap(a: string, b: string): boolean {
  const [[first, firstBits], [second, secondBits]] = [ipaddr.IPv4.parseCIDR(a), ipaddr.IPv4.parseCIDR(b)];
  return first.match(second, Math.min(firstBits, secondBits));
}

/** Whether `address` stands for the whole network, or for all its hosts. */
export const isReserved = (range: string, address: string): boolean =>
  [ipaddr.IPv4.networkAddressFromCIDR(range), ipaddr.IPv4.broadcastAddressFromCIDR(range)]
    .map(String)
    .includes(address);
