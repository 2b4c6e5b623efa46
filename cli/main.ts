#!/usr/bin/env node
import { Command } from "commander";
import manifest from "../package.json" with { type: "json" };
import { defineBundleFlags, type BundleFlags } from "./bundle/flags.ts";
import { defineControllerFlags, type ControllerFlags } from "./controller/flags.ts";
import { EXIT } from "./exit-codes.ts";
import { defineManifestsFlags, type ManifestsFlags } from "./manifests/flags.ts";
import { defineRunFlags, type RunFlags } from "./run/flags.ts";
import { defineStatusFlags, type StatusFlags } from "./status/flags.ts";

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

defineStatusFlags(program.command("status")).action(async (flags: StatusFlags) => {
  const { statusCommand } = await import("./status/command.ts");
  process.exitCode = await statusCommand(flags);
});

defineBundleFlags(program.command("bundle")).action(async (folder: string, flags: BundleFlags) => {
  const { bundleCommand } = await import("./bundle/command.ts");
  process.exitCode = await bundleCommand(folder, flags);
});

defineControllerFlags(program.command("controller")).action(async (flags: ControllerFlags) => {
  const { controllerCommand } = await import("./controller/command.ts");
  process.exit(await controllerCommand(flags));
});

program.command("runner <secret>", { hidden: true }).action(async (secret: string) => {
  const { runnerCommand } = await import("./controller/command.ts");
  process.exit(await runnerCommand(secret));
});

defineManifestsFlags(program.command("manifests")).action(async (flags: ManifestsFlags) => {
  const { manifestsCommand } = await import("./manifests/command.ts");
  manifestsCommand(flags);
});

await program.parseAsync();
