// Child processes that cannot outlive us, and the limits that we hold them to.
import { spawn, type ChildProcess, type SpawnOptions } from "node:child_process";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { exceedsSize } from "./folder.ts";

const STDERR_CHARACTERS = 8192;
/** Address space that is reserved and never used, such as threads' stacks, counts for `ulimit -d`. */
const RESERVED_MIB = 256;

/** Its input ends when we do, however we die and whatever the child is busy with. */
const WATCHDOG = 'read -r _; kill -s KILL -- "-$1"; rm -rf -- "$2"';
const LIMITED = 'ulimit -c 0; ulimit -d "$1"; shift; exec "$@"';

export interface Limits {
  readonly memoryMiB: number;
  readonly folderMiB: number;
}

export interface Exit {
  readonly status: number | null;
  readonly signal: string | null;
  /** Its last part. */
  readonly stderr: string;
  readonly exceeded?: "memory" | "folder";
}

export interface Supervised {
  readonly child: ChildProcess;
  /** Ends it and all that it started. */
  readonly kill: () => void;
  readonly ended: Promise<Exit>;
}

async function exceedsMemory(pid: number, mib: number): Promise<boolean> {
  const status = await readFile(`/proc/${pid}/status`, "utf8").catch(() => "");
  return Number(/^RssAnon:\s*(\d+)/m.exec(status)?.[1]) > mib * 1024;
}

/** Starts a program that works in `folder`, which is removed if we die. */
export function supervise(
  command: readonly string[],
  options: SpawnOptions,
  folder: string,
  limits?: Limits,
): Supervised {
  const dataKiB = limits && String((limits.memoryMiB + RESERVED_MIB) * 1024);
  const words = dataKiB ? [LIMITED, "sh", dataKiB] : ['exec "$@"', "sh"];
  const child = spawn("/bin/sh", ["-c", ...words, ...command], { ...options, detached: true });
  const { pid } = child;
  if (pid === undefined) {
    return { child, kill() {}, ended: new Promise((_, reject) => child.on("error", reject)) };
  }
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "sh", String(pid), folder], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: process.env["PATH"] },
  });
  const over = new AbortController();
  function kill() {
    try {
      if (pid && !over.signal.aborted) process.kill(-pid, "SIGKILL");
    } catch {
      // Nothing of it is left.
    }
  }
  for (const process of [child, watchdog]) process.on("error", kill);

  let stderr = "";
  let exceeded: Exit["exceeded"];
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-STDERR_CHARACTERS);
  });
  async function watch(limit: Exit["exceeded"], everyMs: number, isExceeded: () => Promise<boolean>) {
    do await sleep(everyMs, undefined, { signal: over.signal });
    while (!(await isExceeded()));
    exceeded ??= limit;
    kill();
  }
  if (limits) {
    void Promise.allSettled([
      watch("memory", 100, () => exceedsMemory(pid, limits.memoryMiB)),
      watch("folder", 1000, () => exceedsSize(folder, limits.folderMiB)),
    ]);
  }
  child.once("exit", () => {
    kill();
    over.abort();
    watchdog.kill("SIGKILL");
  });
  const ended = new Promise<Exit>((resolve) =>
    child.once("close", (status, signal) => resolve({ status, signal, stderr, exceeded })),
  );
  return { child, kill, ended };
}
