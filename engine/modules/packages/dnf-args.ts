import type { Shape } from "../../schema/schema.ts";
import { flag } from "../flag.ts";
import { LOCK_ARG, NAME_ARG } from "./manager.ts";

const names = (description: string) => ({ ...NAME_ARG, default: [], description }) as const;

export const DNF_ARGS = {
  name: {
    ...NAME_ARG,
    aliases: ["pkg"],
    description:
      "Packages, as `name`, `name-version`, a glob, a capability, `@group`, or an .rpm's path or URL.",
  },
  state: {
    type: "string",
    enum: ["present", "installed", "absent", "removed", "latest"],
    default: "present",
    description: "`present` leaves an installed package at its version; `latest` upgrades it.",
  },
  update_cache: flag("Refreshes the repositories' metadata first.", "expire-cache"),
  enablerepo: names("Repositories to use for this task."),
  disablerepo: names("Repositories to leave out of this task."),
  exclude: names("Packages that must not be installed or upgraded."),
  disable_excludes: {
    type: "string",
    description: "Ignores the excludes of `all`, `main` or one repository.",
  },
  releasever: { type: "string", description: "The release to take packages from." },
  install_weak_deps: { type: "boolean", description: "Whether to install recommended packages too." },
  disable_gpg_check: flag("Allows packages whose signature cannot be checked."),
  allow_downgrade: flag("Installs a named version even if a newer one is installed."),
  allowerasing: flag("Allows removing packages that conflict."),
  autoremove: flag("When removing, also removes the dependencies that nothing needs any more."),
  nobest: flag("Settles for an older version if the newest cannot be installed."),
  update_only: flag("With `latest`, leaves out the packages that are not installed."),
  lock_timeout: LOCK_ARG,
} as const;

export type DnfArgs = Shape<typeof DNF_ARGS>;
