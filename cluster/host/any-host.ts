import { KeelsonError, UnreachableError } from "../../engine/errors.ts";
import type { TaskContext } from "../../engine/modules/module.ts";
import type { Host } from "../../engine/transport/host.ts";

/** The status with which a script says that this control plane cannot serve it, though another may. */
export const TRY_ANOTHER = 75;

/** A shell on the first of these control planes that can serve each script. The scripts must be safe to repeat. */
export function anyHost(task: Pick<TaskContext, "hostNamed">, names: readonly string[]): Host {
  let order = names;
  return {
    async run(script, options) {
      const candidates = order;
      for (const name of candidates) {
        const isLast = name === candidates.at(-1);
        try {
          const outcome = await task.hostNamed(name).run(script, options);
          if (outcome.status !== TRY_ANOTHER || isLast) return outcome;
        } catch (error) {
          if (!(error instanceof UnreachableError)) throw error;
          // The task's own host may be perfectly reachable.
          if (isLast) throw new KeelsonError(`${name}: ${error.message}`, { cause: error, hint: error.hint });
        }
        order = [...order.filter((other) => other !== name), name];
      }
      throw new KeelsonError("There is no control plane to ask");
    },
  };
}
