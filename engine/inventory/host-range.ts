import { KeelsonError } from "../errors.ts";
import type { Source } from "../variables/deferred.ts";
import type { Inventory } from "./inventory.ts";

const MAX_HOSTS_IN_RANGE = 100_000;
const RANGE = /\[(\w*):(\w+)(?::(\d+))?\]/;

function rangeValues([whole, from = "", to = "", step = "1"]: RegExpExecArray): string[] {
  const letters = /^[a-z]{2}$|^[A-Z]{2}$/.test(from + to) && from !== "";
  const [first, last] = letters ? [from.charCodeAt(0), to.charCodeAt(0)] : [Number(from), Number(to)];
  const count = Math.floor((last - first) / Number(step)) + 1;
  if (!(count >= 1 && Number.isFinite(count))) {
    throw new KeelsonError(`${whole} is not a range`, {
      hint: "Write one such as [1:9], [01:20], [a:f] or [0:8:2].",
    });
  }
  if (count > MAX_HOSTS_IN_RANGE) throw tooMany(whole);
  const width = from.startsWith("0") ? from.length : 0;
  return Array.from({ length: count }, (_, index) => first + index * Number(step)).map((value) =>
    letters ? String.fromCharCode(value) : String(value).padStart(width, "0"),
  );
}

const tooMany = (text: string) =>
  new KeelsonError(`${text} stands for more than ${MAX_HOSTS_IN_RANGE} hosts`);

/** The names that `web[01:03]` stands for. */
export function expandRanges(pattern: string): string[] {
  const range = RANGE.exec(pattern);
  if (!range) return [pattern];
  const values = rangeValues(range);
  const tails = expandRanges(pattern.slice(range.index + range[0].length));
  if (values.length * tails.length > MAX_HOSTS_IN_RANGE) throw tooMany(pattern);
  return values.flatMap((value) => tails.map((tail) => pattern.slice(0, range.index) + value + tail));
}

/** Separates `host:22` and `[::1]:22`. A bare IPv6 address has no port. */
export function splitPort(address: string): { name: string; port?: number } {
  const [, bracketed, plain, port] =
    /^(?:\[([\da-f]*:[\da-f]*:[\da-f:.]*)\]|([^:]+)):(\d+)$/i.exec(address) ?? [];
  return port === undefined ? { name: address } : { name: bracketed ?? plain ?? address, port: Number(port) };
}

/** Adds the hosts that one entry of an inventory file names, with its ranges and port. */
export function addHosts(
  inventory: Inventory,
  pattern: string,
  group: string,
  variables: readonly (readonly [string, Source])[],
): void {
  for (const { name, port } of expandRanges(pattern).map(splitPort)) {
    if (!/^[^\s[\],=]+$/.test(name) || /^[^:]*:$/.test(name)) {
      throw new KeelsonError(`'${pattern}' is not a host name`);
    }
    inventory.addHost(name, [group], port === undefined ? variables : [["ansible_port", port], ...variables]);
  }
}
