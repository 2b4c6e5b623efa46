import { KeelsonError } from "../../errors.ts";
import { sh } from "../../transport/script.ts";
import { ask, NO_QUERY } from "../files/query.ts";
import { defineModule, type Plan, type TaskContext } from "../module.ts";
import { runSteps, textQuery, type Step } from "../system/scripts.ts";
import {
  accountQuery,
  checkName,
  definitionFlags,
  differing,
  diffOf,
  flagsOf,
  groupsQuery,
  shadowQuery,
  type Account,
  type Difference,
  type Group,
} from "./database.ts";
import { createHome, homeIsMissing } from "./home.ts";
import { generateKeyPair, keyPairQuery } from "./key-pair.ts";
import {
  ageingDifferences,
  hashDifferences,
  isSecret,
  needsShadow,
  unlocked,
  wantedHash,
} from "./password.ts";
import { checkUserArgs, USER_ARGS, type UserArgs } from "./user-args.ts";

/** An element of the list may itself be a list with commas. */
const otherGroups = ({ groups }: UserArgs) =>
  groups?.flatMap((each) => each.split(",")).flatMap((each) => each.trim() || []);

async function observe(args: UserArgs, { host }: TaskContext) {
  const { name, group, groups } = args;
  const keys = [name, ...(group ? [group] : []), ...(otherGroups(args) ?? [])];
  const [account, named, all = [], shadow, noHome, keyPair] = await ask(host, `look up the user ${name}`, [
    accountQuery(name),
    groupsQuery(keys),
    groups && !args.append ? groupsQuery([]) : NO_QUERY,
    needsShadow(args) ? shadowQuery(name) : NO_QUERY,
    args.create_home ? textQuery(homeIsMissing(name, args.home)) : NO_QUERY,
    args.generate_ssh_key ? keyPairQuery(args) : NO_QUERY,
  ]);
  if (account && !shadow && needsShadow(args)) {
    throw new KeelsonError(`Cannot read the entry of ${name} in /etc/shadow`, {
      hint: "Passwords and their ageing take root, and a local user.",
    });
  }
  return { account, groups: [...named, ...all], shadow, noHome, keyPair };
}

type Seen = Awaited<ReturnType<typeof observe>>;

function groupDifferences(args: UserArgs, { account, groups }: Seen, task: TaskContext): Difference[] {
  const find = (key: string): Partial<Group> => {
    const found = groups.find(({ name }) => name === key) ?? groups.find(({ gid }) => String(gid) === key);
    if (found) return found;
    // Playbooks look for these words of Ansible's.
    const missing = `Group ${key} does not exist`;
    if (!task.checkMode) throw new KeelsonError(missing);
    task.warn(`${missing}; assuming that an earlier task would add it`);
    return {};
  };
  const list = (names: readonly string[]) => [...new Set(names)].sort().join(",");
  const primary = args.group ? (find(args.group).gid ?? args.group) : undefined;
  const current = groups.filter(({ members }) => members.includes(args.name)).map(({ name }) => name);
  const wanted = otherGroups(args)?.map((key) => find(key).name ?? key);
  const flags = args.append && account ? ["-a", "-G"] : ["-G"];
  return [
    ...differing("group", account?.gid, primary, "-g"),
    ...differing("groups", account ? list(current) : "", wanted && list(wanted), ...flags).filter(
      () => !account || !args.append || wanted?.some((name) => !current.includes(name)),
    ),
  ];
}

/** With the flags that useradd and usermod share. */
function accountDifferences(args: UserArgs, seen: Seen, task: TaskContext): Difference[] {
  const { account } = seen;
  return [
    ...differing("state", account ? "present" : "absent", "present"),
    ...differing("uid", account?.uid, args.uid, ...(args.non_unique ? ["-o"] : []), "-u"),
    ...groupDifferences(args, seen, task),
    ...differing("comment", account?.comment, args.comment, "-c"),
    ...differing("home", account?.home, args.home, ...(account && args.move_home ? ["-m"] : []), "-d"),
    ...differing("shell", account?.shell, args.shell, "-s"),
  ];
}

function creationFlags(args: UserArgs, { groups }: Seen): string[] {
  const { name, create_home, skeleton } = args;
  return [
    // useradd would fail to add a group of the user's name.
    ...(!args.group && groups.some((group) => group.name === name) ? ["-N"] : []),
    ...(create_home ? ["-m", ...(skeleton ? ["-k", skeleton] : [])] : ["-M"]),
    ...(args.system ? ["-r"] : []),
    ...definitionFlags({ UMASK: args.umask, UID_MIN: args.uid_min, UID_MAX: args.uid_max }),
  ];
}

