import { isDeepStrictEqual } from "node:util";
import { splitPort } from "../../inventory/host-range.ts";
import { entriesOf } from "../../values.ts";
import { defineModule } from "../module.ts";

// These change only the run's own inventory, so they act in check mode too.

export const addHost = defineModule({
  name: "add_host",
  summary: "Adds a host to the inventory for the rest of the run. Other arguments become its variables.",
  openArgs: true,
  oncePerPlay: true,
  args: {
    name: {
      type: "string",
      minLength: 1,
      aliases: ["host", "hostname"],
      description: "Its name, or `name:port`.",
    },
    groups: {
      type: "array",
      items: { type: "string" },
      default: [],
      aliases: ["group", "groupname"],
      description: "Its groups.",
    },
  },
  required: ["name"],
  plan({ name: address, groups, ...rest }, { inventory }) {
    const { name, port } = splitPort(address);
    const variables = entriesOf({ ansible_port: port, ...rest });
    const changed =
      !inventory.hasHost(name) ||
      groups.some((group) => !inventory.hostsOf(group).includes(name)) ||
      variables.some(([key, value]) => !isDeepStrictEqual(inventory.variablesOf(name).get(key), value));
    if (changed) inventory.addHost(name, groups, variables);
    return {
      result: { changed, add_host: { host_name: name, groups, host_vars: Object.fromEntries(variables) } },
    };
  },
});

export const groupBy = defineModule({
  name: "group_by",
  summary: "Puts the host into a group for the rest of the run.",
  args: {
    key: { type: "string", minLength: 1, description: "The group's name. Spaces become dashes." },
    parents: {
      type: "array",
      items: { type: "string" },
      default: ["all"],
      description: "The groups that hold it.",
    },
  },
  required: ["key"],
  plan({ key, parents }, { inventory, hostName }) {
    const [group = key, ...parentGroups] = [key, ...parents].map((name) => name.replaceAll(" ", "-"));
    const before = inventory.groupNamesOf(hostName);
    const changed = [group, ...parentGroups].some((name) => name !== "all" && !before.includes(name));
    if (changed) {
      for (const parent of parentGroups) inventory.addChild(parent, group);
      inventory.addHost(
        hostName,
        [group],
        inventory.hasHost(hostName) ? [] : [["ansible_connection", "local"]],
      );
    }
    return { result: { changed, add_group: group, parent_groups: parentGroups } };
  },
});
