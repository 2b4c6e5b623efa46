import { sh, type Script } from "../../transport/script.ts";

const LISTS = "/var/lib/apt/lists";

const FINGERPRINT = sh`stat -c '%n %s %Y' ${LISTS}/*_* 2>/dev/null`;

/** Succeeds if the host has package lists that were refreshed less than `seconds` ago. */
const isFresh = (seconds: number) => sh`{
  set -- ${LISTS}/*_Packages*
  [ -e "$1" ] && now=$(date +%s) &&
    for time in $(stat -c %Y ${LISTS} /var/lib/apt/periodic/update-success-stamp 2>/dev/null) 0; do
      [ "$time" -le "$now" ] && [ $((now - time)) -lt ${seconds} ] && break
    done
}`;

/**
 * Refreshes the package lists unless they are fresh, and prints "updated", "same" or, in check mode, "due".
 * The decision about packages
 * depends on the lists, so this is part of observing.
 */
export function refreshLists(validSeconds: number, retries: number | undefined, checkMode: boolean): Script {
  const retryOption = retries === undefined ? [] : ["-o", `Acquire::Retries=${retries}`];
  // Left alone, apt calls a failed download a warning, and records no time when nothing was new.
  const refresh = sh`before=$(${FINGERPRINT})
    apt-get -q -o APT::Update::Error-Mode=any ${retryOption} update >&2 || exit
    touch ${LISTS}
    if [ "$before" = "$(${FINGERPRINT})" ]; then printf same; else printf updated; fi`;
  const action = checkMode ? sh`printf due` : refresh;
  return validSeconds > 0 ? sh`if ! ${isFresh(validSeconds)}; then ${action}; fi` : action;
}
