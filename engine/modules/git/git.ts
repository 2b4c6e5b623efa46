import { KeelsonError } from "../../errors.ts";
import { sh } from "../../transport/script.ts";
import { propertyDiff } from "../files/diff.ts";
import { defineModule, TaskFailure, type Diff } from "../module.ts";
import { withoutLogin } from "../network/request.ts";
import { outputText, runOrFail } from "../remote.ts";
import { GIT_ARGS, type GitArgs } from "./args.ts";
import { observe, type Checkout, type Seen } from "./observe.ts";
import { gitSession } from "./session.ts";
import { targetOf, type Target } from "./target.ts";
import { isNarrow, updateScript } from "./update.ts";

/** Ansible stores a path as a file URL. */
const plainUrl = (url: string) => url.replace(/^file:\/\/|\/+$/g, "");

function refuseToLoseWork(
  { dest }: GitArgs,
  { commit, isModified, unpushed, refs }: Checkout,
  target: Target,
): void {
  const refusal = (message: string) =>
    new TaskFailure(message, { before: commit }, { hint: "Set 'force: true' to discard them." });
  if (isModified) throw refusal(`Local modifications exist in the destination: ${dest} (force=no).`);
  const tip = target.kind === "branch" ? refs.get(`refs/heads/${target.name}`) : undefined;
  if (tip && tip !== target.commit && unpushed.has(tip)) {
    throw refusal(`The branch ${target.name} in ${dest} has commits that were never pushed`);
  }
}

function hasStaleRefs(
  args: GitArgs,
  { refs }: Checkout,
  { remoteRefs }: Seen,
  { kind, name }: Target,
): boolean {
  const wanted = isNarrow(args)
    ? [`refs/${kind === "tag" ? "tags" : "heads"}/${name}`]
    : [...remoteRefs.keys()].filter((ref) => /^refs\/(heads|tags)\/[^^]+$/.test(ref));
  return wanted.some((ref) => refs.get(ref) !== remoteRefs.get(ref));
}

/** What an existing repository lacks besides the right commit, each as a diff. */
function otherDiffs(args: GitArgs, checkout: Checkout, seen: Seen, target: Target) {
  const when = (differs: boolean, name: string, before: string, after: string): Diff | undefined =>
    differs ? propertyDiff(args.dest ?? "", name, before, after) : undefined;
  const isOtherBranch = !args.bare && target.kind === "branch" && checkout.branch !== target.name;
  return {
    url: when(
      plainUrl(checkout.url) !== plainUrl(seen.repo),
      "url",
      withoutLogin(checkout.url),
      withoutLogin(seen.repo),
    ),
    branch: when(isOtherBranch, "branch", checkout.branch ?? "none", target.name),
    files: when(checkout.isModified, "files", "modified", "as committed"),
    submodules: when(checkout.hasStaleSubmodules, "submodules", "stale", "as committed"),
    refs: when(args.bare && hasStaleRefs(args, checkout, seen, target), "refs", "stale", "as on the remote"),
  };
}

export const git = defineModule({
  name: "git",
  summary:
    "Keeps a checkout of a git repository at a branch, tag or commit. Its diff shows commits, not their contents.",
  args: GIT_ARGS,
  required: ["repo"],
  async plan(args, task) {
    const { dest = "" } = args;
    if (!dest && args.clone) throw new KeelsonError("git needs 'dest', unless clone is false");
    const session = gitSession(args, task);
    const seen = await observe(task.host, session, args);
    const { checkout } = seen;
    const before = checkout?.commit ?? null;
    if (checkout && !args.update) return { result: { before, after: before } };

    const target = targetOf(args, seen);
    if (!checkout && !args.clone)
      return { result: { before, after: target.commit ?? target.name, changed: true } };
    if (seen.isOccupied) throw new KeelsonError(`${dest} is neither a git repository nor an empty directory`);
    if (checkout && !args.force) refuseToLoseWork(args, checkout, target);

    const others = checkout && otherDiffs(args, checkout, seen, target);
    const diffs = Object.values(others ?? {}).filter((diff) => diff !== undefined);
    const differsOtherwise = !checkout || diffs.length > 0;
    const isAtTarget = checkout && (args.bare || before === target.commit);
    const after = args.bare && checkout ? before : (target.commit ?? target.name);
    const result = {
      before,
      after,
      remote_url_changed: others?.url !== undefined,
      ...(others?.submodules && { submodules_changed: true }),
    };
    if (isAtTarget && !differsOtherwise) return { result };
    if (!isAtTarget) diffs.unshift(propertyDiff(dest, "commit", before ?? "none", after ?? "none"));

    async function apply() {
      const purpose = `check out ${args.version} of ${withoutLogin(seen.repo)}`;
      task.progress(`Running git to ${purpose}`);
      const script = sh`${session}\n${updateScript(args, target, checkout)}`;
      const reached = outputText(await runOrFail(task.host, purpose, script, { foreign: true })) || null;
      return { after: reached, changed: differsOtherwise || reached !== before };
    }
    return { result, change: { diffs, apply } };
  },
});
