// What `version` stands for.
import type { GitArgs } from "./args.ts";
import { isFullHash, type Seen } from "./observe.ts";

export interface Target {
  /** A revision is anything else that git can resolve, such as a hash. */
  readonly kind: "branch" | "tag" | "revision";
  readonly name: string;
  /** Undefined if only fetching can tell. */
  readonly commit: string | undefined;
}

export function targetOf({ version }: GitArgs, { checkout, remoteRefs, defaultBranch }: Seen): Target {
  const branches =
    version === "HEAD" ? [checkout?.branch, defaultBranch] : [version.replace(/^refs\/heads\//, "")];
  for (const name of branches) {
    const commit = name && remoteRefs.get(`refs/heads/${name}`);
    if (name && commit) return { kind: "branch", name, commit };
  }
  const tag = version.replace(/^refs\/tags\//, "");
  const tagged = remoteRefs.get(`refs/tags/${tag}^{}`) ?? remoteRefs.get(`refs/tags/${tag}`);
  if (tagged) return { kind: "tag", name: tag, commit: tagged };

  const name = remoteRefs.get(version) ?? version;
  if (isFullHash(name))
    return {
      kind: "revision",
      name,
      commit: checkout?.named && name === version ? checkout.named : name.toLowerCase(),
    };
  const isShortHash = checkout?.named?.startsWith(version.toLowerCase());
  return { kind: "revision", name, commit: isShortHash ? checkout?.named : undefined };
}
