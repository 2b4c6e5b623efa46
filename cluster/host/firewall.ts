// Removes the packet filter rules of kube-proxy and the pod networks, chain by chain. All others stay.
import { sh } from "../../engine/transport/script.ts";

// The CNI plugins' chains may be Podman's too. They remove a pod's own rules when its sandbox goes.
const OUR_CHAINS = "^(KUBE-|FLANNEL-|cali-|(OLD_)?CILIUM_)";
const OUR_TABLES = "^(keelson|kube-proxy|flannel-ipv[46]|calico)$";

/** Turns the output of iptables-save into commands that delete our chains, and the rules that lead to them. */
const IPTABLES_REMOVALS = `
  /^\\*/ { table = $0; flushes = jumps = deletes = "" }
  /^:/ && substr($1, 2) ~ ours { flushes = flushes "-F " substr($1, 2) "\\n"; deletes = deletes "-X " substr($1, 2) "\\n" }
  $1 == "-A" && $2 !~ ours && (($(NF - 1) ~ /^-[jg]$/ && $NF ~ ours) || /--comment "?cali:/) { sub(/^-A/, "-D"); jumps = jumps $0 "\\n" }
  $0 == "COMMIT" && deletes jumps != "" { printf "%s\\n%s%s%sCOMMIT\\n", table, jumps, flushes, deletes }`;

/** The same from `nft --handle list ruleset`, for what a pod's iptables wrote on a host that has only nft. */
const NFT_REMOVALS = `
  $1 == "table" { table = $2 " " $3; whole = $3 ~ tables; if (whole) print "delete table", table }
  whole { next }
  $1 == "chain" { chain = $2; if (chain ~ ours) { print "flush chain", table, chain; deletes = deletes "delete chain " table " " chain "\\n" } }
  NF > 4 && chain !~ ours && $(NF - 4) ~ /^(jump|goto)$/ && $(NF - 3) ~ ours { print "delete rule", table, chain, "handle", $NF }
  END { printf "%s", deletes }`;

/** Runs in a folder that it may write to. */
export const CLEAR_FIREWALL = sh`
  for tool in iptables iptables-legacy iptables-nft ip6tables ip6tables-legacy ip6tables-nft; do
    command -v "$tool-save" >/dev/null || continue
    "$tool-save" 2>/dev/null | awk -v ours=${OUR_CHAINS} ${IPTABLES_REMOVALS} >removals
    [ ! -s removals ] || "$tool-restore" --noflush <removals
  done
  if command -v nft >/dev/null; then
    nft --handle list ruleset 2>/dev/null | awk -v ours=${OUR_CHAINS} -v tables=${OUR_TABLES} ${NFT_REMOVALS} >removals
    [ ! -s removals ] || nft -f removals
  fi`;
