import { KeelsonError } from "../../errors.ts";
import { sh } from "../../transport/script.ts";
import { attributeArgs, attributesOf, type Attributes } from "../files/attributes.ts";
import { contentDiffs } from "../files/diff.ts";
import { decodeLossless, encodeLossless } from "../files/lossless-text.ts";
import { exactPath } from "../files/paths.ts";
import { planEdit } from "../files/plan-edit.ts";
import { defineModule, type TaskContext } from "../module.ts";
import { runOrFail } from "../remote.ts";
import { APT_ARGS } from "./apt-args.ts";
import { refreshLists } from "./apt-cache.ts";
import { LOCK_ARG, requireTool, runUnlocked } from "./manager.ts";
import {
  checkedSource,
  enables,
  mentions,
  suggestedFile,
  withoutSource,
  withSource,
} from "./sources-list.ts";

/** Prints the folder of source files, then each file's path and text. */
const READ_SOURCES = sh`{ ${requireTool("apt-config")}; } >/dev/null || exit
eval "$(apt-config shell list Dir::Etc::sourcelist/f parts Dir::Etc::sourceparts/d)"
printf %s "\${parts%/}"
for file in "$list" "\${parts%/}"/*.list; do
  [ ! -f "$file" ] || { printf '\\0%s\\0' "$file"; cat "$file"; } || exit
done`;

interface SourceFile {
  readonly path: string;
  /** Undefined if there is no such file. */
  readonly text: string | undefined;
}

async function readSources({ host }: TaskContext) {
  const [folder = "", ...fields] = decodeLossless(
    await runOrFail(host, "read apt's sources", READ_SOURCES),
  ).split("\0");
  const files = fields.flatMap((path, at) => (at % 2 ? [] : [{ path, text: fields[at + 1] ?? "" }]));
  return { folder, files };
}

/** Edits a file, which may be missing. One that ends up empty is removed. */
async function rewrite(
  task: TaskContext,
  path: string,
  edit: (text: string) => string,
  attributes?: Attributes,
) {
  let isEmpty = false;
  const watched = (before: string) => {
    const text = edit(before);
    isEmpty = text === "";
    return { text };
  };
  await (await planEdit(task, { path, ifMissing: "create", attributes, edit: watched })).change?.apply();
  if (isEmpty) await runOrFail(task.host, `remove ${path}`, sh`rm -f ${exactPath(path)}`);
}

export const aptRepository = defineModule({
  name: "apt_repository",
  summary: "Adds a line to apt's sources, or removes it.",
  args: {
    repo: {
      type: "string",
      description:
        "The line, such as `deb [signed-by=KEY] URL SUITE COMPONENT`. Unlike in Ansible, it cannot be a `ppa:` " +
        "name, and the files' other lines keep their spacing.",
    },
    state: {
      type: "string",
      enum: ["present", "absent"],
      default: "present",
      description: "Add it, or remove it.",
    },
    filename: {
      type: "string",
      description:
        "The file for a new line, in sources.list.d and without `.list`. By default it is named after the URL. " +
        "Unlike in Ansible, a name that apt would pass over is an error.",
    },
    mode: { ...attributeArgs.mode, default: "0644", description: "The permissions of a new file." },
    update_cache: {
      type: "boolean",
      default: true,
      aliases: ["update-cache"],
      description:
        "Refreshes the package lists after a change. If that fails, a new line is taken out again; unlike in Ansible, a removal stands.",
    },
    update_cache_retries: APT_ARGS.update_cache_retries,
  },
  required: ["repo"],
  async plan(args, task) {
    const { repo, state } = args;
    const source = checkedSource(repo);
    const [, password] = /:\/\/[^/\s:]*:([^/\s]+)@/.exec(source) ?? [];
    if (password) task.mask(password);
    const name = args.filename ?? suggestedFile(source);
    if (!/^[\w:-][\w.:-]*$/.test(name)) {
      throw new KeelsonError(`apt would not read a file called ${JSON.stringify(`${name}.list`)}`, {
        hint: "Use only ASCII letters, digits, dots, dashes and underscores in filename.",
      });
    }
    const attributes = attributesOf(args);
    const { folder, files } = await readSources(task);
    const holders = files.filter(({ text }) => enables(text, source));
    const own = `${folder}/${name}.list`;
    const home: SourceFile = files.find(({ text }) => mentions(text, source)) ??
      files.find(({ path }) => path === own) ?? { path: own, text: undefined };
    const edited = state === "absent" ? holders : holders.length > 0 ? [] : [home];
    const edit = (text = "") => (state === "absent" ? withoutSource : withSource)(text, source);

    const pathsOf = (chosen: readonly SourceFile[]) => chosen.map(({ path }) => path);
    const result = {
      repo,
      state,
      sources_added: pathsOf(edited.filter(({ text }) => text === undefined)),
      sources_removed: pathsOf(edited.filter(({ text }) => edit(text) === "")),
    };
    if (edited.length === 0) return { result };

    async function apply() {
      for (const { path, text } of edited)
        await rewrite(task, path, edit, text === undefined ? attributes : {});
      if (!args.update_cache) return;
      task.progress("Refreshing the package lists");
      try {
        await runUnlocked(
          task,
          "refresh the package lists",
          refreshLists(0, args.update_cache_retries, false),
          LOCK_ARG.default,
        );
      } catch (error) {
        if (state === "present") await rewrite(task, home.path, () => home.text ?? "");
        throw error;
      }
    }
    const diffs = edited.flatMap(({ path, text = "" }) =>
      contentDiffs(path, encodeLossless(text), encodeLossless(edit(text))),
    );
    return { result, change: { diffs, apply } };
  },
});
