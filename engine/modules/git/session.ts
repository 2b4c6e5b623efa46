// The start of every script that runs git.
import { KeelsonError } from "../../errors.ts";
import { Script, sh } from "../../transport/script.ts";
import { splitWords } from "../commands/words.ts";
import { setPath } from "../files/paths.ts";
import { failWith } from "../files/query.ts";
import type { TaskContext } from "../module.ts";
import { takeLogin } from "../network/request.ts";
import type { GitArgs } from "./args.ts";

const HELPER = `!f() { printf 'username=%s\\npassword=%s\\n' "$KEELSON_GIT_USER" "$KEELSON_GIT_PASSWORD"; }; f`;

/** As git tells: a colon before the first slash makes it a URL. */
const isLocal = (repo: string) => !/^[^/]+:/.test(repo);

/** Sets `$repo`. git would pass a URL's password on as an argument, so a helper for that one server gives it. */
function source(repo: string, task: Pick<TaskContext, "mask">): { script: Script; settings: string[] } {
  if (isLocal(repo)) return { script: sh`${setPath(repo)}; repo=$path`, settings: [] };
  if (/\p{Cc}/u.test(repo))
    throw new KeelsonError("repo cannot hold a line break or another control character");
  if (!/^https?:\/\/[^/]*@/i.test(repo)) return { script: sh`repo=${repo}`, settings: [] };
  const url = URL.parse(repo);
  const login = url && takeLogin(url, task);
  if (!url || !login) throw new KeelsonError("repo is not a valid URL");
  if (/[\r\n]/.test(login.user + login.password)) {
    throw new KeelsonError("git cannot take a user or password with a line break");
  }
  const helper = `credential.${url.origin}.helper=`;
  return {
    script: sh`repo=${url.href}; export KEELSON_GIT_USER=${login.user} KEELSON_GIT_PASSWORD=${login.password}`,
    // A user alone may be a token, or a name for the host's own helpers. With a password, none may store it.
    settings: [...(login.password ? [helper] : []), helper + HELPER],
  };
}

function sshCommand({ key_file, ssh_opts = "", accept_hostkey, accept_newhostkey }: GitArgs): Script {
  const options = [
    ...splitWords(ssh_opts),
    ...(accept_hostkey || accept_newhostkey ? ["-o", "StrictHostKeyChecking=accept-new"] : []),
    ...(key_file ? ["-o", "IdentitiesOnly=yes", "-i", sh`"$KEELSON_GIT_KEY"`] : []),
  ];
  if (options.length === 0) return sh`:`;
  return sh`${key_file ? sh`${setPath(key_file)}; export KEELSON_GIT_KEY="$path"` : []}
export GIT_SSH_COMMAND="\${GIT_SSH_COMMAND:-ssh} "${sh`${options} -o BatchMode=yes`.source}`;
}

function umaskOf(given: string | number): string {
  if (typeof given === "string" && /^[0-7]{1,4}$/.test(given)) return given;
  throw new KeelsonError(`umask must be octal digits in quotes, such as "027", not ${given}`);
}

/** Defines `git`, `$repo`, `$dest` and `$reference`. */
export function gitSession(args: GitArgs, task: Pick<TaskContext, "mask">): Script {
  const { executable, dest, reference, umask } = args;
  for (const name of ["version", "remote", "refspec"] as const) {
    if (/^-|[\s\p{Cc}]/u.test(args[name] ?? "")) {
      throw new KeelsonError(
        `git's ${name} cannot start with a dash or hold a blank, as ${JSON.stringify(args[name])} does`,
      );
    }
  }
  const { script, settings } = source(args.repo, task);
  // Housekeeping would otherwise go on in the background after the task.
  const options = ["gc.autoDetach=false", "advice.detachedHead=false", ...settings].flatMap((each) => [
    "-c",
    each,
  ]);
  return Script.join([
    sh`unset GIT_DIR GIT_WORK_TREE; export LC_ALL=C GIT_TERMINAL_PROMPT=0 GIT_OPTIONAL_LOCKS=0`,
    executable.includes("/") ? setPath(executable) : sh`path=${executable}`,
    sh`program=$path; command -v -- "$program" >/dev/null || ${failWith(sh`"The host has no $program"`)}`,
    sh`git() { command "$program" ${options} "$@"; }`,
    script,
    sshCommand(args),
    dest ? sh`${setPath(dest)}; dest=$path` : sh`dest=`,
    ...(reference ? [sh`${setPath(reference)}; reference=$path`] : []),
    ...(umask === undefined ? [] : [sh`umask ${umaskOf(umask)}`]),
  ]);
}
