import type { Plan, TaskContext } from "../module.ts";
import type { Contents } from "./contents.ts";
import { contentDiffs, MAX_DIFF_BYTES, NOTHING } from "./diff.ts";
import { observePath, type Observed, type Probe } from "./observe-path.ts";
import { statusResult } from "./status.ts";
import {
  attributeChange,
  checkWritable,
  uploadOf,
  writeFile,
  type Source,
  type WriteOptions,
} from "./write-file.ts";

export type FileTask = Pick<TaskContext, "host" | "checkMode" | "wantsDiff">;

export interface FileRequest extends WriteOptions, Pick<Probe, "path" | "nameInside" | "follow"> {
  /** Leave alone whatever is already there. */
  readonly keepExisting?: boolean;
}

/** The probe whose answer `decideFile` needs, for new contents of this size if that is known. */
export function destinationProbe(task: FileTask, request: FileRequest, size?: number): Probe {
  const { path, nameInside, follow } = request;
  if (request.keepExisting) return { path, nameInside, follow };
  const contentsUpTo = task.wantsDiff ? MAX_DIFF_BYTES : undefined;
  return { path, nameInside, follow, contentsUpTo, checksum: "sha1", checksumIfSize: size };
}

/** New contents, which may be here or on the host. */
interface Candidate {
  checksum(): string | undefined | Promise<string>;
  source(): Source;
  /** For the diff. */
  bytes(): unknown;
}

/** The deciding half of `planFile`, for a module that observes other things in the same round trip. */
export async function decideFile(
  task: FileTask,
  request: FileRequest,
  observed: Observed,
  wanted: Candidate,
): Promise<Plan> {
  const { path, status } = observed;
  const result = { dest: path, ...statusResult(status) };
  if (status && request.keepExisting && status.type !== "directory") return { result };
  // In check mode, an earlier task may be the one that would create the folder.
  checkWritable(observed, task.checkMode ? { folders: {} } : request);

  const attributes = attributeChange(task.host, observed, request.attributes);
  if (observed.checksum !== undefined && observed.checksum === (await wanted.checksum())) {
    return { result: { ...result, checksum: observed.checksum }, change: attributes };
  }
  const [before, attributeDiffs] =
    status?.type === "file" ? [observed.contents, attributes?.diffs] : [NOTHING];
  return {
    result: task.checkMode ? { ...result, checksum: await wanted.checksum() } : result,
    change: {
      diffs: task.wantsDiff ? [...contentDiffs(path, before, wanted.bytes()), ...(attributeDiffs ?? [])] : [],
      async apply() {
        // A large file is summed while it travels.
        const summing = wanted.checksum();
        const [written, checksum] = await Promise.all([
          writeFile(task.host, observed, wanted.source(), request),
          summing,
        ]);
        return { ...written, checksum };
      },
    },
  };
}

/** Plans "this file has these contents and attributes". `contents.ts` makes them from bytes or a local file. */
export async function planFile(task: FileTask, request: FileRequest, contents: Contents): Promise<Plan> {
  const observed = await observePath(task.host, destinationProbe(task, request, contents.size));
  return decideFile(task, request, observed, {
    checksum: () => contents.checksum(),
    source: () => uploadOf(contents.read()),
    bytes: () => contents.read(),
  });
}
