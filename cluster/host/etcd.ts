// etcdctl runs in etcd's own container: it is then the right version, on any cluster, and needs no API.
import { randomUUID } from "node:crypto";
import { outputText, runOrFail, scriptFailure } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh, type Script } from "../../engine/transport/script.ts";
import type { Member } from "../rules/etcd.ts";
import { TRY_ANOTHER } from "./any-host.ts";
import { ENVIRONMENT, PKI } from "./paths.ts";
import { CTR, POD_FUNCTIONS } from "./static-pods.ts";

const CREDENTIALS = [
  `--cacert=${PKI}/etcd/ca.crt`,
  `--cert=${PKI}/etcd/healthcheck-client.crt`,
  `--key=${PKI}/etcd/healthcheck-client.key`,
];

/** Goes before any `etcdctl`. */
export const FIND_ETCD = sh`${ENVIRONMENT}
  ${POD_FUNCTIONS}
  etcd=$(running etcd)
  [ -n "$etcd" ] || { echo "etcd is not running" >&2; exit ${TRY_ANOTHER}; }`;

export const etcdctl = (args: readonly (string | Script)[], endpoint = "https://127.0.0.1:2379"): Script =>
  sh`${CTR} tasks exec --exec-id keelson-${randomUUID()} "$etcd" etcdctl ${CREDENTIALS} --endpoints=${endpoint} ${args}`;

/** etcd's ids are 64-bit numbers, which JSON.parse would round. Its commands take them in hexadecimal. */
const parseReply = <Reply>(line = "null") =>
  JSON.parse(
    line.replaceAll(
      /"(ID|leader)":(\d+)/g,
      (_, key: string, id: string) => `"${key}":"${BigInt(id).toString(16)}"`,
    ),
  ) as Reply | null;

interface Listed {
  readonly ID: string;
  readonly name?: string;
  readonly peerURLs: readonly string[];
  readonly clientURLs?: readonly string[];
  readonly isLearner?: boolean;
}

/** The members in the replies to `member list`, `endpoint health` and `endpoint status`, one a line in any order. */
export function membersIn(output: string): Member[] {
  const line = (start: string) => output.split("\n").find((line) => line.startsWith(start));
  const list = parseReply<{ members: Listed[] }>(line('{"header"'));
  const health = parseReply<{ endpoint: string; health: boolean; error?: string }[]>(line('[{"endpoint"'));
  const leader = parseReply<{ Status: { leader?: string } }[]>(line('[{"Endpoint"'))?.[0]?.Status.leader;
  return (list?.members ?? []).map(({ ID, name = "", peerURLs, clientURLs = [], isLearner = false }) => {
    const report = health?.find(({ endpoint }) => clientURLs.includes(endpoint));
    const address = new URL(peerURLs[0] ?? "").hostname;
    return {
      id: ID,
      // A member has no name until it first starts.
      name: name || address,
      address,
      clientUrl: clientURLs[0],
      learner: isLearner,
      leader: ID === leader,
      healthy: !isLearner && report?.health === true,
      error: report?.error?.trim(),
    };
  });
}

/** etcd's real membership and health. Listing the members needs a quorum, so the answer is never stale. */
export async function observeEtcd(host: Host): Promise<Member[]> {
  const ask = (...args: string[]) =>
    sh`echo "$(${etcdctl([...args, "--write-out=json", "--command-timeout=4s"])})"`;
  const outcome = await host.run(sh`${FIND_ETCD}
    ${ask("endpoint", "health", "--cluster")} 2>/dev/null &
    ${ask("endpoint", "status")} 2>/dev/null &
    members=$(${ask("member", "list")})
    wait
    echo "$members"
    [ -n "$members" ] || exit ${TRY_ANOTHER}`);
  if (outcome.status !== 0) throw scriptFailure("list etcd's members", { ...outcome, stdout: undefined });
  return membersIn(outputText(outcome.stdout));
}

export async function moveLeader(host: Host, from: Member, to: Member): Promise<void> {
  const script = sh`${FIND_ETCD}; ${etcdctl(["move-leader", to.id], from.clientUrl)}`;
  await runOrFail(host, `move etcd's leadership to ${to.name}`, script);
}

export async function removeMember(host: Host, { id, name }: Member): Promise<void> {
  await runOrFail(host, `remove ${name} from etcd`, sh`${FIND_ETCD}; ${etcdctl(["member", "remove", id])}`);
}
