import type { Shape } from "../../schema/schema.ts";
import { flag } from "../flag.ts";

const text = { type: "string", minLength: 1 } as const;

export const GIT_ARGS = {
  repo: {
    ...text,
    aliases: ["name"],
    description:
      "The repository's URL, or its path on the host. Unlike in Ansible, a user and password in an http(s) URL " +
      "reach neither the process list nor .git/config.",
  },
  dest: { ...text, description: "The directory for the checkout. Only `clone: false` does without it." },
  version: {
    ...text,
    default: "HEAD",
    description:
      "A branch, tag or commit. HEAD is the branch that is checked out, or else the repository's default.",
  },
  remote: { ...text, default: "origin", description: "The name of the remote." },
  refspec: { ...text, description: "More to fetch, for a version that no branch or tag leads to." },
  depth: { type: "integer", minimum: 0, description: "How many commits of history to fetch." },
  single_branch: flag("Fetch only the history that leads to version."),
  reference: { ...text, description: "A repository on the host for a new clone to borrow objects from." },
  bare: flag("Keep the branches and tags, with no working tree."),
  clone: {
    type: "boolean",
    default: true,
    description: "Clone if dest has no repository. Otherwise only report.",
  },
  update: {
    type: "boolean",
    default: true,
    description:
      "Update a repository that is there. Unlike in Ansible, nothing is fetched while version is checked out.",
  },
  force: flag(
    "Discard local modifications. Unlike in Ansible, unpushed commits on the branch, and untracked files " +
      "that are in the way, are also kept without it.",
  ),
  recursive: { type: "boolean", default: true, description: "Check out the submodules too." },
  umask: { type: ["string", "integer"], description: 'The umask for new files, such as "027".' },
  executable: { ...text, default: "git", description: "The git program." },
  key_file: { ...text, description: "The private SSH key to use, on the host." },
  ssh_opts: { type: "string", description: "Options for ssh." },
  accept_newhostkey: flag("Trust the key of an SSH server that the host has not met."),
  accept_hostkey: flag(
    "The same as accept_newhostkey. Unlike in Ansible, a key that has changed is refused.",
  ),
} as const;

export type GitArgs = Shape<typeof GIT_ARGS, ["repo"]>;
