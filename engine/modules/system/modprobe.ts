import { KeelsonError } from "../../errors.ts";
import { sh } from "../../transport/script.ts";
import { propertyDiff } from "../files/diff.ts";
import { pathQuery } from "../files/observe-path.ts";
import { editProbe } from "../files/plan-edit.ts";
import { ask, NO_QUERY } from "../files/query.ts";
import { defineModule, type TaskContext } from "../module.ts";
import { replaceLines } from "./lines.ts";
import { textQuery } from "./scripts.ts";
import { changeSetting, type LineEdit, type LiveChange } from "./settings.ts";

const LOAD_FOLDER = "/etc/modules-load.d";
const OPTIONS_FOLDER = "/etc/modprobe.d";

/** The kernel takes `-` and `_` in a module's name for the same. */
const kernelName = (name: string) => name.replaceAll("-", "_");

/** Signs of built-in modules that have no folder in /sys/module. */
const SIGNS = new Map([["br_netfilter", "/proc/sys/net/bridge"]]);

/** Prints "loaded", "built in", "unloaded", or "unknown" on a kernel that cannot load modules at all. */
function presenceScript(name: string) {
  const folder = `/sys/module/${kernelName(name)}`;
  // modprobe knows aliases and modules.builtin, and says nothing if it has nothing to do.
  return sh`if [ -e ${`${folder}/initstate`} ]; then printf loaded
  elif [ -e ${folder} ]; then printf 'built in'
  elif [ ! -e /proc/modules ]; then
    if [ -e ${SIGNS.get(kernelName(name)) ?? folder} ]; then printf 'built in'; else printf unknown; fi
  elif plan=$(LC_ALL=C modprobe -n -v ${name} 2>/dev/null) && [ -z "$plan" ]; then
    case $(LC_ALL=C modprobe -D ${name} 2>/dev/null) in
      builtin*) printf 'built in' ;; '') printf unloaded ;; *) printf loaded ;;
    esac
  else printf unloaded; fi`;
}

const OPTION = /(?:[^\s"\\]|"[^"\r\n\\]*")+/g;

/** The kernel knows only double quotes, and in modprobe.d a backslash is an escape or joins two lines. */
function optionsIn(params: string): string[] {
  if (params.replaceAll(OPTION, "").trim() === "") return params.match(OPTION) ?? [];
  throw new KeelsonError("'params' cannot have a backslash, an open quote or a line break inside quotes");
}

interface Wanted {
  readonly name: string;
  readonly state: "present" | "absent";
  readonly params: string;
}

function liveChange({ name, state, params }: Wanted, presence: string): LiveChange | undefined {
  if (state === "absent" && presence === "built in") {
    throw new KeelsonError(`${name} is built into the kernel, so it cannot be unloaded`);
  }
  if (presence !== (state === "present" ? "unloaded" : "loaded")) return undefined;
  const diff = propertyDiff("kernel modules", name, presence, state === "present" ? "loaded" : "unloaded");
  return state === "present"
    ? { purpose: `load ${name}`, script: () => sh`modprobe -- ${name} ${optionsIn(params)}`, diff }
    : { purpose: `unload ${name}`, script: () => sh`modprobe -r -- ${name}`, diff };
}

const wordsIn = (line: string) =>
  line
    .replace(/[#;].*/, "")
    .trim()
    .split(/\s+/);
const loads = (name: string) => (line: string) => kernelName(wordsIn(line).join(" ")) === kernelName(name);
const configures = (name: string) => (line: string) => {
  const [keyword, module = ""] = wordsIn(line);
  return keyword === "options" && kernelName(module) === kernelName(name);
};

/** Each configuration file as its path, a NUL, its text and a NUL. */
const READ_FOLDERS = sh`for file in ${LOAD_FOLDER}/*.conf ${OPTIONS_FOLDER}/*.conf; do
  if [ -f "$file" ] && [ -r "$file" ]; then
    printf '%s\\0' "$file"
    while IFS= read -r line || [ "$line" ]; do printf '%s\\n' "$line"; done <"$file"
    printf '\\0'
  fi
done`;

const filesWith = (listing: string, folder: string, matches: (line: string) => boolean) =>
  Array.from(listing.matchAll(/([^\0]+)\0([^\0]*)\0/g))
    .filter(([, path = "", text = ""]) => path.startsWith(folder) && text.split("\n").some(matches))
    .map(([, path = ""]) => path);

/** Comments out the module in every file, which needs a closer look at those that have it. */
async function editsToForget(name: string, listing: string, { host }: TaskContext): Promise<LineEdit[]> {
  const paths = [
    ...filesWith(listing, LOAD_FOLDER, loads(name)),
    ...filesWith(listing, OPTIONS_FOLDER, configures(name)),
  ];
  if (paths.length === 0) return [];
  const files = await ask(
    host,
    `look at ${paths.join(", ")}`,
    paths.map((path) => pathQuery(editProbe(path))),
  );
  const edit = (lines: readonly string[]) =>
    lines.map((line) => (loads(name)(line) || configures(name)(line) ? `#${line}` : line));
  return files.map((file) => ({ file, edit }));
}

export const modprobe = defineModule({
  name: "modprobe",
  summary: "Loads or unloads a kernel module. One that is built in counts as loaded.",
  args: {
    name: { type: "string", pattern: "^\\w[\\w-]*$", description: "The module." },
    state: {
      type: "string",
      enum: ["present", "absent"],
      default: "present",
      description: "Whether it is loaded.",
    },
    params: {
      type: "string",
      default: "",
      description:
        "Its parameters, as `name=value` with blanks between. Unlike in Ansible, only double quotes group words, and a backslash is refused.",
    },
    persistent: {
      type: "string",
      enum: ["disabled", "present", "absent"],
      default: "disabled",
      description: "`present` loads it at every boot, `absent` undoes that, and `disabled` changes no file.",
    },
  },
  required: ["name"],
  async plan({ persistent, ...wanted }, task) {
    const { name, state, params } = wanted;
    const options = optionsIn(params);
    const ownFile = (folder: string) => pathQuery(editProbe(`${folder}/${name}.conf`));
    const [presence, listing = "", loadFile, optionsFile] = await ask(
      task.host,
      `look at the module ${name}`,
      [
        textQuery(presenceScript(name)),
        persistent === "disabled" ? NO_QUERY : textQuery(READ_FOLDERS),
        persistent === "present" ? ownFile(LOAD_FOLDER) : NO_QUERY,
        persistent === "present" && options.length > 0 ? ownFile(OPTIONS_FOLDER) : NO_QUERY,
      ],
    );
    if (presence === "unknown" && state === "present") {
      task.warn(`The kernel cannot load modules; assuming that ${name} is built in`);
    }

    const edits = persistent === "absent" ? await editsToForget(name, listing, task) : [];
    if (loadFile && filesWith(listing, LOAD_FOLDER, loads(name)).length === 0) {
      edits.push({ file: loadFile, edit: (lines) => replaceLines(lines, loads(name), [name]) });
    }
    if (optionsFile) {
      const wantedLines = options.map((option) => `options ${name} ${option}`);
      edits.push({ file: optionsFile, edit: (lines) => replaceLines(lines, configures(name), wantedLines) });
    }
    return {
      result: { name, state, params },
      change: changeSetting(task, liveChange(wanted, presence), edits),
    };
  },
});
