// The shell program that looks after one job on a host. Its arguments are the job's folder and its time limit.
import { sh } from "../transport/script.ts";

/** At most how long a job has to clean up between TERM and KILL. */
export const GRACE_SECONDS = 3;

/** Ends each of a job's outputs, so that we need not wait for a daemon that keeps them open. */
export const endMark = (id: string): string => `\nend of ${id}\n`;

/** The job's input and code may hold secrets, so they leave the disk as soon as they are open. */
export const JOB_PRELUDE = sh`echo $$ >"\${0%/*}/session"; rm -f -- "$0" "\${0%/*}/stdin"; trap 'exit 143' TERM`;

/** Signals all that is in the job's session, and fails if nothing is. */
const SIGNAL = sh`signal() {
  members=$(cat /proc/[0-9]*/stat | LC_ALL=C sed -n "s/^\\([0-9]*\\) .*) [^Z] [0-9]* [0-9]* $session .*/\\1/p")
  [ -n "$members" ] || return
  kill -$1 $members || :
}`;

/** It reads the session early, so that it can stop a job whose folder has since been removed. */
const WATCH = sh`watch() {
  trap 'kill -KILL $!; exit' TERM
  sleep $_k_limit & timer=$!
  until read -r session <"$_k_job/session"; do [ -d "$_k_job" ] || { wait; exit; }; sleep 0.02; done
  wait $timer
  trap '' TERM
  true >"$_k_job/expired"
  signal TERM
  deadline=$(($(date +%s) + ${GRACE_SECONDS}))
  while [ $(date +%s) -lt $deadline ]; do signal CONT || exit; sleep 0.1; done
  for attempt in 1 2 3 4 5; do signal KILL || exit; done
}`;

/** Outputs are pipes, because a job that opens /dev/stderr would empty a file. */
const KEEP = sh`keep() { LC_ALL=C sed "/^end of $_k_id\\$/q" >"$_k_job/$1"; true >"$_k_job/$1.done"; exec cat >/dev/null; }`;

/** An empty line follows each end mark, because BusyBox's sed reads one line ahead. */
const WORK = sh`work() {
  watch >/dev/null 2>&1 3>&- & _k_watcher=$!
  (umask $_k_mask; exec setsid sh "$_k_job/script" <"$_k_job/stdin" 2>&3 3>&-)
  status=$?
  kill $_k_watcher; wait $_k_watcher
  echo $status $(date +%s.%N) >"$_k_job/status.new" && mv "$_k_job/status.new" "$_k_job/status"
  printf '\\nend of %s\\n\\n' $_k_id; printf '\\nend of %s\\n\\n' $_k_id >&3
}`;

/** What it sets before the job starts has a prefix, so as not to replace any of the job's environment. */
export const SUPERVISOR = sh`_k_job=$1 _k_limit=$2 _k_id=\${1##*/} _k_mask=$(umask)
umask 077
echo $$ >"$_k_job/supervisor"
exec >/dev/null 2>&1
${SIGNAL}
${WATCH}
${KEEP}
${WORK}
{ work 3>&1 >&4 4>&- | keep stderr 4>&- >/dev/null; } 4>&1 | keep stdout`;
