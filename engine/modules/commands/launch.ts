import { Script, sh } from "../../transport/script.ts";
import { giveUp } from "./execute.ts";

/** Replaces the shell with a program. `exec` never picks a builtin or function, and costs no fork. */
export const launch = (words: readonly (string | Script)[]): Script => sh`set -- ${words}
case $1 in
  */*) [ -e "$1" ] || ${giveUp("missing")}; [ -f "$1" ] && [ -x "$1" ] || ${giveUp("denied")} ;;
esac
trap ${sh`[ $? != 126 ] || ${giveUp("denied")}; ${giveUp("missing")}`.source} EXIT
case $1 in
  -*) keelson_program=$(command -v -- "$1") || exit; shift; set -- "$keelson_program" "$@" ;;
esac
case $1 in -*) exec ./"$@" ;; *) exec "$@" ;; esac`;

const POSIX_SHELL = /(^|\/)(a|ba|da|k|mk|z)?sh$/;

/** Replaces the shell with a new one that runs `code`. Every user can read arguments, but not variables. */
export function launchShell(executable: string, code: string): Script {
  if (!POSIX_SHELL.test(executable)) return launch([executable, "-c", code]);
  return sh`export KEELSON_CODE=${code}
${launch([executable, "-c", 'eval "unset KEELSON_CODE; $KEELSON_CODE"'])}`;
}
