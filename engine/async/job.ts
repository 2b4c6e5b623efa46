import { randomInt } from "node:crypto";
import { KeelsonError } from "../errors.ts";
import type { CommandTraits } from "../modules/commands/execute.ts";
import { hostPath } from "../modules/files/paths.ts";
import { TaskFailure, type TaskContext } from "../modules/module.ts";
import { runOrFail, scriptFailure } from "../modules/remote.ts";
import type { Host, RunOptions, RunResult } from "../transport/host.ts";
import { sh, type Script } from "../transport/script.ts";
import { toText, type ValueMap } from "../values.ts";
import { endMark, JOB_PRELUDE, SUPERVISOR } from "./supervisor.ts";

const FORMAT = 1;
const DEFAULT_FOLDER = "~/.keelson_async";

/** The file `record` in a job's folder, less its `format`. */
export interface JobRecord {
  /** Seconds. */
  readonly limit: number;
  /** The task's result, as far as it does not come from a command. */
  readonly result?: ValueMap;
  /** How to report on the job's script, if that is the user's own command. */
  readonly command?: CommandTraits;
  /** The job has no script: a run is carrying out its module, and will replace this record. */
  readonly isDriven?: boolean;
}

export interface Work extends Pick<RunOptions, "stdin" | "env"> {
  readonly script: Script;
}

/** Times are the host's, in milliseconds. */
export interface JobState {
  readonly path: string;
  readonly record: JobRecord;
  readonly isSupervised: boolean;
  readonly start: number;
  readonly now: number;
  readonly ending?: RunResult & { readonly time: number; readonly expired: boolean };
}

export const isJobId = (text: string): boolean => /^j\d+\.\d+$/.test(text);

const writeRecord = (record: JobRecord) => sh`
  printf '%s\\n' ${JSON.stringify({ format: FORMAT, ...record })} >"$_k_job/record.new" &&
  mv "$_k_job/record.new" "$_k_job/record"`;

/** The second setsid has to fork, which detaches the job without the ignored signals that `&` would leave it. */
const launchOnce = (limit: number) => sh`if [ -d "$_k_job" ] && [ ! -e "$_k_job/supervisor" ]; then
  _k_=$(setsid setsid sh -c ${SUPERVISOR.source} keelson-job "$_k_job" ${limit} </dev/null) || exit
fi`;

/** A job that was launched a moment ago still needs its files. */
const LET_IT_START = sh`for attempt in 1 2 3 4 5 6 7 8 9 10; do
  [ -e "$_k_job/supervisor" ] && [ -e "$_k_job/script" ] || break
  sleep 0.2
done`;

/** Whether it is supervised is asked first: a supervisor ends only after it has written everything. */
const DESCRIBE = sh`[ -f "$_k_job/record" ] || exit 0
cd "$_k_job" || exit
supervised=no status=- end=0 expired=no
{ read -r pid <supervisor && tr '\\0' ' ' </proc/$pid/cmdline | grep -qF "\${_k_job##*/}"; } 2>/dev/null && supervised=yes
[ -e status ] && [ -e stdout.done ] && [ -e stderr.done ] && read -r status end <status
[ -e expired ] && expired=yes
read -r start <start
printf '%s\\0' "$_k_job" $supervised "$start" $(date +%s) $status $end $expired
cat record && printf '\\0' || exit
[ $status = - ] || { cat stdout && cat stderr >&2; }`;

const FIELD_COUNT = 8;
/** A `date` without `%N` leaves something else after the point. */
const milliseconds = (seconds = "") => Math.round(parseFloat(seconds) * 1000);

/** One background job on a host, which is a folder that only its user can read. */
export class Job {
  readonly id: string;
  readonly #host: Host;
  /** Sets `$_k_jobs` and `$_k_job`. */
  readonly #locate: Script;

