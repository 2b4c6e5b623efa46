import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, waitFor } from "./commands.ts";

const MOUNTS = "/sys/fs/cgroup";
const isV2 = existsSync(join(MOUNTS, "cgroup.controllers"));

export interface Cgroup {
  /** Where the hierarchy is mounted, on the machine and in a host alike. */
  mountPoint: string;
  /** The v1 hierarchy's mount options, or "v2". */
  controllers: string;
  folder: string;
}

/** Where a host's processes go, in each of the machine's hierarchies. */
export function cgroupsFor(name: string): Cgroup[] {
  // Under v2, a group that holds processes, as ours does, cannot hand controllers down.
  if (isV2) return [{ mountPoint: MOUNTS, controllers: "v2", folder: join(MOUNTS, name) }];

  // Under v1, hosts nest below this process, and so stay within its limits.
  return readFileSync("/proc/self/cgroup", "utf8")
    .trim()
    .split("\n")
    .map((line) => {
      const [, controllers = "", ...own] = line.split(":");
      const mountPoint = join(MOUNTS, controllers.replace("name=", "") || "unified");
      return { mountPoint, controllers: controllers || "v2", folder: join(mountPoint, own.join(":"), name) };
    })
    .filter(({ mountPoint }) => existsSync(mountPoint));
}

/** A command prefix. systemd turns on the v2 controllers that kubelet needs only while a unit asks for them. */
export const withAllControllers =
  isV2 && existsSync("/run/systemd/system")
    ? ["systemd-run", "--quiet", "--scope", "--collect", "--property=Delegate=yes"]
    : [];

/** Removes groups whose processes have been killed. That it succeeds shows that all of them are gone. */
export const removeCgroups = (folders: string[]) =>
  waitFor(`${folders[0]} to empty`, async () => {
    const left = folders.filter((folder) => existsSync(folder));
    if (left.length === 0) return true;
    // runc freezes a container for a moment, and under v1 a frozen process outlives SIGKILL.
    await attempt(["sh", "-c", `echo THAWED | tee $(find "$@" -name freezer.state)`, "sh", ...left]);
    return (await attempt(["find", ...left, "-type", "d", "-delete"])).status === 0;
  });
