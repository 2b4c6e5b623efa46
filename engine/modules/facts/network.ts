import ipaddr from "ipaddr.js";
import { Script, sh } from "../../transport/script.ts";
import type { ValueMap } from "../../values.ts";
import { defined, rowsOf, type Collector } from "./survey.ts";

/** Addresses reserved for documentation. Asking for their route sends nothing, and finds the default one. */
const OUTSIDE = { ipv4: "203.0.113.254", ipv6: "3fff::1" };

const QUERIES = ["link", "addr", `route get ${OUTSIDE.ipv4}`, `route get ${OUTSIDE.ipv6}`];

/** iproute2 answers every query in one process. BusyBox has no batch mode. */
const ip = sh`answers=$(PATH=$PATH:/usr/sbin:/sbin; exec ip -o -force -batch - <<END
${Script.raw(QUERIES.join("\n"))}
END
)
if [ "$answers" ]; then printf %s "$answers"
else for query in ${QUERIES}; do PATH=$PATH:/usr/sbin:/sbin ip -o $query; done; fi`;

const wordAfter = (row: readonly string[], word: string) =>
  row.includes(word) ? row[row.indexOf(word) + 1] : undefined;

function parseLink(row: readonly string[], kinds: ReadonlySet<string>) {
  const device = row[1]?.replace(/(@.*)?:$/, "") ?? "";
  const layer = row.find((word) => word.startsWith("link/")) ?? "";
  const type = layer.slice("link/".length);
  const kind = ["bridge", "bonding"].find((name) => kinds.has(`/sys/class/net/${device}/${name}`));
  return {
    device,
    type: kind ?? (type === "none" ? "tunnel" : type),
    macaddress: type === "loopback" ? undefined : wordAfter(row, layer),
    mtu: Number(wordAfter(row, "mtu")),
    active: /[<,]UP[,>]/.test(row[2] ?? "") && wordAfter(row, "state") !== "DOWN",
    promisc: row[2]?.includes("PROMISC") ?? false,
  };
}

function parseAddress(row: readonly string[]) {
  const [, device = "", family, local = ""] = row;
  const [address = ""] = local.split("/");
  const prefix = (wordAfter(row, "peer") ?? local).split("/")[1] ?? (family === "inet" ? "32" : "128");
  const details =
    family === "inet"
      ? {
          broadcast: wordAfter(row, "brd") ?? "",
          netmask: ipaddr.IPv4.subnetMaskFromPrefixLength(Number(prefix)).toString(),
          network: ipaddr.IPv4.networkAddressFromCIDR(`${address}/${prefix}`).toString(),
        }
      : { scope: wordAfter(row, "scope") };
  return { device, family, facts: { address, prefix, ...details } };
}

type Link = ReturnType<typeof parseLink>;
type Address = ReturnType<typeof parseAddress>;

function interfaceFacts(link: Link, addresses: readonly Address[]): ValueMap {
  const ofFamily = (wanted: string) =>
    addresses
      .filter(({ device, family }) => device === link.device && family === wanted)
      .map(({ facts }) => facts);
  const [ipv4, ...secondaries] = ofFamily("inet");
  const ipv6 = ofFamily("inet6");
  return defined({
    ...link,
    ipv4,
    ipv4_secondaries: secondaries.length > 0 ? secondaries : undefined,
    ipv6: ipv6.length > 0 ? ipv6 : undefined,
  });
}

function defaultRoute(
  row: readonly string[],
  links: readonly Link[],
  addresses: readonly Address[],
): ValueMap {
  const link = links.find(({ device }) => device === wordAfter(row, "dev"));
  if (!link || row.includes("error")) return {};
  const source = addresses.find(({ facts }) => facts.address === wordAfter(row, "src"));
  return defined({
    interface: link.device,
    alias: source?.family === "inet" ? source.device : undefined,
    // An IPv4 route may have an IPv6 gateway: `via inet6 fe80::1`.
    gateway: wordAfter(row, "inet6") ?? wordAfter(row, "via"),
    macaddress: link.macaddress,
    mtu: link.mtu,
    type: link.type,
    ...source?.facts,
  });
}

export const network: Collector = {
  subsets: [
    "network",
    "interfaces",
    "default_ipv4",
    "default_ipv6",
    "all_ipv4_addresses",
    "all_ipv6_addresses",
  ],
  minimal: false,
  probes: { ip, linkKinds: sh`echo /sys/class/net/*/bridge /sys/class/net/*/bonding` },
  facts(survey) {
    // `ip -o` puts a backslash for each line break.
    const rows = rowsOf(survey("ip").replaceAll("\\", " "));
    const kinds = new Set(survey("linkKinds").split(" "));
    const links = rows.filter((row) => row[2]?.startsWith("<")).map((row) => parseLink(row, kinds));
    const addresses = rows.filter((row) => /^\d+: \S+ inet6? /.test(row.join(" "))).map(parseAddress);
    const routeTo = (outside: string) => rows.find(([first]) => first === outside) ?? [];
    const reachable = (wanted: string) =>
      addresses
        .filter(({ family, facts }) => family === wanted && !/^(127\.|::1$)/.test(facts.address))
        .map(({ facts }) => facts.address);
    return {
      ...Object.fromEntries(
        links.map((link) => [link.device.replaceAll("-", "_"), interfaceFacts(link, addresses)]),
      ),
      interfaces: links.map(({ device }) => device),
      default_ipv4: defaultRoute(routeTo(OUTSIDE.ipv4), links, addresses),
      default_ipv6: defaultRoute(routeTo(OUTSIDE.ipv6), links, addresses),
      all_ipv4_addresses: reachable("inet"),
      all_ipv6_addresses: reachable("inet6"),
    };
  },
};
