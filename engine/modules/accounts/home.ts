// Work in a user's folders. Root does none there itself: any name in them may turn into a link at any moment.
import { sh, type Script } from "../../transport/script.ts";
import { hostPath } from "../files/paths.ts";
import { failWith } from "../files/query.ts";

/** A path of a user's. It is absolute, or begins with a `~` that stands for their home. */
export interface UserPath {
  readonly user: string;
  readonly path: string;
}

/** Runs `script` in a subshell with `$uid`, `$gid`, `$HOME` and `$path` set, if the user exists. */
const withAccount = ({ user, path }: UserPath, script: Script) =>
  sh`( entry=$(getent passwd ${user}) || { [ $? = 2 ]; exit; }
    IFS=:; set -f; set -- $entry; unset IFS; set +f
    uid=$3 gid=$4 HOME=\${6%/}; export HOME; path=${hostPath(path)}
    ${script}\n) || exit`;

/** Succeeds if the user might change where `$path` leads. An ACL shows as the group's right to write. */
const USER_HAS_A_SAY = sh`[ -L "$path" ] || {
  set --; above=$path
  while above=\${above%/*}; [ "$above" ]; do [ ! -e "$above" ] || set -- "$@" "$above"; done
  ! found=$(find -H / "$@" -maxdepth 0 '(' -uid "$uid" -o -perm /022 ')') || [ "$found" ]
}`;

/** The user can trace their own processes, so these get neither our environment nor our shell's pipes. */
const dropPrivileges = (script: Script) =>
  sh`cd /; exec 6>&1; exit "$( { { {
    env -i PATH="$PATH" HOME="$HOME" uid="$uid" gid="$gid" path="$path" \\
      setpriv --reuid "$uid" --regid "$gid" --init-groups sh -c ${script.source} 3>&- 5>&- 6>&-
    echo $? >&5
  } 2>&1 >&3 | cat >&2; } 3>&1 | cat >&6; } 5>&1 )"`;

/**
 * Runs `script` with the user's rights if they could change where the path leads, and else with the task's.
 * It sees `$uid`, `$gid`, `$HOME` and `$path`. Nothing runs if there is no such user.
 */
export const onBehalfOf = (place: UserPath, script: Script): Script =>
  withAccount(
    place,
    sh`if [ "$uid" != 0 ] && [ "$(id -u)" = 0 ] && { ${USER_HAS_A_SAY}; }; then ${dropPrivileges(script)}; fi
    ${script}`,
  );

/** Once entered, a folder cannot be swapped, so root may change `.` after checking where it is. */
const CLAIM_IN_HOME = sh`cd -P "$HOME/" && real=$(readlink /proc/self/cwd) || exit
  name=\${folder##*/}
  [ -e "./$name" ] || mkdir -m 700 "./$name"
  cd -P "./$name" && [ "$(readlink /proc/self/cwd)" = "\${real%/}/$name" ] || exit
  chown "$uid:$gid" . && chmod 700 .`;

/** Creates the folder that holds the path, for the user alone. One like `~/.ssh` is made so even if it exists. */
export const provideFolder = (place: UserPath): Script =>
  sh`${withAccount(
    place,
    sh`folder=\${path%/*}
    case $folder in */. | */..) exit ;; esac
    [ "\${folder%/*}" != "$HOME" ] || ( ${CLAIM_IN_HOME}\n) 2>/dev/null || :`,
  )}
  ${onBehalfOf(
    place,
    sh`folder=\${path%/*}
    [ -d "$folder/" ] || { mkdir -m 700 "$folder" && chown -h "$uid:$gid" "$folder"; } || exit
    [ ! -e /sys/fs/selinux/enforce ] || restorecon "$folder" 2>/dev/null || :`,
  )}`;

/** Prints "missing" if the user, or a user with this `home`, has no home yet. */
export const homeIsMissing = (user: string, home: string | undefined): Script =>
  withAccount({ user, path: home ?? "~/" }, sh`[ -e "$path" ] || [ -L "\${path%/}" ] || printf missing`);

/** What useradd does for a new user. The home stays private, and so not the user's, until it is filled. */
export const createHome = (user: string, skeleton: string): Script =>
  onBehalfOf(
    { user, path: "~" },
    sh`[ ! -e "$path/" ] || exit 0
    mode=755 home_mode=
    [ ! -r /etc/login.defs ] || while read -r key value rest; do
      case $key in HOME_MODE) home_mode=$value ;; UMASK) mode=$(printf %o $((0777 & ~0$value))) ;; esac
    done </etc/login.defs
    mkdir -p "\${path%/*}/" && mkdir -m 700 "$path" && cd "$path" || ${failWith(sh`"$path cannot be created"`)}
    [ ! -d ${skeleton} ] || cp -RP ${skeleton}/. . || exit
    chown -hR "$uid:$gid" . && chmod "\${home_mode:-$mode}" . || exit
    [ ! -e /sys/fs/selinux/enforce ] || restorecon -R "$path" 2>/dev/null || :`,
  );
