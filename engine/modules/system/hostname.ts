import { KeelsonError } from "../../errors.ts";
import { sh } from "../../transport/script.ts";
import { nameFacts } from "../facts/platform.ts";
import { factsPlan } from "../facts/survey.ts";
import { propertyDiff } from "../files/diff.ts";
import { pathQuery } from "../files/observe-path.ts";
import { editProbe } from "../files/plan-edit.ts";
import { ask } from "../files/query.ts";
import { defineModule } from "../module.ts";
import { editText, replaceLines, type EditLines } from "./lines.ts";
import { textQuery } from "./scripts.ts";
import { changeSetting } from "./settings.ts";

const LABEL = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/i;
const KERNEL_FILE = "/proc/sys/kernel/hostname";

const holdsName = (line: string) => /^\s*[^#\s]/.test(line);

export const hostname = defineModule({
  name: "hostname",
  summary: "Sets the host's name, now and at every boot. It leaves /etc/hosts alone.",
  args: {
    name: {
      type: "string",
      description:
        "Up to 64 letters, digits, hyphens and dots. Unlike in Ansible, any other name is refused, since " +
        "systemd would alter it at boot, and systemd's pretty name is left alone.",
    },
    use: {
      type: "string",
      enum: ["systemd", "debian", "alpine"],
      description:
        "`systemd` and `debian` go through hostnamectl. `alpine`, like the default, sets the kernel's name and " +
        "/etc/hostname directly. Ansible's other strategies are not supported.",
    },
  },
  required: ["name"],
  async plan({ name, use = "alpine" }, task) {
    if (name.length > 64 || !name.split(".").every((label) => LABEL.test(label))) {
      throw new KeelsonError(`${JSON.stringify(name)} is not a host name`, {
        hint: "Write up to 64 letters, digits and hyphens, with dots between the parts.",
      });
    }
    const [file, running, hosts] = await ask(task.host, "look at the host's name", [
      pathQuery(editProbe("/etc/hostname")),
      textQuery(sh`name=$(uname -n) || exit; printf %s "$name"`),
      textQuery(sh`cat /etc/hosts 2>/dev/null`),
    ]);
    const { facts, result } = factsPlan(nameFacts(name, hosts));
    const edit: EditLines = (lines) =>
      lines.find(holdsName)?.trim() === name ? lines : replaceLines(lines, holdsName, [name]);
    const saved = file.contents?.toString() ?? "";
    if (running === name && editText(saved, edit) === saved) return { facts, result: { ...result, name } };

    const script = () =>
      use === "alpine"
        ? sh`printf %s ${name} 2>/dev/null >${KERNEL_FILE} || hostname ${name}`
        : sh`hostnamectl --no-ask-password --static --transient set-hostname ${name}`;
    const before = running === name ? saved.trim() : running;
    const diff = propertyDiff("host name", "hostname", before, name);
    const live = { purpose: `set the host's name to ${name}`, script, diff };
    const change = changeSetting(task, live, use === "alpine" ? [{ file, edit }] : []);
    return { facts, result: { ...result, name }, change };
  },
});
