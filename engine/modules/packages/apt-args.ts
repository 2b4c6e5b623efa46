import type { Shape } from "../../schema/schema.ts";
import { flag } from "../flag.ts";
import { LOCK_ARG, NAME_ARG } from "./manager.ts";

export const APT_ARGS = {
  name: {
    ...NAME_ARG,
    aliases: ["package", "pkg"],
    description:
      "Packages, as `name`, `name=version` or `name>=version`. Names and exact versions may have a `*`.",
  },
  deb: {
    type: "string",
    minLength: 1,
    description: "A .deb file to install: its path on the host, or a URL for the host to download.",
  },
  state: {
    type: "string",
    enum: ["present", "absent", "latest"],
    default: "present",
    description: "`present` leaves an installed package at its version; `latest` upgrades it.",
  },
  upgrade: {
    type: ["string", "boolean"],
    enum: ["no", "yes", "safe", "full", "dist", true, false],
    default: false,
    description: "Upgrades every package. Only `full` and `dist` may remove some to do so.",
  },
  update_cache: {
    type: "boolean",
    aliases: ["update-cache"],
    description: "Refreshes the package lists first.",
  },
  cache_valid_time: {
    type: "integer",
    minimum: 0,
    default: 0,
    description: "Refreshes the lists only if they are older than this many seconds.",
  },
  update_cache_retries: { type: "integer", minimum: 0, description: "How often to retry a list's download." },
  default_release: { type: "string", aliases: ["default-release"], description: "The release to prefer." },
  install_recommends: {
    type: "boolean",
    aliases: ["install-recommends"],
    description: "Whether to install recommended packages too. By default the host's setting decides.",
  },
  dpkg_options: {
    type: "array",
    items: { type: "string" },
    default: ["force-confdef", "force-confold"],
    description: "Options for dpkg, without their dashes.",
  },
  purge: flag("Removes configuration files along with packages."),
  autoremove: flag("Also removes the dependencies that nothing needs any more."),
  only_upgrade: flag("Leaves out the named packages that are not installed."),
  fail_on_autoremove: flag("Fails instead of removing a package to make room for another."),
  allow_downgrade: flag(
    "Allows a version older than the installed one.",
    "allow-downgrade",
    "allow_downgrades",
    "allow-downgrades",
  ),
  allow_change_held_packages: flag("Allows changes to packages that are on hold."),
  allow_unauthenticated: flag("Allows packages whose signature cannot be checked.", "allow-unauthenticated"),
  force_apt_get: flag("Asks for apt-get, which is what always runs."),
  lock_timeout: LOCK_ARG,
} as const;

export type AptArgs = Shape<typeof APT_ARGS>;
