import { KeelsonError } from "../../errors.ts";
import type { Shape } from "../../schema/schema.ts";
import { sh, type Script } from "../../transport/script.ts";
import { propertyDiff } from "../files/diff.ts";
import { pathQuery, type Observed } from "../files/observe-path.ts";
import { withoutTrailingSlash } from "../files/paths.ts";
import { editProbe } from "../files/plan-edit.ts";
import { ask, NO_QUERY } from "../files/query.ts";
import { defineModule, type Change, type TaskContext } from "../module.ts";
import { entryAt, withEntry, withoutEntry, type Entry } from "./fstab.ts";
import { linesOf, type EditLines } from "./lines.ts";
import { mayBeFrom, mountQuery, remountOption, withFolder, type Mounted } from "./mount-point.ts";
import { runSteps } from "./scripts.ts";
import { changeSetting, type LiveChange } from "./settings.ts";

const FIELD = { type: "string", minLength: 1 } as const;
const NUMBER = { type: "integer", minimum: 0, default: 0 } as const;

const ARGS = {
  path: {
    ...FIELD,
    aliases: ["name"],
    description:
      "The mount point, or `none` for swap. Unlike in Ansible, it must be absolute, and only root's symbolic " +
      "links may lead to it.",
  },
  state: {
    type: "string",
    enum: ["mounted", "present", "unmounted", "remounted", "ephemeral", "absent", "absent_from_fstab"],
    description:
      "`mounted` mounts it and keeps it in fstab; `absent` undoes both, and removes the folder if it is empty. " +
      "`present` and `absent_from_fstab` change only fstab; `ephemeral`, `remounted` and `unmounted` never do. " +
      "Unlike in Ansible, a remount that fails is not followed by an unmount, `absent` also unmounts what " +
      "fstab does not list, and `ephemeral` reports only a real change.",
  },
  src: {
    ...FIELD,
    description:
      "The device, share or folder. If the path is mounted from another, the task fails, where Ansible " +
      "remounts the old one.",
  },
  fstype: { ...FIELD, description: "The type of file system." },
  opts: { type: "string", description: "The mount options, with commas between. By default, `defaults`." },
  opts_no_log: { type: "boolean", default: false, description: "Masks `opts` in all output." },
  boot: { type: "boolean", default: true, description: "False adds the option `noauto`." },
  dump: { ...NUMBER, description: "The fifth field of fstab." },
  passno: { ...NUMBER, description: "Its turn to be checked at boot, or 0 for never." },
  fstab: { ...FIELD, default: "/etc/fstab", description: "The file to keep it in." },
  backup: { type: "boolean", default: false, description: "Keeps the old fstab beside the new one." },
} as const;

type Args = Shape<typeof ARGS, ["path", "state"]>;

function entryOf({ state, path, src, fstype, opts, boot, dump, passno }: Args): Entry {
  const isDescribed = state === "mounted" || state === "present" || state === "ephemeral";
  if (isDescribed && !(src && fstype)) throw new KeelsonError(`'state: ${state}' needs 'src' and 'fstype'`);
  const isSwap = ["none", "swap"].includes(path) && (state === "present" || state.startsWith("absent"));
  if (!isSwap && !path.startsWith("/")) {
    throw new KeelsonError(`The mount point ${JSON.stringify(path)} must be an absolute path`);
  }
  if ([path, src, fstype, opts].join("").includes("\0")) {
    throw new KeelsonError("No field of a mount can contain a NUL character");
  }
  const options = (opts || "defaults").split(",");
  if (!boot && !options.includes("noauto")) options.push("noauto");
  return {
    src: src ?? "",
    path: withoutTrailingSlash(path),
    fstype: fstype ?? "",
    opts: options.join(","),
    dump: String(dump),
    passno: String(passno),
  };
}

function checkSource(mounted: Mounted, wanted: Entry): void {
  if (mayBeFrom(mounted, wanted)) return;
  throw new KeelsonError(`${wanted.path} is already mounted from ${mounted.src}, not from ${wanted.src}`, {
    hint: "Unmount it first, with 'state: unmounted'.",
  });
}

type Verb = "mount" | "remount" | "unmount";

const live = (verb: Verb, path: string, script: (fstab: string) => Script): LiveChange => ({
  purpose: `${verb} ${path}`,
  script,
  diff: propertyDiff(path, "state", verb === "mount" ? "unmounted" : "mounted", `${verb}ed`),
});

