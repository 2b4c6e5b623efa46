// The commands that bring a repository to its target.
import { sh, type Script } from "../../transport/script.ts";
import { failWith, steps } from "../files/query.ts";
import type { GitArgs } from "./args.ts";
import { isFullHash, type Checkout } from "./observe.ts";
import type { Target } from "./target.ts";

const depthOf = ({ depth }: GitArgs) => (depth ? [`--depth=${depth}`] : []);

const fetch = (args: GitArgs, refspecs: readonly string[], options = depthOf(args)) =>
  sh`git fetch -q --no-recurse-submodules ${options} ${args.remote} ${refspecs}`;

function cloneCommands(args: GitArgs, { kind, name }: Target): Script[] {
  const { bare, remote } = args;
  const options = [
    ...(bare ? ["--bare"] : ["--no-checkout", `--origin=${remote}`]),
    ...(kind === "revision" ? [] : [`--branch=${name}`]),
    ...(args.single_branch ? ["--single-branch"] : []),
    ...(args.reference ? [sh`--reference="$reference"`] : []),
    ...depthOf(args),
  ];
  return [
    // Without --no-local, a path would be hard-linked whole, whatever the depth.
    sh`git clone -q --no-local ${options} -- "$repo" "$dest" && cd "$dest"`,
    bare
      ? sh`git config ${`remote.${remote}.url`} "$repo"`
      : // A clone with nothing checked out must not pass for a finished one.
        sh`trap 'rm -rf "$dest/.git"' EXIT`,
  ];
}

function refspecsFor(args: GitArgs, { kind, name }: Target): string[] {
  const heads = args.bare ? "refs/heads" : `refs/remotes/${args.remote}`;
  const branch = (pattern: string) => `+refs/heads/${pattern}:${heads}/${pattern}`;
  const tag = (pattern: string) => `+refs/tags/${pattern}:refs/tags/${pattern}`;
  if (kind !== "revision" && isNarrow(args)) return [kind === "branch" ? branch(name) : tag(name)];
  // Otherwise only the tag that was asked for may move, so that local tags stay.
  return [branch("*"), ...(args.bare ? [tag("*")] : kind === "tag" ? [tag(name)] : [])];
}

export const isNarrow = ({ depth, single_branch }: GitArgs): boolean => Boolean(depth) || single_branch;

function fetchCommands(args: GitArgs, target: Target, { url }: Checkout): Script[] {
  const isPinned = target.kind === "revision" && isFullHash(target.name) && !args.bare;
  return [
    sh`cd "$dest" && git remote ${url ? "set-url" : "add"} -- ${args.remote} "$repo"`,
    ...(isPinned ? [] : [fetch(args, refspecsFor(args, target))]),
  ];
}

/** Not every server gives out a commit by its hash, so the whole history is the last resort. */
function obtainRevision(args: GitArgs, target: Target): Script {
  const isThere = sh`git cat-file -e ${`${target.name}^{commit}`} 2>/dev/null`;
  const direct = isFullHash(target.name) ? sh`|| ${fetch(args, [target.name])} 2>/dev/null` : [];
  return sh`${isThere} ${direct} || {
  deepen=; [ "$(git rev-parse --is-shallow-repository)" = false ] || deepen=--unshallow
  ${fetch(args, refspecsFor(args, target), ["--tags"])} $deepen || exit
  ${isThere} || ${failWith(sh`${`fatal: the repository has no branch, tag or commit '${target.name}'`}`)}
}`;
}

function checkoutCommands(args: GitArgs, target: Target, force: boolean): Script[] {
  const { kind, name } = target;
  const checkout = sh`git checkout -q --no-recurse-submodules ${force ? "--force" : []}`;
  if (kind === "tag") return [sh`${checkout} --detach ${`refs/tags/${name}`} --`];
  if (kind === "revision")
    return [obtainRevision(args, target), sh`${checkout} --detach ${`${name}^{commit}`} --`];
  return [
    sh`${checkout} --no-track -B ${name} ${`refs/remotes/${args.remote}/${name}`} --`,
    sh`git config ${`branch.${name}.remote`} ${args.remote}`,
    sh`git config ${`branch.${name}.merge`} ${`refs/heads/${name}`}`,
  ];
}

/** Prints the commit that it ends at. */
export function updateScript(args: GitArgs, target: Target, checkout: Checkout | undefined): Script {
  const { bare, refspec, force } = args;
  const submodules = sh`[ ! -e .gitmodules ] || {
  git submodule -q sync --recursive && git submodule -q update --init --recursive ${force ? "--force" : []}
}`;
  const work = steps([
    ...(checkout ? fetchCommands(args, target, checkout) : cloneCommands(args, target)),
    ...(refspec ? [fetch(args, [refspec])] : []),
    ...(bare ? [] : checkoutCommands(args, target, force || !checkout)),
    sh`trap - EXIT`,
    ...(args.recursive && !bare ? [submodules] : []),
  ]);
  return sh`{ ${work}\n} >&2; git rev-parse -q --verify HEAD || :`;
}
