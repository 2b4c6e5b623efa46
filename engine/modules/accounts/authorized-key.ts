import { KeelsonError } from "../../errors.ts";
import type { Shape } from "../../schema/schema.ts";
import type { Host } from "../../transport/host.ts";
import { sh } from "../../transport/script.ts";
import { attributesOf } from "../files/attributes.ts";
import { contentDiffs, NOTHING } from "../files/diff.ts";
import { pathQuery, type Observed } from "../files/observe-path.ts";
import { decideEdit, editProbe } from "../files/plan-edit.ts";
import { ask, NO_QUERY, type Query } from "../files/query.ts";
import { defineModule, type Change, type TaskContext } from "../module.ts";
import { checkSingleLines, editText, type EditLines } from "../system/lines.ts";
import { textQuery } from "../system/scripts.ts";
import { accountQuery, checkName, type Account } from "./database.ts";
import { onBehalfOf, provideFolder, type UserPath } from "./home.ts";
import { checkOptions, parseKeys, withKeys, withoutKeys } from "./public-keys.ts";

const ARGS = {
  user: {
    type: "string",
    description:
      "Whose keys they are. Unlike in Ansible, a file in a folder that this user controls is read and written " +
      "with their rights, by setpriv, so that their links lead nowhere that they could not go.",
  },
  key: {
    type: "string",
    description:
      "Public keys, one a line, or an http, https or file URL that the host reads them from with curl.",
  },
  state: {
    type: "string",
    enum: ["present", "absent"],
    default: "present",
    description: "Add them, or remove them.",
  },
  exclusive: {
    type: "boolean",
    default: false,
    description:
      "Removes all other keys. Unlike in Ansible, comments stay, and a URL that has no keys is an error.",
  },
  key_options: {
    type: "string",
    description:
      "sshd's options for these keys. Unlike in Ansible, a list that sshd could not read is refused.",
  },
  comment: {
    type: "string",
    description: "Replaces the keys' comments. Unlike in Ansible, it must be one line.",
  },
  path: {
    type: "string",
    default: "~/.ssh/authorized_keys",
    description: "The file. Unlike in Ansible, `~` is the home of `user`, and a relative path is refused.",
  },
  manage_dir: {
    type: "boolean",
    default: true,
    description:
      "Creates the file's folder, for the user alone. Unlike in Ansible, a folder that exists is given to " +
      "them only if it lies directly in their home.",
  },
  follow: {
    type: "boolean",
    default: false,
    description: "If the file is a link, writes to its target instead of replacing it.",
  },
  validate_certs: {
    type: "boolean",
    default: true,
    description: "Whether an https URL needs a valid certificate.",
  },
} as const;

type Args = Shape<typeof ARGS, ["user", "key"]>;

const isUrl = (key: string) => /^(https?|file):\/\/\S+$/.test(key.trim());

function downloadQuery({ key, validate_certs }: Args): Query<string> {
  const url = key.trim();
  const redirects = url.startsWith("https") ? "=https" : "=http,https";
  // As configuration on standard input, a password in the URL stays out of the arguments.
  return textQuery(sh`printf 'url = %s\\n' ${JSON.stringify(url)} |
    curl -q -fsSLg --max-time 30 --proto-redir ${redirects} ${validate_certs ? [] : ["-k"]} -K - || exit`);
}

function editOf(args: Args, text: string, source: string): EditLines {
  const keys = parseKeys(text, source).map((key) => ({
    ...key,
    options: args.key_options?.trim() ?? key.options,
    comment: args.comment?.trim() ?? key.comment,
  }));
  if (args.state === "absent") return (lines) => withoutKeys(lines, keys);
  for (const { options } of keys) checkOptions(options);
  if (keys.length === 0 && args.exclusive && isUrl(args.key)) {
    throw new KeelsonError(`The URL has no keys, so 'exclusive' would lock ${args.user} out`);
  }
  return (lines) => withKeys(lines, keys, args.exclusive);
}

function fileQuery(place: UserPath): Query<Observed | undefined> {
  const { script, parse } = pathQuery(editProbe(place.path));
  return {
    script: onBehalfOf(place, script),
    parse: (output) => (output.length > 0 ? parse(output) : undefined),
  };
}

function changeOf(
  args: Args,
  edit: EditLines,
  account: Account,
  file: Observed,
  task: TaskContext,
): Change | undefined {
  const { checkMode, wantsDiff } = task;
  const prepare = args.manage_dir ? provideFolder(args) : sh`:`;
  const host: Host = {
    run: (script, options) => task.host.run(sh`${prepare}\n${onBehalfOf(args, script)}`, options),
  };
  const request = {
    path: args.path,
    ifMissing: edit([]).length > 0 ? "create" : "ignore",
    edit: (text: string) => ({ text: editText(text, edit) }),
  } as const;
  const replacesLink = !args.follow && file.path !== file.givenPath;
  const target = replacesLink ? { ...file, path: file.givenPath, missingFolders: [] } : file;
  // As in Ansible, the owner and mode are put right only along with the keys.
  if (!decideEdit({ host, checkMode, wantsDiff: false }, request, target).change) return undefined;
  const attributes = attributesOf({ mode: "0600", owner: String(account.uid), group: String(account.gid) });
  const { change } = decideEdit({ host, checkMode, wantsDiff }, { ...request, attributes }, target);
  return change && { ...change, apply: async () => ({ ...(await change.apply()), state: args.state }) };
}

export const authorizedKey = defineModule({
  name: "authorized_key",
  summary: "Adds or removes the SSH keys that may log in as a user.",
  args: ARGS,
  required: ["user", "key"],
  async plan(args, task) {
    const { user, key, path, comment, key_options } = args;
    checkName("user", user);
    checkSingleLines({ comment: comment?.trim(), key_options: key_options?.trim() });
    if (!/^(~[\w.@-]*)?\//.test(path)) {
      throw new KeelsonError(`'path' must be absolute or begin with ~/, unlike ${JSON.stringify(path)}`);
    }
    const [account, file, downloaded] = await ask(task.host, `look at the keys of ${user}`, [
      accountQuery(user),
      fileQuery(args),
      isUrl(key) ? downloadQuery(args) : NO_QUERY,
    ]);
    const edit = editOf(args, downloaded ?? key, downloaded === undefined ? "'key'" : "what the URL holds");
    if (account && file) {
      const keyfile = args.follow ? file.path : file.givenPath;
      return { result: { ...args, keyfile }, change: changeOf(args, edit, account, file, task) };
    }
    if (!task.checkMode) throw new KeelsonError(`There is no user ${user}`);
    task.warn(`There is no user ${user}; assuming that an earlier task would add it`);
    const after = Buffer.from(editText("", edit));
    const change = { diffs: contentDiffs(path, NOTHING, after), apply: () => Promise.resolve() };
    return { result: args, change: after.length > 0 ? change : undefined };
  },
});
