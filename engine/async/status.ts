import { outputFields } from "../modules/commands/execute.ts";
import { defineModule } from "../modules/module.ts";
import { isJobId, Job } from "./job.ts";
import { jobFields, resultOf, tooLate } from "./result.ts";

export const asyncStatus = defineModule({
  name: "async_status",
  summary: "Gives the result of a task that was started with `async` and `poll: 0`, once `finished` is true.",
  args: {
    jid: {
      type: "string",
      description: "The `ansible_job_id` of that task, which must have had the same user.",
    },
    mode: {
      type: "string",
      enum: ["status", "cleanup"],
      default: "status",
      description: "`cleanup` removes the job's files. It does not stop the job.",
    },
  },
  required: ["jid"],
  async plan({ jid, mode }, task) {
    const job = new Job(task, jid);
    const state = isJobId(jid) ? await job.observe() : undefined;
    const known = { ansible_job_id: jid, ...outputFields("", "") };
    if (!state)
      return { result: { ...known, failed: true, msg: "could not find job", started: true, finished: true } };
    if (mode === "cleanup")
      return {
        result: { ...known, changed: false, started: false, finished: false, erased: state.path },
        change: { apply: () => job.remove() },
      };
    const result = resultOf(state);
    const expiry = result?.["msg"] === tooLate(state.record.limit) && {
      changed: false,
      msg: "Timeout exceeded",
    };
    return {
      result: { ...known, ...result, ...expiry, ...jobFields(jid, state.path, result !== undefined) },
    };
  },
});
