import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";

const LOCKS = "/run/keelson-lab";

/**
 * Takes a machine-wide lock and gives the function that releases it, or nothing if it is taken and
 * `wait` is off. The kernel releases it when this process dies, however that happens.
 */
export async function lock(name: string, { wait }: { wait: boolean }) {
  mkdirSync(LOCKS, { recursive: true });
  const file = openSync(join(LOCKS, name), "w");
  // The lock belongs to the open file, so it outlives the program that takes it.
  const flock = spawn("flock", [...(wait ? [] : ["--nonblock"]), "3"], {
    stdio: ["ignore", "ignore", "inherit", file],
  });
  const [status] = await once(flock, "close");
  const release = () => closeSync(file);
  if (status === 0) return release;
  release();
  if (wait) throw new Error(`Could not lock ${join(LOCKS, name)}`);
  return undefined;
}
