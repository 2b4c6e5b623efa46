import { sh, type Script } from "../../transport/script.ts";
import { inBatches } from "./paths.ts";
import type { Status } from "./status.ts";

/** Each is "now", "preserve", or a time on the host's clock as `touch -t` takes it. */
export interface Times {
  readonly accessed: string;
  readonly modified: string;
}

export const TIME_PATTERN = "^(now|preserve|\\d{12}\\.\\d\\d)$";

const FLAGS = [
  ["accessed", "-a"],
  ["modified", "-m"],
] as const;

/** Sets the times of those paths that lack them. A path without a status is one about to be created. */
export function timeCommands(paths: readonly { path: string; status?: Status }[], times: Times): Script[] {
  const touch = (options: string[], stale: typeof paths) =>
    inBatches(stale.map(({ path }) => path)).map((batch) => sh`touch -ch ${options} ${batch}`);
  // This form alone is allowed on a writable file that belongs to someone else.
  if (times.accessed === "now" && times.modified === "now") return touch([], paths);
  return FLAGS.flatMap(([kind, flag]) => {
    const time = times[kind];
    if (time === "preserve") return [];
    const stale = paths.filter(({ status }) => status?.[kind].local !== time);
    return touch(time === "now" ? [flag] : [flag, "-t", time], stale);
  });
}
