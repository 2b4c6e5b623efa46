#!/usr/bin/env node
import { Command } from "commander";
import manifest from "../package.json" with { type: "json" };
import { EXIT } from "./exit-codes.ts";
import { defineRunFlags, type RunFlags } from "./run/flags.ts";

// A closed pipe, as after `| head`, must not end a run halfway through its changes.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

const program = new Command("keelson")
  .description(manifest.description)
  .version(manifest.version)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT.usage));

// Each command's code is loaded only when it runs, so that --help is quick.
defineRunFlags(program.command("run")).action(async (playbooks: string[], flags: RunFlags) => {
  const { runCommand } = await import("./run/command.ts");
  process.exitCode = await runCommand(playbooks, flags);
});

await program.parseAsync();
