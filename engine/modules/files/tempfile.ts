import { randomBytes } from "node:crypto";
import { KeelsonError } from "../../errors.ts";
import { sh } from "../../transport/script.ts";
import { defineModule } from "../module.ts";
import { runOrFail } from "../remote.ts";
import { decodeLossless } from "./lossless-text.ts";
import { setPath } from "./paths.ts";

export const tempfile = defineModule({
  name: "tempfile",
  summary: "Creates a private file or directory with a new name, and returns its `path`.",
  args: {
    state: { type: "string", enum: ["file", "directory"], default: "file", description: "What to create." },
    path: { type: "string", description: "The directory to create it in. By default $TMPDIR, or else /tmp." },
    prefix: {
      type: "string",
      default: "ansible.",
      description: "The start of the name. Unlike in Ansible, it cannot hold a slash.",
    },
    suffix: { type: "string", default: "", description: "The end of the name." },
  },
  plan({ state, path, prefix, suffix }, { host }) {
    // BusyBox's mktemp takes no suffix.
    const name = prefix + randomBytes(6).toString("hex") + suffix;
    if (name.includes("/")) {
      throw new KeelsonError("prefix and suffix cannot hold a slash", {
        hint: "Give the directory as path.",
      });
    }
    const script = sh`${path ? setPath(path) : sh`path=\${TMPDIR:-/tmp}; [ -w "$path" ] || path=/tmp`}
path=\${path%/}/${name}; umask 077; set -C
${state === "file" ? sh`true >"$path"` : sh`mkdir "$path"`} && printf %s "$path"`;
    const apply = async () => ({
      path: decodeLossless(await runOrFail(host, `create a temporary ${state}`, script)),
    });
    return { change: { unpredictable: true, apply } };
  },
});