/** Steps, each with the differences that it settles, and what one of them reads. */
function decide(args: UserArgs, seen: Seen, task: TaskContext) {
  const { name } = args;
  const { account, shadow } = seen;
  const steps: Step[] = [];
  const differences: Difference[] = [];
  const settle = (found: readonly Difference[], step: Step) => {
    if (found.length > 0) steps.push(step);
    differences.push(...found);
  };

  const fields = accountDifferences(args, seen, task);
  settle(
    fields,
    account
      ? { purpose: `change the user ${name}`, script: sh`usermod ${flagsOf(fields)} ${name}` }
      : {
          purpose: `add the user ${name}`,
          script: sh`useradd ${flagsOf(fields)} ${creationFlags(args, seen)} ${name}`,
        },
  );

  const oldHash = shadow?.hash ?? "!";
  const hash = account && !shadow ? oldHash : wantedHash(args, shadow?.hash);
  // Unlike chpasswd, locking and unlocking leave the password's age alone.
  const lockFlag = hash === `!${oldHash}` ? "-L" : hash !== "" && oldHash === `!${hash}` ? "-U" : undefined;
  settle(hashDifferences(oldHash, hash), {
    purpose: `set the password of ${name}`,
    script: lockFlag ? sh`usermod ${lockFlag} ${name}` : sh`chpasswd -e`,
  });

  const ageing = ageingDifferences(args, shadow);
  settle(ageing, { purpose: `set the expiry of ${name}`, script: sh`chage ${flagsOf(ageing)} ${name}` });

  if (account && seen.noHome) {
    settle(differing("home folder", "absent", "present"), {
      purpose: `create the home of ${name}`,
      script: createHome(name, args.skeleton ?? "/etc/skel"),
    });
  }
  const leavesKeyBehind = !args.move_home && fields.some(({ property }) => property === "home");
  if (args.generate_ssh_key && (!seen.keyPair || args.force || leavesKeyBehind)) {
    settle(differing("ssh key", seen.keyPair && "(old)", "(new)"), generateKeyPair(args));
  }
  return { steps, differences, stdin: hash === oldHash || lockFlag ? undefined : `${name}:${hash}\n` };
}

const accountResult = (account: Account | undefined) =>
  account && {
    uid: account.uid,
    group: account.gid,
    comment: account.comment,
    home: account.home,
    shell: account.shell,
  };

async function planPresent(args: UserArgs, task: TaskContext): Promise<Plan> {
  const { name, state, system, create_home, append, move_home } = args;
  for (const key of [...(args.group ? [args.group] : []), ...(otherGroups(args) ?? [])]) {
    // A directory's groups may have blanks in their names.
    if (!/^\d+$/.test(key)) checkName("group", key.replaceAll(" ", "_"));
  }
  const seen = await observe(args, task);
  const result = {
    name,
    state,
    ...(seen.account ? { append, move_home } : { system, create_home }),
    ...accountResult(seen.account),
    groups: otherGroups(args)?.join(","),
    password: args.password === undefined ? undefined : "NOT_LOGGING_PASSWORD",
    ...seen.keyPair,
  };
  const { steps, differences, stdin } = decide(args, seen, task);
  if (steps.length === 0) return { result };

  const [account, keyPair] = [accountQuery(name), args.generate_ssh_key ? keyPairQuery(args) : NO_QUERY];
  async function apply() {
    const output = await runSteps(task.host, steps, {
      stdin,
      report: sh`${account.script}\n${keyPair.script}`,
    });
    return {
      ...accountResult(account.parse(output)),
      ...keyPair.parse(output.subarray(output.indexOf("\n") + 1)),
    };
  }
  return { result, change: { diffs: [diffOf(`user ${name}`, differences)], apply } };
}

async function planAbsent({ name, state, force, remove }: UserArgs, { host }: TaskContext): Promise<Plan> {
  const [account] = await ask(host, `look up the user ${name}`, [accountQuery(name)]);
  if (!account) return { result: { name, state } };
  const script = sh`userdel ${force ? ["-f"] : []} ${remove ? ["-r"] : []} ${name}`;
  return {
    result: { name, state, force, remove },
    change: {
      diffs: [diffOf(`user ${name}`, differing("state", "present", "absent"))],
      apply: () => runSteps(host, [{ purpose: `remove the user ${name}`, script }]).then(() => ({})),
    },
  };
}

export const user = defineModule({
  name: "user",
  summary: "Adds, changes or removes a user, with useradd and its kin.",
  args: USER_ARGS,
  required: ["name"],
  plan(args, task) {
    const { password = "" } = args;
    if (isSecret(password)) task.mask(unlocked(password));
    checkUserArgs(args);
    if (isSecret(password) && !/^\$[^$]+\$./.test(unlocked(password))) {
      task.warn(`The 'password' of ${args.name} does not look like a hash, so no password will match it`);
    }
    return args.state === "present" ? planPresent(args, task) : planAbsent(args, task);
  },
});
