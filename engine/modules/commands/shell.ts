import { defineModule } from "../module.ts";
import { executing } from "./execute.ts";
import { launchShell } from "./launch.ts";
import { COMMAND_ARGS, planCommand } from "./plan.ts";

const SHELL_ARGS = {
  cmd: { type: "string", minLength: 1, description: "The shell code to run." },
  executable: { type: "string", default: "/bin/sh", description: "The shell that runs it." },
} as const;

export const shell = defineModule({
  name: "shell",
  summary: "Runs shell code.",
  freeForm: "cmd",
  args: { ...SHELL_ARGS, ...COMMAND_ARGS },
  required: ["cmd"],
  plan: ({ cmd, executable, ...args }, task) =>
    planCommand({ cmd, program: executable, script: launchShell(executable, cmd) }, args, task),
});

export const raw = defineModule({
  name: "raw",
  summary: "Runs shell code, and returns its output untrimmed.",
  freeForm: "cmd",
  args: SHELL_ARGS,
  required: ["cmd"],
  plan: ({ cmd, executable }, { host }) => ({
    change: {
      unpredictable: true,
      ...executing(host, { script: launchShell(executable, cmd), program: executable, stripEnds: false }),
    },
  }),
});
