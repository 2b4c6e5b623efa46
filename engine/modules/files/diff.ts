import type { Diff } from "../module.ts";

/** Ansible's limit too. */
export const MAX_DIFF_BYTES = 102 * 1024;

const isShowable = (bytes: unknown): bytes is Buffer =>
  Buffer.isBuffer(bytes) && bytes.length <= MAX_DIFF_BYTES && !bytes.includes(0);

export const NOTHING = Buffer.alloc(0);

/** A diff, unless either side is binary, huge or not at hand. */
export const contentDiffs = (path: string, before: unknown, after: unknown): Diff[] =>
  isShowable(before) && isShowable(after)
    ? [{ path, before: before.toString(), after: after.toString() }]
    : [];

/** A diff of one named property, such as a path's state. */
export const propertyDiff = (path: string, name: string, before: string, after: string): Diff => ({
  path,
  before: `${name}: ${before}\n`,
  after: `${name}: ${after}\n`,
});
