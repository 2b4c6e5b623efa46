import { InvalidArgumentError, Option, type Command } from "commander";
import { DEFAULT_FORKS } from "../../engine/run/options.ts";

/** Which hosts, and how to reach them. */
export interface HostFlags {
  readonly inventory?: string[];
  readonly extraVars?: string[];
  readonly limit?: string;
  readonly user?: string;
  readonly connection?: string;
  readonly privateKey?: string;
  readonly timeout?: number;
  readonly askPass?: boolean;
  readonly acceptNewHostKeys?: boolean;
  readonly become?: boolean;
  readonly becomeUser?: string;
  readonly askBecomePass?: boolean;
}

export interface RunFlags extends HostFlags {
  readonly tags?: string[];
  readonly skipTags?: string[];
  readonly startAtTask?: string;
  readonly check?: boolean;
  readonly diff?: boolean;
  readonly forceHandlers?: boolean;
  readonly forks: number;
  readonly yes?: boolean;
  readonly syntaxCheck?: boolean;
  readonly listHosts?: boolean;
  readonly listTasks?: boolean;
  readonly listTags?: boolean;
  readonly output?: "live" | "plain" | "json";
  readonly verbose?: number;
}

const each = (value: string, earlier: string[] = []) => [...earlier, value];
const eachOfList = (value: string, earlier: string[] = []) => [
  ...earlier,
  ...value.split(",").map((name) => name.trim()),
];
const oneMore = (_: string, count = 0) => count + 1;

function positive(value: string): number {
  if (!/^[1-9]\d*$/.test(value)) throw new InvalidArgumentError("It must be a whole number from 1.");
  return Number(value);
}

export const defineHostFlags = (command: Command): Command =>
  command
    .option("-i, --inventory <source>", "a file, a folder, or hosts such as a,b (repeatable)", each)
    .option("-e, --extra-vars <vars>", "key=value, YAML or JSON, or @file (repeatable)", each)
    .option("-l, --limit <pattern>", "only these hosts; @file lists them");

export const defineConnectionFlags = (command: Command): Command =>
  command
    .optionsGroup("Reaching hosts:")
    .option("-u, --user <name>", "log in as this user")
    .option("-c, --connection <type>", "ssh or local")
    .option("--private-key <file>", "log in with this key")
    .option("-k, --ask-pass", "ask for the login password")
    .option("-T, --timeout <seconds>", "how long to wait for a connection", positive)
    .option("--accept-new-host-keys", "trust and record keys of unknown hosts")
    .option("-b, --become", "run tasks through sudo")
    .option("--become-user <name>", "the user to become (default: root)")
    .option("-K, --ask-become-pass", "ask for the sudo password");

export function defineRunFlags(command: Command): Command {
  command
    .description("Run playbooks on the hosts of an inventory")
    .argument(
      "<playbook...>",
      "a file, or add_node, delete_node, upgrade, reset, reconfigure, maintain, renew_certs, backup or restore",
    )
    .optionsGroup("What to run:");
  defineHostFlags(command)
    .option("-t, --tags <tags>", "only tasks with one of these tags", eachOfList)
    .option("--skip-tags <tags>", "no tasks with any of these tags", eachOfList)
    .option("--start-at-task <name>", "leave out the tasks before this one")
    .option("--force-handlers", "run handlers even on hosts that failed")
    .option("-y, --yes", "go ahead where a built-in playbook would ask")
    .option("-f, --forks <count>", "the most hosts that work at once", positive, DEFAULT_FORKS)
    .optionsGroup("Looking before changing:")
    .option("-C, --check", "predict changes, and make none")
    .option("-D, --diff", "show how files change")
    .option("--syntax-check", "only load and check the files")
    .option("--list-hosts", "only list each play's hosts")
    .option("--list-tasks", "only list each play's tasks")
    .option("--list-tags", "only list each play's tags");
  return defineConnectionFlags(command)
    .optionsGroup("Output:")
    .addOption(
      new Option("--output <format>", "default: live on a terminal, else plain").choices([
        "live",
        "plain",
        "json",
      ]),
    )
    .option("-v, --verbose", "show results; repeat for debug's levels", oneMore);
}
