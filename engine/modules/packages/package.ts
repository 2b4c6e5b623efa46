import type { Schema } from "../../schema/schema.ts";
import { validate } from "../../schema/validate.ts";
import { sh } from "../../transport/script.ts";
import { packageTool } from "../facts/managers.ts";
import { defineModule } from "../module.ts";
import type { AptArgs } from "./apt-args.ts";
import { apt, aptRequest } from "./apt.ts";
import type { DnfArgs } from "./dnf-args.ts";
import { dnf, dnfRequest } from "./dnf.ts";
import { LOCK_ARG, NAME_ARG, planRequest, type Request } from "./manager.ts";

const STATES = {
  present: "present",
  installed: "present",
  absent: "absent",
  removed: "absent",
  latest: "latest",
};

export const anyPackage = defineModule({
  name: "package",
  summary: "Installs, upgrades and removes packages with apt or dnf, whichever the host uses.",
  args: {
    name: { ...NAME_ARG, aliases: ["pkg"], description: "Packages, as the host's manager spells them." },
    state: {
      type: "string",
      enum: ["present", "installed", "absent", "removed", "latest"],
      default: "present",
      description: "`present` leaves an installed package at its version; `latest` upgrades it.",
    },
    use: {
      type: "string",
      enum: ["auto", "apt", "dnf", "dnf5", "yum"],
      default: "auto",
      description: "The package manager.",
    },
    update_cache: { type: "boolean", description: "Refreshes the lists of available packages first." },
    cache_valid_time: {
      type: "integer",
      minimum: 0,
      description:
        "Refreshes apt's lists only if they are older than this many seconds. dnf keeps its own time.",
    },
    lock_timeout: LOCK_ARG,
  },
  required: ["name"],
  plan({ use, state, cache_valid_time, ...shared }, task) {
    const given = { ...shared, state: STATES[state] };
    const forDnf = cache_valid_time ? { ...given, update_cache: false } : given;
    const withApt = aptRequest(
      validate<Schema, AptArgs>(apt.schema, { ...given, cache_valid_time }, "apt"),
      task,
    );
    const withDnf = dnfRequest(validate<Schema, DnfArgs>(dnf.schema, forDnf, "dnf"), task);
    // The host chooses, since its facts may be missing or, under delegation, another host's.
    const request: Request = {
      observation: sh`tool=${use === "auto" ? sh`$(${packageTool})` : use}
        case $tool in
          apt) printf a; ${withApt.observation} ;;
          dnf* | yum) printf d; ${withDnf.observation} ;;
          *) echo "Only apt and dnf are supported, but this host has \${tool:-neither}" >&2; exit 1 ;;
        esac`,
      decide: (output) =>
        (output.toString("utf8", 0, 1) === "a" ? withApt : withDnf).decide(output.subarray(1)),
    };
    return planRequest(request, task, shared.lock_timeout);
  },
});
