import { isIPv6 } from "node:net";
import { didYouMean, KeelsonError } from "../errors.ts";
import { pythonRegex } from "../functions/regex.ts";
import { wildcardMatcher } from "../wildcard.ts";
import type { Inventory } from "./inventory.ts";

export interface Selection {
  readonly hosts: readonly string[];
  /** A message for each term that named nothing. */
  readonly misses: readonly {
    readonly message: string;
    readonly hint?: string;
    readonly excludes: boolean;
  }[];
}

/** Commas separate terms. Without any, so do colons, except inside brackets or an IPv6 address. */
function termsOf(pattern: string): string[] {
  const whole = pattern.trim();
  if (whole.includes(",")) return whole.split(",").flatMap(termsOf);
  if (isIPv6(whole.replace(/^[!&]/, "")) || /^[!&]?~/.test(whole)) return [whole];
  return whole.match(/(?:\[[^\]]*\]|[^\s:])+/g) ?? [];
}

function matching(inventory: Inventory, term: string): readonly string[] | undefined {
  if (inventory.hasGroup(term)) return inventory.hostsOf(term);
  if (inventory.knows(term)) return [term];
  const [, base, index, from, to] = /^([^~].*)\[(?:(-?\d+)|(\d*)[:-](-?\d*))\]$/.exec(term) ?? [];
  if (base !== undefined) {
    const hosts = matching(inventory, base);
    // Unlike a Python slice, the end is included.
    const [first, last] = [Number(index ?? from), Number(index ?? (to || -1))];
    return hosts?.slice(first, last === -1 ? undefined : last + 1);
  }
  const regex = term.startsWith("~") ? pythonRegex(term.slice(1)) : undefined;
  const matches = regex ? (name: string) => name.search(regex) === 0 : wildcardMatcher(term);
  const groups = inventory.allGroupNames().filter(matches);
  const hosts = inventory.hostsOf("all").filter(matches);
  return groups.length + hosts.length > 0
    ? [...groups.flatMap((name) => inventory.hostsOf(name)), ...hosts]
    : undefined;
}

/** The hosts that a pattern such as `web:&live:!web3` selects. Order of terms does not matter. */
export function selectHosts(inventory: Inventory, pattern: string): Selection {
  const terms = termsOf(pattern);
  if (terms.length === 0) throw new KeelsonError("The host pattern is empty");
  const misses: Selection["misses"][number][] = [];
  const hostsOf = (term: string, excludes: boolean): readonly string[] => {
    const hosts = matching(inventory, term);
    if (hosts) return hosts;
    const hint = didYouMean(term, [...inventory.allGroupNames(), ...inventory.hostsOf("all")]);
    misses.push({ message: `No host or group matches '${term}'`, hint, excludes });
    return [];
  };
  const unions = terms.filter((term) => !/^[!&]/.test(term));
  let hosts = [...new Set((unions.length > 0 ? unions : ["all"]).flatMap((term) => hostsOf(term, false)))];
  for (const term of terms.filter((other) => /^[!&]/.test(other))) {
    const named = new Set(hostsOf(term.slice(1), term.startsWith("!")));
    hosts = hosts.filter((host) => named.has(host) === term.startsWith("&"));
  }
  return { hosts, misses };
}
