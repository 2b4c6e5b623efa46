import { sh } from "../../transport/script.ts";
import { defineModule } from "../module.ts";
import { CONNECT_TIMEOUT, pause, poll, prober, SECONDS, stopwatch } from "./polling.ts";

export const waitForConnection = defineModule({
  name: "wait_for_connection",
  summary: "Waits until the host can be reached and runs a command.",
  args: {
    timeout: { ...SECONDS, default: 600, description: "Seconds, after the delay, until the task fails." },
    connect_timeout: CONNECT_TIMEOUT,
    delay: { ...SECONDS, default: 0, description: "Seconds before the first try." },
    sleep: { ...SECONDS, default: 1, description: "Seconds between tries." },
  },
  plan({ timeout, connect_timeout, delay, sleep }, task) {
    async function apply() {
      const elapsed = stopwatch();
      const probe = prober(task, connect_timeout);
      await pause(task, delay);
      const polling = { timeoutSeconds: timeout, sleepSeconds: sleep, progress: "Waiting for a connection" };
      const reason = await poll(task, polling, () => probe(sh`:`));
      return {
        changed: false,
        elapsed: Math.floor(elapsed()),
        ...(reason && {
          failed: true,
          msg: `Timed out after ${timeout} s waiting for a connection. ${reason}`,
        }),
      };
    }
    // In check mode, the host may be the work of a task that only pretended.
    return { change: { unpredictable: true, apply } };
  },
});
