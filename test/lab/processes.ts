import { readFileSync } from "node:fs";

/** A file's text, or "" if it has gone, as a process's files may at any moment. */
export function readIfPresent(path: string) {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code!)) return "";
    throw error;
  }
}

/** The process that `pidFile` names, if its /proc file `proof` holds `mark`: numbers are reused. */
export function recordedProcess(pidFile: string, proof: "cmdline" | "cgroup", mark: string) {
  const pid = Number(readIfPresent(pidFile));
  return pid > 0 && readIfPresent(`/proc/${pid}/${proof}`).includes(mark) ? pid : undefined;
}

export function kill(pid: number) {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}
