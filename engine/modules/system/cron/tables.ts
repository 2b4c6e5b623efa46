// The two places for cron's jobs: a user's crontab, and a file of the system's.
import { KeelsonError } from "../../../errors.ts";
import { sh, type Script } from "../../../transport/script.ts";
import { attributesOf } from "../../files/attributes.ts";
import { sha1 } from "../../files/contents.ts";
import { NOTHING } from "../../files/diff.ts";
import { contentsOf, observePath } from "../../files/observe-path.ts";
import { exactPath } from "../../files/paths.ts";
import { editProbe } from "../../files/plan-edit.ts";
import { steps } from "../../files/query.ts";
import { ConcurrentChange, uploadOf, writeFile } from "../../files/write-file.ts";
import type { TaskContext } from "../../module.ts";
import { scriptFailure } from "../../remote.ts";

export interface Table {
  readonly label: string;
  readonly contents: Buffer;
  /** Throws ConcurrentChange unless the table still has `contents`. */
  replace(contents: Buffer, backupPath: string | undefined): Promise<unknown>;
}

const CHANGED_MEANWHILE = 75;
const NO_CRON = 127;

const backUp = (read: Script, path: string | undefined) =>
  path === undefined ? sh`:` : sh`(umask 077; set -C; ${read} >${path})`;

/** Runs `write` if `read` still prints the table's contents. */
async function ifUnchanged(
  { host }: TaskContext,
  { label, contents }: Table,
  { read, write, backupPath, stdin }: { read: Script; write: Script; backupPath?: string; stdin?: Buffer },
) {
  const guard = sh`[ "$(${read} | sha1sum)" = ${`${sha1(contents)}  -`} ] || exit ${CHANGED_MEANWHILE}`;
  const outcome = await host.run(steps([guard, backUp(read, backupPath), write]), { stdin });
  if (outcome.status === CHANGED_MEANWHILE)
    throw new ConcurrentChange(`${label} keeps being changed by others`);
  if (outcome.status !== 0) throw scriptFailure(`write ${label}`, { ...outcome, stdout: undefined });
}

/** Only root may pass `-u`, even to name itself. */
const crontab = (user: string | undefined, action: string) =>
  user === undefined
    ? sh`LC_ALL=C crontab ${action}`
    : sh`if [ "$(id -un)" = ${user} ]; then LC_ALL=C crontab ${action}
      else LC_ALL=C crontab -u ${user} ${action}; fi`;

/** crontab's status is the same for these as for a table that it failed to read, which must not be replaced. */
const NO_TABLE = /no crontab for|user .* unknown|unknown user|can't open .*: No such file/;

export async function userTable(task: TaskContext, user: string | undefined): Promise<Table> {
  const label = user === undefined ? "the crontab" : `the crontab of ${user}`;
  const outcome = await task.host.run(crontab(user, "-l"));
  if (outcome.status === NO_CRON) {
    if (!task.checkMode)
      throw new KeelsonError("The host has no crontab program", { hint: "Install cron first." });
    task.warn("The host has no crontab program; assuming that an earlier task would install it");
  } else if (outcome.status !== 0 && !NO_TABLE.test(outcome.stderr.toString())) {
    throw scriptFailure(`read ${label}`, { ...outcome, stdout: undefined });
  }
  const read = sh`{ ${crontab(user, "-l")} 2>/dev/null || :; }`;
  const table: Table = {
    label,
    contents: outcome.stdout,
    replace: (stdin, backupPath) =>
      ifUnchanged(task, table, { read, write: crontab(user, "-"), backupPath, stdin }),
  };
  return table;
}

export async function fileTable(task: TaskContext, path: string): Promise<Table> {
  const file = await observePath(task.host, editProbe(path));
  const read = file.status ? sh`cat ${exactPath(file.path)}` : sh`:`;
  const table: Table = {
    label: path,
    contents: file.status ? contentsOf(file) : NOTHING,
    replace(contents, backupPath) {
      if (contents.toString().trim() === "") {
        return ifUnchanged(task, table, { read, write: sh`rm -f ${exactPath(file.givenPath)}`, backupPath });
      }
      return writeFile(task.host, file, uploadOf(contents), {
        // cron ignores a file that its group may write, whatever the umask was.
        attributes: file.status ? {} : attributesOf({ mode: "0644" }),
        validate: backupPath ? () => backUp(read, backupPath) : undefined,
        ifUnchanged: true,
      });
    },
  };
  return table;
}
