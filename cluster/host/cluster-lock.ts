import { hostname, userInfo } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError, UnreachableError } from "../../engine/errors.ts";
import type { TaskContext } from "../../engine/modules/module.ts";
import { outputText, scriptFailure } from "../../engine/modules/remote.ts";
import { sh } from "../../engine/transport/script.ts";
import { quorumOf } from "../rules/etcd.ts";
import { CLUSTER_LOCK, ENVIRONMENT, RUNTIME } from "./paths.ts";

export type ClusterLock = {
  /** Identifies the run. */
  readonly holder: string;
  readonly operation: string;
  /** The control planes that hold it, in the order in which every run takes them. */
  readonly hosts: readonly string[];
};

const WAIT_MINUTES = 15;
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

/** The other run that has this host's part of the lock, if there is one. */
async function rivalOn(name: string, lock: ClusterLock, task: TaskContext, takesOver: boolean) {
  const outcome = await task.hostNamed(name).run(claim(lock, { takesOver }));
  if (outcome.status === TAKEN) return outputText(outcome.stdout);
  if (outcome.status !== 0) throw scriptFailure(`lock ${name}`, outcome);
  return undefined;
}

export async function takeClusterLock(lock: ClusterLock, task: TaskContext): Promise<void> {
  const deadline = performance.now() + WAIT_MINUTES * 60_000;
  for (const name of lock.hosts) {
    for (let rival; (rival = await rivalOn(name, lock, task, true)) !== undefined;) {
      if (performance.now() > deadline) {
        throw new KeelsonError(`Another run (${rival}) has kept ${name} locked for ${WAIT_MINUTES} minutes`, {
          hint: "Try again when it has ended.",
        });
      }
      task.progress(`Waiting for another run (${rival}) on ${name}`);
      await sleep(1000, undefined, { signal: task.signal });
    }
  }
}

/** Fails if another run has had the lock meanwhile, since this run's plan may then be out of date. */
export async function renewClusterLock(lock: ClusterLock, task: TaskContext): Promise<void> {
  let held = 0;
  for (const name of lock.hosts) {
    try {
      const rival = await rivalOn(name, lock, task, false);
      if (rival !== undefined)
        throw new KeelsonError(`Another run (${rival}) has taken over the lock on ${name}`);
      held += 1;
    } catch (error) {
      if (!(error instanceof UnreachableError)) throw error;
    }
  }
  if (lock.hosts.length > 0 && held < quorumOf(lock.hosts.length)) {
    throw new KeelsonError(`Only ${held} of the ${lock.hosts.length} locked control planes still answer`);
  }
}