  constructor({ host, variables }: TaskContext, id = `j${randomInt(1e11, 1e12)}.${randomInt(1e5, 1e6)}`) {
    const folder = toText(variables.get("ansible_async_dir") ?? null) || DEFAULT_FOLDER;
    this.id = id;
    this.#host = host;
    // Whoever owns the folder could swap a job's script or its result.
    this.#locate = sh`_k_jobs=${hostPath(folder)}
      case $_k_jobs in /*) ;; *) _k_jobs=$PWD/$_k_jobs;; esac
      _k_job=$_k_jobs/${id}
      _k_check() { [ -O "$_k_jobs" ] || { echo "$_k_jobs belongs to another user" >&2; exit 1; }; }
      [ ! -e "$_k_jobs" ] || _k_check`;
  }

  /** Makes the job's folder and returns its path. Nothing runs yet. */
  async create(record: JobRecord, work?: Work): Promise<string> {
    const saveWork = work
      ? sh`cat >"$_k_job/stdin" && printf '%s\\n' ${JOB_PRELUDE.source} ${work.script.source} >"$_k_job/script"`
      : sh`:`;
    const outcome = await this.#host.run(
      sh`${this.#locate}
        command -v setsid >/dev/null || { echo "This host has no setsid" >&2; exit 1; }
        umask 077
        mkdir -p "$_k_jobs" && _k_check && mkdir "$_k_job" || exit
        trap 'rm -rf "$_k_job"' EXIT
        ${saveWork} && date +%s.%N >"$_k_job/start" && ${writeRecord(record)} || exit
        trap - EXIT
        printf %s "$_k_job"`,
      { stdin: work?.stdin },
    );
    if (outcome.status === 0) return outcome.stdout.toString();
    const { message, result } = scriptFailure("set up the async job", outcome);
    throw new TaskFailure(message, result, {
      hint: "Jobs need setsid, and a folder of their user's own, which ansible_async_dir can name.",
    });
  }

  /** Answers with no delay, since the job may be about to cut the connection. */
  async launch(limit: number): Promise<void> {
    await runOrFail(this.#host, "start the async job", sh`${this.#locate}\n${launchOnce(limit)}`);
  }

  /** Starts the job unless it has been started, so it is safe to repeat after a lost connection. */
  follow(limit: number, env: Work["env"]): Promise<JobState | undefined> {
    return this.#describe(launchOnce(limit), env);
  }

  /** Undefined if there is no such job. */
  observe(): Promise<JobState | undefined> {
    return this.#describe(sh``);
  }

  async rewrite(record: JobRecord): Promise<void> {
    const script = sh`${this.#locate}\numask 077; [ -d "$_k_job" ] || exit 0; ${writeRecord(record)}`;
    await runOrFail(this.#host, "save the async job's result", script);
  }

  async remove(): Promise<void> {
    await runOrFail(
      this.#host,
      "remove the async job",
      sh`${this.#locate}\n${LET_IT_START}\nrm -rf "$_k_job"`,
    );
  }

  async #describe(first: Script, env?: Work["env"]): Promise<JobState | undefined> {
    const outcome = await this.#host.run(sh`${this.#locate}\n${first}\n${DESCRIBE}`, { env });
    if (outcome.status !== 0) throw scriptFailure("look at the async job", outcome);
    if (outcome.stdout.length === 0) return undefined;
    let stdout = outcome.stdout;
    const [path = "", supervised, start, now, status, end, expired, json = ""] = Array.from(
      { length: FIELD_COUNT },
      () => {
        const field = stdout.subarray(0, stdout.indexOf(0));
        stdout = stdout.subarray(field.length + 1);
        return field.toString();
      },
    );
    if (!new RegExp(`^\\{"format":${FORMAT}[,}]`).test(json))
      throw new KeelsonError(
        `The async job in ${path} is not in format ${FORMAT}, which this version of Keelson reads`,
      );
    return {
      path,
      record: JSON.parse(json) as JobRecord,
      isSupervised: supervised === "yes",
      start: milliseconds(start),
      now: milliseconds(now),
      ending:
        status === "-"
          ? undefined
          : {
              status: Number(status),
              stdout: this.#unmarked(stdout, path),
              stderr: this.#unmarked(outcome.stderr, path),
              time: milliseconds(end),
              expired: expired === "yes",
            },
    };
  }

  #unmarked(output: Buffer, path: string): Buffer {
    const mark = endMark(this.id);
    if (output.subarray(-mark.length).toString() === mark) return output.subarray(0, -mark.length);
    throw new KeelsonError(`The async job's output in ${path} is incomplete`, {
      hint: "The disk may be full.",
    });
  }
}
