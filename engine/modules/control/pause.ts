import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError } from "../../errors.ts";
import { timestamp } from "../commands/execute.ts";
import { defineModule, type TaskContext } from "../module.ts";

async function answerTo(prompt: string | undefined, echo: boolean, task: TaskContext): Promise<string> {
  if (!task.ask) {
    task.warn(`Not waiting for an answer${prompt ? ` to '${prompt}'` : ""}, because there is no terminal`);
    return "";
  }
  const question = prompt || "Press Enter to continue, or Ctrl-C to stop";
  const answer = await task.ask(`${question}${echo ? "" : " (output is hidden)"}: `, {
    secret: !echo,
    signal: task.signal,
  });
  if (!echo) task.mask(answer);
  return answer;
}

export const pause = defineModule({
  name: "pause",
  summary:
    "Waits for a time or else for a line of input, which becomes `user_input`. Without a terminal, it does not wait for input.",
  oncePerPlay: true,
  args: {
    // Timers end at some 24 days.
    seconds: { type: "number", maximum: 2_000_000, description: "How long to wait." },
    minutes: { type: "number", maximum: 30_000, description: "The same in minutes." },
    prompt: { type: "string", description: "The question, or what to show while the time passes." },
    echo: {
      type: "boolean",
      default: true,
      description: "With false, the answer is hidden as it is typed, and masked in output.",
    },
  },
  async plan({ seconds, minutes, prompt, echo }, task) {
    if (seconds !== undefined && minutes !== undefined)
      throw new KeelsonError("pause takes 'seconds' or 'minutes', not both");
    const wait = minutes === undefined ? seconds : minutes * 60;
    const start = Date.now();
    const answer = wait === undefined ? await answerTo(prompt, echo, task) : "";
    if (wait !== undefined && wait > 0) {
      task.progress(`Pausing for ${wait} s${prompt ? `: ${prompt}` : ""}`);
      await sleep(wait * 1000, undefined, { signal: task.signal });
    }
    const stop = Date.now();
    const [unit, size] = seconds === undefined ? ["minutes", 60_000] : ["seconds", 1000];
    return {
      result: {
        rc: 0,
        stdout: `Paused for ${Number(((stop - start) / size).toFixed(2))} ${unit}`,
        stderr: "",
        start: timestamp(start),
        stop: timestamp(stop),
        // A timer can fire a millisecond early by the wall clock.
        delta: Math.floor(Math.max((stop - start) / 1000, wait ?? 0)),
        echo,
        user_input: answer,
      },
    };
  },
});
