import { sh } from "../../transport/script.ts";
import { defineModule } from "../module.ts";
import { runOrFail } from "../remote.ts";

export const ping = defineModule({
  name: "ping",
  summary: "Checks that the host can be reached and has a working shell.",
  args: { data: { type: "string", default: "pong", description: "The text that the host sends back." } },
  async plan({ data }, { host }) {
    const reply = await runOrFail(host, "reach the host's shell", sh`printf %s ${data}`);
    return { result: { ping: reply.toString() } };
  },
});
