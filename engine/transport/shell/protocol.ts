// The shell source that we send. `sh` reads it straight from its standard input, a request at a time.
import { KeelsonError } from "../../errors.ts";
import type { RunOptions } from "../host.ts";
import { quote, type Script } from "../script.ts";
import { CAPTURE_LIMIT_MIB } from "./streams.ts";

/** Whether the relays' parent still runs. Its command line, unlike its number, is never another's. */
const SHELL_LIVES = `{ read -r a </proc/$$/cmdline; read -r b </proc/self/cmdline; [ "$a" ] && [ "$a" = "$b" ]; }`;

/**
 * Passes output on until we hang up, and then discards it, which saves the writer from SIGPIPE. Past the limit
 * on output, a script that still runs is stopped, as we would have done. If the shell has ended, the writer is
 * a daemon, and is only held to a MiB a second.
 */
const RELAY = [
  `trap "" TERM`,
  `cat 2>/dev/null && exit`,
  `exec >/dev/null 2>&1`,
  `head -c ${CAPTURE_LIMIT_MIB * 2 ** 20}`,
  `while [ $(head -c ${2 ** 20} | wc -c) -gt 0 ]; do ${SHELL_LIVES} && kill -TERM 0; sleep 1; done`,
].join("; ");

/**
 * A shell whose two outputs are pipes of its own user, so that scripts can open /dev/stderr.
 * The relays live as long as any daemon does, so the shell's end has to end their parent too.
 */
export const SHELL_PROGRAM = `relay() { ${RELAY}; }; { { sh; kill -9 $$; } 2>&1 >&3 3>&- | relay >&2 3>&-; } 3>&1 | relay`;

/**
 * Sent once. The shell's own messages are dropped, because bash's would quote a request with its secrets.
 * sudo leaves us in the login's home, which may be closed to this user.
 *
 * `_k_alone PID` succeeds if no process born after PID is in our session or holds our output. It uses only
 * builtins, and fails when in doubt, which costs no more than a new shell.
 */
export const PREAMBLE = `exec 4>&2 2>/dev/null
[ -r "$PWD" ] && [ -x "$PWD" ] || cd || cd /
for _k_dir in /usr/local/sbin /usr/sbin /sbin; do
case :$PATH: in *:$_k_dir:*) ;; *) PATH=$PATH:$_k_dir;; esac
done; export PATH
_k_newest() { read -r _k_ _k_ _k_ _k_ _k_last </proc/loadavg; }
_k_session() { read -r _k_ </proc/$1/stat && set -- \${_k_##*) } && _k_sid=$4; }
_k_session $$; _k_ours=$_k_sid
_k_alone() {
_k_pid=$1 _k_work=0
[ -d /proc/1 ] && _k_newest && [ "$_k_last" -gt "$1" ] || return
while [ $_k_pid -lt $_k_last ]; do
[ $((_k_work += 1)) -lt 1000 ] || return
if [ -d /proc/$((_k_pid += 1)) ] && _k_session $_k_pid; then
[ $_k_sid != $_k_ours ] || return
[ -e /proc/$_k_pid/cwd ] || [ ! -d /proc/$_k_pid ] || return
for _k_ in /proc/$_k_pid/fd/*; do
[ $((_k_work += 1)) -lt 1000 ] && ! [ $_k_ -ef /proc/$$/fd/1 ] && ! [ $_k_ -ef /proc/$$/fd/4 ] || return
done
fi
[ $_k_pid -lt $_k_last ] || _k_newest
done
[ $_k_pid = $_k_last ]
}
`;

/** Input up to this size goes inside the request, which saves a round trip and two programs. */
export const INLINE_LIMIT = 16 * 1024;

const octal = (character: string) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;

/** The format that makes `printf` write exactly `bytes`. */
const printfFormat = (bytes: Buffer) => bytes.toString("latin1").replace(/^-|[^\n -~]|['%\\]/g, octal);

function exports(env: RunOptions["env"] = {}): string {
  let source = "";
  for (const [name, value] of Object.entries(env)) {
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      throw new KeelsonError(`${JSON.stringify(name)} cannot be the name of an environment variable`);
    }
    if (value.includes("\0")) throw new KeelsonError(`The value of $${name} cannot contain a NUL character`);
    source += `export ${name}=${quote(value)}; `;
  }
  return source;
}

/** Marks the moment from which the shell reads no more commands, so that an upload can follow. */
export const readyMarker = (marker: string) => `${marker}+`;

/**
 * One request. `input` is the bytes themselves, or the size of an upload. The trailer on standard output is
 * the script's status, followed by "crowded" if it may have left processes behind.
 */
export function requestSource(
  marker: string,
  script: Script,
  input: Buffer | number | undefined,
  { env, foreign }: RunOptions,
): string {
  // Without a trap, TERM would skip the script's own EXIT trap.
  const subshell = `(trap 'exit 143' TERM; ${exports(env)}eval ${quote(` ${script.source}`)}) 2>&4 4>&-`;
  let command: string;
  if (input === undefined) command = `${subshell} </dev/null`;
  else if (typeof input !== "number") command = `printf '${printfFormat(input)}' | ${subshell}`;
  else {
    // No byte of an upload may be left for the shell to read as a command.
    const receive = `{ head -c ${input} || kill -9 $$; }`;
    command = `echo ${readyMarker(marker)}; ${receive} | { ${subshell}; _k_=$?; cat >/dev/null; exit $_k_; }`;
  }
  const reported = foreign
    ? `_k_newest; _k_first=$_k_last; ${command}; _k_end=$?; _k_alone "$_k_first" || _k_end="$_k_end crowded"; echo ${marker} $_k_end`
    : `${command}; echo ${marker} $?`;
  // The braces keep a request that was cut short from running at all.
  return `{ ${reported}; echo ${marker} >&4; }\n`;
}
