import { hostname, userInfo } from "node:os";
import { KeelsonError, UnreachableError } from "../../engine/errors.ts";
import type { TaskContext } from "../../engine/modules/module.ts";
import { outputText, scriptFailure } from "../../engine/modules/remote.ts";
import { sh } from "../../engine/transport/script.ts";
import { quorumOf } from "../rules/etcd.ts";
import { waitUntil } from "../waiting.ts";
import { CLUSTER_LOCK, ENVIRONMENT, RUNTIME } from "./paths.ts";

export type ClusterLock = {
  /** Identifies the run. */
  readonly holder: string;
  readonly operation: string;
  /** The control planes that hold it, in the order in which every run takes them. */
  readonly hosts: readonly string[];
};

const WAIT_SECONDS = 900;
/** sshd keeps a session for hours after its link has gone silent. Each health gate renews the lock. */
const EXPIRY_SECONDS = 3600;
const TAKEN = 75;

/** The lock lasts as long as the run's shell on the host, so a run that ends in any way frees it. */
const claim = ({ holder, operation }: ClusterLock, { takesOver }: { takesOver: boolean }) => sh`${ENVIRONMENT}
  (umask 077; mkdir -p ${RUNTIME}) && exec 8>>${CLUSTER_LOCK} && flock 8 || exit
  start_of() { cut -d ' ' -f 22 "/proc/$1/stat" 2>/dev/null; }
  now=$(cut -d . -f 1 /proc/uptime)
  if read -r holder pid started renewed who <${CLUSTER_LOCK} && [ "$holder" != ${holder} ]; then
    if ! ${String(takesOver)} || { [ "$(start_of "$pid")" = "$started" ] && [ $((now - renewed)) -lt ${EXPIRY_SECONDS} ]; }; then
      echo "$who"; exit ${TAKEN}
    fi
  fi
  echo ${holder} $$ "$(start_of $$)" "$now" ${`${operation} by ${userInfo().username}@${hostname()}`} >${CLUSTER_LOCK}`;

const release = ({ holder }: ClusterLock) => sh`${ENVIRONMENT}
  exec 8>>${CLUSTER_LOCK} && flock 8 && grep -q ^${holder} ${CLUSTER_LOCK} && : >${CLUSTER_LOCK}`;

/** What keeps this run from one host's part of the lock, if anything. */
async function obstacleOn(name: string, lock: ClusterLock, task: TaskContext, takesOver: boolean) {
  try {
    const outcome = await task.hostNamed(name).run(claim(lock, { takesOver }));
    if (outcome.status === TAKEN) return `another run (${outputText(outcome.stdout)}) has locked ${name}`;
    if (outcome.status !== 0) throw scriptFailure(`lock ${name}`, outcome);
    return undefined;
  } catch (error) {
    if (error instanceof UnreachableError) return `${name} does not answer`;
    throw error;
  }
}

/** A run that has to wait holds nothing meanwhile, since a host that reboots is free until its holder returns. */
export function takeClusterLock(lock: ClusterLock, task: TaskContext): Promise<void> {
  async function obstacle() {
    for (const [index, name] of lock.hosts.entries()) {
      const found = await obstacleOn(name, lock, task, true);
      if (found === undefined) continue;
      await Promise.allSettled(
        lock.hosts.slice(0, index).map((held) => task.hostNamed(held).run(release(lock))),
      );
      return found;
    }
    return undefined;
  }
  return waitUntil("the cluster's lock", obstacle, task, WAIT_SECONDS, "Try again when that run has ended.");
}

/** Fails unless this run has kept a majority. Otherwise another may have changed the cluster since the plan. */
export async function renewClusterLock(lock: ClusterLock, task: TaskContext): Promise<void> {
  const found = await Promise.all(lock.hosts.map((name) => obstacleOn(name, lock, task, false)));
  const lost = found.filter((obstacle) => obstacle !== undefined);
  if (lost.length === 0 || found.length - lost.length >= quorumOf(found.length)) return;
  throw new KeelsonError(`This run has lost the cluster's lock: ${lost.join(", and ")}`, {
    hint: "Run it again.",
  });
}
