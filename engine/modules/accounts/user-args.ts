import { KeelsonError } from "../../errors.ts";
import type { Shape } from "../../schema/schema.ts";
import { checkSingleLines } from "../system/lines.ts";
import { checkName } from "./database.ts";

const ID = { type: "integer", minimum: 0 } as const;
const DAYS = { type: "integer", minimum: -1 } as const;
const OFF = { type: "boolean", default: false } as const;

export const USER_ARGS = {
  name: {
    type: "string",
    aliases: ["user"],
    description:
      "The user. Ansible's `local`, `seuser` and arguments for systems other than Linux are not supported.",
  },
  state: {
    type: "string",
    enum: ["present", "absent"],
    default: "present",
    description: "Whether it exists.",
  },
  uid: { ...ID, description: "Its number." },
  non_unique: { ...OFF, description: "Allows a `uid` that another user has." },
  uid_min: { ...ID, description: "The lowest number to choose for a new user." },
  uid_max: { ...ID, description: "The highest number to choose for a new user." },
  system: { ...OFF, description: "Makes a new user a system account." },
  group: { type: "string", description: "The primary group, by name or number." },
  groups: {
    type: "array",
    items: { type: "string" },
    description: "The other groups. The user leaves any that is not listed, unless `append` is set.",
  },
  append: { ...OFF, description: "Only adds the user to `groups`." },
  comment: { type: "string", description: "The full name, or GECOS field." },
  shell: { type: "string", description: "The login shell." },
  home: { type: "string", description: "The home folder." },
  create_home: {
    type: "boolean",
    default: true,
    aliases: ["createhome"],
    description: "Creates the home if it is missing.",
  },
  move_home: { ...OFF, description: "Moves the old home's files to a new `home`." },
  skeleton: {
    type: "string",
    description: "The folder that a new home is copied from, in place of /etc/skel.",
  },
  umask: {
    type: "string",
    pattern: "^[0-7]{1,4}$",
    description: "Overrides UMASK of login.defs for a new user.",
  },
  password: {
    type: "string",
    description: "The password's hash. Unlike in Ansible, it is never among a program's arguments.",
  },
  update_password: {
    type: "string",
    enum: ["always", "on_create"],
    default: "always",
    description: "`on_create` gives `password` only to a new user.",
  },
  password_lock: {
    type: "boolean",
    description:
      "Bars or allows logging in by password. Unlike in Ansible, unlocking a user who has no password is no change.",
  },
  expires: {
    type: "number",
    maximum: 253_402_300_799,
    description: "When the account expires, in seconds since 1970. A negative number means never.",
  },
  password_expire_min: { ...DAYS, description: "The days that must pass between changes of password." },
  password_expire_max: { ...DAYS, description: "The days for which a password is valid." },
  password_expire_warn: { ...DAYS, description: "The days of warning before it expires." },
  password_expire_account_disable: {
    ...DAYS,
    description:
      "The days from then until the account is disabled. Unlike in Ansible, only a new value is a change.",
  },
  remove: { ...OFF, description: "With `state: absent`, also removes the home and the mail." },
  force: {
    ...OFF,
    description: "Removes a user who is logged in. With `generate_ssh_key`, replaces the key on every run.",
  },
  generate_ssh_key: {
    ...OFF,
    description:
      "Gives the user a key pair if they have none. Unlike in Ansible, it is written with the user's rights, " +
      "and `ssh_key_passphrase` is not supported.",
  },
  ssh_key_type: { type: "string", default: "rsa", description: "The key's type, as ssh-keygen names it." },
  ssh_key_bits: { ...ID, description: "The key's size. By default, ssh-keygen's." },
  ssh_key_file: {
    type: "string",
    minLength: 1,
    description: "The private key's path, relative to the home. By default, `.ssh/id_TYPE`.",
  },
  ssh_key_comment: {
    type: "string",
    description: "The key's comment. By default `USER@HOST`, where Ansible writes its own name.",
  },
} as const;

export type UserArgs = Shape<typeof USER_ARGS, ["name"]>;

export function checkUserArgs(args: UserArgs): void {
  const { name, comment, home, shell, password, skeleton, ssh_key_comment } = args;
  checkName("user", name);
  const fields = { comment, home, shell, password };
  checkSingleLines({ ...fields, ssh_key_comment });
  for (const [field, value] of Object.entries(fields)) {
    if (/[:\p{Cc}]/u.test(value ?? "")) {
      throw new KeelsonError(`'${field}' cannot contain a colon, a tab or another control character`);
    }
  }
  for (const [field, path] of Object.entries({ home, skeleton })) {
    if (path?.startsWith("/") === false) throw new KeelsonError(`'${field}' must be an absolute path`);
  }
}
