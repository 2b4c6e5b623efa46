import { Option, type Command } from "commander";
import { defineConnectionFlags, defineHostFlags, type HostFlags } from "../run/flags.ts";

export interface StatusFlags extends HostFlags {
  readonly output: "table" | "json";
}

export function defineStatusFlags(command: Command): Command {
  defineHostFlags(
    command.description("Show a cluster's nodes, versions, etcd members, certificates and drift"),
  );
  command.addOption(
    new Option("--output <format>", "a table, or one JSON object")
      .choices(["table", "json"])
      .default("table"),
  );
  return defineConnectionFlags(command);
}
