import { defineModule } from "../module.ts";
import { contentsOf, MAX_CONTENTS_BYTES, observePath } from "./observe-path.ts";

export const slurp = defineModule({
  name: "slurp",
  summary: "Returns the contents of a file on the host, in base64.",
  args: { src: { type: "string", aliases: ["path"], description: "The file, of at most 64 MiB." } },
  required: ["src"],
  async plan({ src }, { host }) {
    const observed = await observePath(host, { path: src, follow: true, contentsUpTo: MAX_CONTENTS_BYTES });
    return { result: { content: contentsOf(observed).toString("base64"), encoding: "base64", source: src } };
  },
});
