import { sh } from "../../transport/script.ts";
import { ask } from "../files/query.ts";
import { defineModule } from "../module.ts";
import { textQuery } from "../system/scripts.ts";
import { pairsOf, rowsOf } from "./survey.ts";

/** These say more of a unit than whether it is enabled. */
const TROUBLES = ["not-found", "masked", "failed"];

const listing = (verb: string) =>
  textQuery(
    sh`LC_ALL=C systemctl ${verb} --type service --all --plain --full --no-legend --no-pager || exit`,
  );

/** Unlike the list of units, this knows aliases such as sshd.service. */
const activityByName = (shown: string) =>
  new Map(
    shown.split("\n\n").flatMap((unit) => {
      const { Names = "", ActiveState } = Object.fromEntries(pairsOf(unit, "="));
      return Names.split(" ").map((name) => [name, ActiveState] as const);
    }),
  );

export const serviceFacts = defineModule({
  name: "service_facts",
  summary:
    "Lists systemd's services in `ansible_facts.services`. Unlike in Ansible, no other init system is asked, " +
    "and there is no bare variable `services`.",
  args: {},
  async plan(_args, { host }) {
    const [units, files, shown] = await ask(host, "list the services", [
      listing("list-units"),
      listing("list-unit-files"),
      textQuery(sh`systemctl show --property Names,ActiveState "*.service" || exit`),
    ]);
    const enablement = new Map(rowsOf(files).map(([name = "", status]) => [name, status]));
    const activities = activityByName(shown);
    const entry = (name: string, state: string, status: string | undefined) =>
      [name, { name, state, status, source: "systemd" }] as const;
    // What systemd has not loaded is not running, and a template has no state.
    const onDisk = Array.from(enablement, ([name, status]) =>
      entry(name, activities.get(name) ?? (name.endsWith("@.service") ? "unknown" : "inactive"), status),
    );
    const loaded = rowsOf(units).map(([name = "", load, activity, detail]) => {
      const trouble = TROUBLES.find((each) => each === load || each === activity);
      return entry(
        name,
        detail === "running" ? "running" : "stopped",
        trouble ?? enablement.get(name) ?? activity,
      );
    });
    const facts = { services: Object.fromEntries([...onDisk, ...loaded]) };
    return { facts, result: { ansible_facts: facts } };
  },
});
