import { KeelsonError } from "../../errors.ts";
import { defineModule } from "../module.ts";
import { launch } from "./launch.ts";
import { COMMAND_ARGS, planCommand } from "./plan.ts";
import { splitWords, withHome } from "./words.ts";

export const command = defineModule({
  name: "command",
  summary: "Runs a program without a shell, so that `$NAME`, `*`, `|` and `>` are plain text.",
  freeForm: "cmd",
  args: {
    cmd: { type: "string", description: "The program and its arguments, split at unquoted blanks." },
    argv: { type: "array", items: { type: "string" }, description: "The same as a list, in place of `cmd`." },
    expand_argument_vars: {
      type: "boolean",
      description: "Set it to false to keep a leading `~` as text too. It cannot be true.",
    },
    ...COMMAND_ARGS,
  },
  plan({ cmd, argv, expand_argument_vars, ...args }, task) {
    if (cmd !== undefined && argv) throw new KeelsonError("command takes 'cmd' or 'argv', not both");
    if (expand_argument_vars) {
      throw new KeelsonError("command never expands variables", { hint: "Use the shell module." });
    }
    const words = argv ?? splitWords(cmd ?? "");
    const [program] = words;
    if (!program) throw new KeelsonError("command needs a program to run, in 'cmd' or 'argv'");
    const script = launch(expand_argument_vars === false ? words : words.map((word) => withHome(word)));
    return planCommand({ cmd: words, program, script }, args, task);
  },
});