/** mount reads the entry itself, which proves it for the next boot and keeps passwords out of arguments. */
function mountFromFstab(wanted: Entry, listed: Entry | undefined, mounted: Mounted | undefined) {
  const { path } = wanted;
  if (!mounted)
    return live("mount", path, (fstab) => withFolder(path, sh`mount -T ${fstab} --target ${path}`));
  if (listed?.src !== wanted.src) checkSource(mounted, wanted);
  if (listed?.opts === wanted.opts) return undefined;
  return live(
    "remount",
    path,
    (fstab) => sh`mount -T ${fstab} -o ${remountOption(wanted.opts)} --target ${path}`,
  );
}

/** Options that are for mount or systemd, and that the kernel therefore never shows. */
const UNSHOWN_OPTION = /^(defaults|r?bind|(no)?auto|nofail|_netdev|loop|x-.*)$/;

function mountOnce(task: TaskContext, wanted: Entry, mounted: Mounted | undefined): Change | undefined {
  const { src, path, fstype, opts } = wanted;
  if (!mounted) {
    const script = () => withFolder(path, sh`mount -t ${fstype} -o ${opts} -- ${src} ${path}`);
    return changeSetting(task, live("mount", path, script), []);
  }
  checkSource(mounted, wanted);
  const shown = mounted.opts.split(",");
  if (opts.split(",").every((option) => shown.includes(option) || UNSHOWN_OPTION.test(option)))
    return undefined;
  const { purpose, script, diff } = live(
    "remount",
    path,
    () => sh`mount -o ${`${remountOption(opts)},${opts}`} -- ${src} ${path}`,
  );
  const query = mountQuery(path, undefined);
  return {
    diffs: [diff],
    // The kernel respells options, `size=1m` as `size=1024k`, so only trying tells whether they differ.
    async apply() {
      const output = await runSteps(task.host, [{ purpose, script: script("") }], { report: query.script });
      return { changed: query.parse(output)?.opts !== mounted.opts };
    },
  };
}

function decide(task: TaskContext, args: Args, wanted: Entry, file: Observed, mounted: Mounted | undefined) {
  const { path } = wanted;
  const place = { path, src: args.src };
  const listed = linesOf(file.contents?.toString() ?? "")
    .map((line) => entryAt(line, place))
    .find((entry) => entry !== undefined);
  const editing = (edit: EditLines) => [{ file, edit, backup: args.backup }];
  const add = editing((lines) => withEntry(lines, wanted));
  const remove = editing((lines) => withoutEntry(lines, place));
  const unmount = mounted ? sh`umount ${path}` : sh`:`;
  switch (args.state) {
    case "present":
      return changeSetting(task, undefined, add);
    case "mounted":
      return changeSetting(task, mountFromFstab(wanted, listed, mounted), add);
    case "ephemeral":
      return mountOnce(task, wanted, mounted);
    case "remounted": {
      const options = remountOption(listed?.opts) + (wanted.opts === "defaults" ? "" : `,${wanted.opts}`);
      const script = () => sh`mount ${file.status ? ["-T", file.path] : []} -o ${options} --target ${path}`;
      return changeSetting(task, live("remount", path, script), []);
    }
    case "unmounted":
      return changeSetting(task, mounted && live("unmount", path, () => unmount), []);
    case "absent_from_fstab":
      return changeSetting(task, undefined, remove);
    case "absent": {
      const hasFolder = (mounted ?? listed) && path.startsWith("/");
      const script = () => sh`${unmount} && { rmdir ${path} 2>/dev/null || :; }`;
      return changeSetting(task, hasFolder ? live("unmount", path, script) : undefined, remove);
    }
  }
}

export const mount = defineModule({
  name: "mount",
  summary: "Mounts a file system and keeps it in fstab. An entry that fails to mount is never saved.",
  args: ARGS,
  required: ["path", "state"],
  async plan(args, task) {
    const { state, fstab, boot } = args;
    if (args.opts_no_log && args.opts) task.mask(args.opts);
    const wanted = entryOf(args);
    const { path, ...fields } = wanted;
    const isLive = state !== "present" && state !== "absent_from_fstab" && path.startsWith("/");
    const [file, mounted] = await ask(task.host, `look at the mount point ${path}`, [
      pathQuery(editProbe(fstab)),
      isLive ? mountQuery(path, args.src) : NO_QUERY,
    ]);
    return {
      result: { name: path, ...fields, fstab, boot: boot ? "yes" : "no", backup_file: "" },
      change: decide(task, args, wanted, file, mounted),
    };
  },
});
