import { KeelsonError } from "../../errors.ts";
import { sh } from "../../transport/script.ts";
import { ask } from "../files/query.ts";
import { defineModule } from "../module.ts";
import { runSteps } from "../system/scripts.ts";
import { checkName, definitionFlags, diffOf, differing, flagsOf, groupsQuery } from "./database.ts";

const ID = { type: "integer", minimum: 0 } as const;

export const group = defineModule({
  name: "group",
  summary: "Adds, renumbers or removes a group, with groupadd and its kin.",
  args: {
    name: { type: "string", description: "The group. Ansible's `local` is not supported." },
    state: {
      type: "string",
      enum: ["present", "absent"],
      default: "present",
      description: "Whether it exists.",
    },
    gid: { ...ID, description: "Its number." },
    non_unique: { type: "boolean", default: false, description: "Allows a `gid` that another group has." },
    system: { type: "boolean", default: false, description: "Numbers a new group from the system's range." },
    gid_min: { ...ID, description: "The lowest number to choose for a new group." },
    gid_max: { ...ID, description: "The highest number to choose for a new group." },
    force: {
      type: "boolean",
      default: false,
      description: "Removes it even if it is a user's primary group.",
    },
  },
  required: ["name"],
  async plan({ name, state, gid, non_unique, system, gid_min, gid_max, force }, { host }) {
    checkName("group", name);
    if (non_unique && gid === undefined) throw new KeelsonError("'non_unique' needs a 'gid'");
    const query = groupsQuery([name]);
    const [[found]] = await ask(host, `look up the group ${name}`, [query]);
    const result = { name, state, ...(state === "present" && { system, gid: gid ?? found?.gid }) };
    const differences = [
      ...differing("state", found ? "present" : "absent", state),
      ...(state === "present" ? differing("gid", found?.gid, gid, ...(non_unique ? ["-o"] : []), "-g") : []),
    ];
    if (differences.length === 0) return { result };

    const flags = flagsOf(differences);
    const range = [...(system ? ["-r"] : []), ...definitionFlags({ GID_MIN: gid_min, GID_MAX: gid_max })];
    const step =
      state === "absent"
        ? { purpose: `remove the group ${name}`, script: sh`groupdel ${force ? ["-f"] : []} ${name}` }
        : found
          ? { purpose: `renumber the group ${name}`, script: sh`groupmod ${flags} ${name}` }
          : { purpose: `add the group ${name}`, script: sh`groupadd ${flags} ${range} ${name}` };
    const apply = async () => ({
      gid: query.parse(await runSteps(host, [step], { report: query.script }))[0]?.gid,
    });
    return { result, change: { diffs: [diffOf(`group ${name}`, differences)], apply } };
  },
});
