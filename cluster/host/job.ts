import { randomUUID } from "node:crypto";
import { TaskFailure } from "../../engine/modules/module.ts";
import { outputText } from "../../engine/modules/remote.ts";
import type { Host } from "../../engine/transport/host.ts";
import { sh, type Script } from "../../engine/transport/script.ts";
import { ENVIRONMENT, LOCK, LOGS, RUNTIME } from "./paths.ts";

export interface Job {
  /** Names its unit and its log. */
  readonly name: string;
  /** Completes "Could not ...". */
  readonly purpose: string;
  /** Runs under `set -e` in a private folder, which goes with it. It may hold secrets. */
  readonly script: Script;
}

/** Writes `content` to `path` without putting it in any process's arguments. */
export const write = (path: string | Script, content: string): Script => sh`printf %s ${content} >${path}`;

/** Defines `within SECONDS COMMAND...`, which repeats the command until it succeeds. */
export const WITHIN = sh`
  within() {
    deadline=$(($(date +%s) + $1)); shift
    until "$@"; do [ "$(date +%s)" -lt $deadline ] || return 1; sleep 1; done
  }`;

/** Runs a script as a systemd unit of its own, so that it finishes and keeps the host's lock if this run dies. */
export async function runJob(host: Host, { name, purpose, script }: Job): Promise<void> {
  const unit = `keelson-${name}-${randomUUID().slice(0, 8)}`;
  const [folder, log] = [`${RUNTIME}/${unit}`, `${LOGS}/${name}.log`];
  const job = sh`${ENVIRONMENT}
    set -e
    trap ${sh`rm -rf ${folder}/work ${folder}/job`.source} EXIT
    exec >${folder}/output 2>&1 9>${LOCK}
    if ! flock -w 5 9; then echo "Another run holds this host's lock."; exit 1; fi
    install -D -m 600 /dev/null ${log}
    ln -sf ${log} ${folder}/output
    exec >${log} 2>&1
    mkdir ${folder}/work
    cd ${folder}/work
    ${script}`;
  const { status, stdout, stderr } = await host.run(
    sh`${ENVIRONMENT}
      umask 077
      mkdir -p ${folder} && cat >${folder}/part && [ "$(wc -c <${folder}/part)" = ${Buffer.byteLength(job.source)} ] &&
        mv ${folder}/part ${folder}/job || { rm -rf ${folder}; exit 1; }
      systemd-run --quiet --collect --unit=${unit} --property=Type=oneshot --setenv=HOME=/root /bin/sh ${folder}/job
      status=$?
      [ $status = 0 ] || tail -n 40 ${folder}/output
      rm -rf ${folder}
      exit $status`,
    { stdin: job.source },
  );
  if (status === 0) return;
  throw new TaskFailure(
    `Could not ${purpose}`,
    { rc: status, stderr: outputText(stdout) || outputText(stderr) },
    { hint: `See ${log} and \`journalctl -u kubelet\` on the host, then run the playbook again.` },
  );
}
