import { KeelsonError } from "../../errors.ts";
import { sh } from "../../transport/script.ts";
import { parseBoolean } from "../../values.ts";
import { propertyDiff } from "../files/diff.ts";
import { pathQuery } from "../files/observe-path.ts";
import { editProbe } from "../files/plan-edit.ts";
import { ask, NO_QUERY } from "../files/query.ts";
import { defineModule } from "../module.ts";
import { replaceLines } from "./lines.ts";
import { textQuery } from "./scripts.ts";
import { changeSetting, type LiveChange } from "./settings.ts";

const CLASSIC_FILE = "/etc/sysctl.conf";
const DROP_IN_FILE = "/etc/sysctl.d/99-sysctl.conf";

/** systemd reads /etc/sysctl.conf only through a link, which Debian 13 and others no longer ship. */
const IGNORES_CLASSIC_FILE = sh`if [ -d /run/systemd/system ]; then
  ignored=yes
  for file in /etc/sysctl.d/*.conf /usr/lib/sysctl.d/*.conf; do
    if [ "$file" -ef ${CLASSIC_FILE} ]; then ignored=; fi
  done
  printf %s "$ignored"
fi`;

/** A key's path below /proc/sys. In a dotted key, a slash stands for the dot in a name like `eth0.100`. */
const pathOf = (key: string) =>
  /^[^./]*\//.test(key) ? key : key.replaceAll(/[./]/g, (separator) => (separator === "." ? "/" : "."));

const spaced = (value: string) => value.trim().replaceAll(/\s+/g, " ");

/** The file's lines with the key set once, or with no `value`, not at all. */
export function withSetting(lines: readonly string[], key: string, value: string | undefined) {
  const valueIn = (line: string) => {
    const [, name, text] = /^\s*-?([^#;=\s][^=\s]*)\s*=(.*)$/s.exec(line) ?? [];
    return name !== undefined && pathOf(name) === pathOf(key) ? spaced(text ?? "") : undefined;
  };
  const values = lines.map(valueIn).filter((each) => each !== undefined);
  if (value !== undefined && values.at(-1) === spaced(value)) return lines;
  return replaceLines(
    lines,
    (line) => valueIn(line) !== undefined,
    value === undefined ? [] : [`${key}=${value}`],
  );
}

function checkKey(key: string): void {
  const isPlain = /^\w[^\s=*?[\p{Cc}]*$/u.test(key);
  if (
    !isPlain ||
    pathOf(key)
      .split("/")
      .some((part) => /^\.{0,2}$/.test(part))
  ) {
    throw new KeelsonError(`${JSON.stringify(key)} is not the name of a kernel parameter`);
  }
}

function valueToSet(key: string, given: string | undefined): string {
  if (given === undefined) throw new KeelsonError(`sysctl needs a 'value' for ${key}`);
  if (/[\r\n\0]/.test(given.trim())) throw new KeelsonError(`The value of ${key} must be a single line`);
  const flag = parseBoolean(given);
  return flag === undefined ? given.trim() : String(Number(flag));
}

export const sysctl = defineModule({
  name: "sysctl",
  summary: "Sets a kernel parameter, now and at every boot.",
  args: {
    name: { type: "string", aliases: ["key"], description: "The parameter, such as `net.ipv4.ip_forward`." },
    value: { type: "string", aliases: ["val"], description: "Its value. True and false become 1 and 0." },
    state: {
      type: "string",
      enum: ["present", "absent"],
      default: "present",
      description: "`absent` takes it out of the file, and leaves the running kernel alone.",
    },
    sysctl_file: {
      type: "string",
      description: `The file to keep it in: ${CLASSIC_FILE}, or ${DROP_IN_FILE} on hosts that ignore that at boot, where Ansible would still use it.`,
    },
    reload: {
      type: "boolean",
      default: true,
      description:
        "Also gives the running kernel this value. Unlike in Ansible, the rest of the file is not loaded.",
    },
    sysctl_set: { type: "boolean", default: false, description: "Does the same, even with `reload: false`." },
    ignoreerrors: {
      type: "boolean",
      default: false,
      description: "Allows a parameter that the kernel lacks.",
    },
  },
  required: ["name"],
  async plan({ name, value: given, state, sysctl_file, reload, sysctl_set, ignoreerrors }, task) {
    const key = name.trim();
    checkKey(key);
    const value = state === "present" ? valueToSet(key, given) : undefined;
    const setsLive = value !== undefined && (reload || sysctl_set);
    const path = `/proc/sys/${pathOf(key)}`;
    const [file, dropIn, prefersDropIn, running] = await ask(task.host, `look at ${key}`, [
      pathQuery(editProbe(sysctl_file ?? CLASSIC_FILE)),
      sysctl_file ? NO_QUERY : pathQuery(editProbe(DROP_IN_FILE)),
      sysctl_file ? NO_QUERY : textQuery(IGNORES_CLASSIC_FILE),
      // The shell's `read` takes a byte at a time, and these files end after the first read.
      setsLive ? textQuery(sh`if [ -f ${path} ]; then printf +; cat ${path} 2>/dev/null; fi`) : NO_QUERY,
    ]);

    // In check mode, an earlier task may be the one that would load its module.
    if (running === "" && !ignoreerrors && !task.checkMode) {
      throw new KeelsonError(`The kernel has no parameter ${key}`, {
        hint: "Load the module that provides it first, or set 'ignoreerrors: true'.",
      });
    }
    const current = spaced(running?.slice(1) ?? "");
    const differs = setsLive && (running === "" ? !ignoreerrors : current !== spaced(value));
    const live: LiveChange | undefined = differs
      ? {
          purpose: `set ${key} to '${value}'`,
          script: () => sh`printf '%s\\n' ${value} >${path}`,
          diff: propertyDiff(path, key, current, value),
        }
      : undefined;
    const edit = (lines: readonly string[]) => withSetting(lines, key, value);
    // A setting that is to go must also leave the classic file, which `sysctl -p` still reads.
    const files = !prefersDropIn || !dropIn ? [file] : value === undefined ? [file, dropIn] : [dropIn];
    return {
      change: changeSetting(
        task,
        live,
        files.map((each) => ({ file: each, edit })),
      ),
    };
  },
});
