import type { Host } from "../../transport/host.ts";
import { sh, type Script } from "../../transport/script.ts";
import { withoutLogin } from "../network/request.ts";
import { scriptFailure } from "../remote.ts";
import { questions } from "../system/scripts.ts";
import type { GitArgs } from "./args.ts";

/** Commits or tag objects, by the full name of a ref. */
type Refs = ReadonlyMap<string, string>;

export interface Checkout {
  /** Undefined before the first commit. */
  readonly commit: string | undefined;
  readonly branch: string | undefined;
  readonly url: string;
  readonly refs: Refs;
  /** The commit that `version` names here. */
  readonly named: string | undefined;
  readonly isModified: boolean;
  /** The commits of local branches that no remote branch or tag leads to. */
  readonly unpushed: ReadonlySet<string>;
  readonly hasStaleSubmodules: boolean;
}

export interface Seen {
  readonly repo: string;
  readonly checkout: Checkout | undefined;
  /** dest holds something other than a repository. */
  readonly isOccupied: boolean;
  readonly remoteRefs: Refs;
  readonly defaultBranch: string | undefined;
}

export const isFullHash = (version: string): boolean => /^([\da-f]{40}|[\da-f]{64})$/i.test(version);

const refsIn = (listing: string): Refs =>
  new Map(Array.from(listing.matchAll(/^([\da-f]+)\t(.+)$/gm), ([, hash = "", name = ""]) => [name, hash]));

/** What the host has and what the remote offers, in one round trip that changes nothing. */
export async function observe(host: Host, session: Script, args: GitArgs): Promise<Seen> {
  const { bare, version, update } = args;
  const inside = (script: Script) => sh`[ -z "$cloned" ] || ${script}`;
  const listRemote = sh`git ls-remote --symref -- "$repo" HEAD 'refs/heads/*' 'refs/tags/*'`;
  const asked = questions({
    repo: sh`${session}\nprintf %s "$repo"`,
    state: sh`cloned=
if [ -z "$dest" ]; then :
elif ${bare ? sh`[ -f "$dest/HEAD" ] && [ -d "$dest/objects" ]` : sh`[ -e "$dest/.git" ]`}; then
  cloned=1; cd "$dest" && git rev-parse --git-dir >/dev/null && printf cloned
elif [ -e "$dest" ] && [ -n "$(ls -A "$dest/" 2>&1)" ]; then printf occupied; fi`,
    commit: inside(sh`git rev-parse -q --verify HEAD || :`),
    branch: inside(sh`git symbolic-ref -q HEAD || :`),
    url: inside(sh`git config --get ${`remote.${args.remote}.url`} || :`),
    refs: inside(sh`git for-each-ref --format='%(objectname)%09%(refname)' refs/heads refs/tags`),
    named: inside(sh`git rev-parse -q --verify ${`${version}^{commit}`} 2>/dev/null || :`),
    modified: update && !bare && inside(sh`git status --porcelain=v2 --untracked-files=no`),
    unpushed: update && !bare && inside(sh`git rev-list --branches --not --remotes --tags`),
    submodules:
      update &&
      !bare &&
      args.recursive &&
      inside(sh`[ ! -e .gitmodules ] || git submodule status --recursive`),
    // A commit that is given in full needs no word from the remote.
    remote: (bare || !isFullHash(version)) && (update ? listRemote : sh`[ -n "$cloned" ] || ${listRemote}`),
  });
  const { stdout, ...outcome } = await host.run(asked.script, { foreign: true });
  if (outcome.status !== 0) throw scriptFailure(`look at ${withoutLogin(args.repo)}`, outcome);
  const seen = asked.answers(stdout);
  const checkout: Checkout = {
    commit: seen.commit.trim() || undefined,
    branch: /^refs\/heads\/(.+)/.exec(seen.branch)?.[1],
    url: seen.url.slice(0, -1),
    refs: refsIn(seen.refs),
    named: seen.named.trim() || undefined,
    // A submodule that is merely at another commit is stale, which an interrupted update leaves it.
    isModified: /^(?!1 \.M SC\.)./m.test(seen.modified),
    unpushed: new Set(seen.unpushed.split("\n")),
    hasStaleSubmodules: /^[-+U]/m.test(seen.submodules),
  };
  return {
    repo: seen.repo,
    checkout: seen.state === "cloned" ? checkout : undefined,
    isOccupied: seen.state === "occupied",
    remoteRefs: refsIn(seen.remote),
    defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(seen.remote)?.[1],
  };
}
