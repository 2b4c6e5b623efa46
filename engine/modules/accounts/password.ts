// What /etc/shadow holds of a user.
import { differing, type Difference, type Shadow } from "./database.ts";
import type { UserArgs } from "./user-args.ts";

const SECONDS_A_DAY = 86_400;

const isLocked = (hash: string) => hash.startsWith("!");
export const unlocked = (hash: string): string => hash.replace(/^!+/, "");

/** Whether it is more than a mark such as `!` or `*`, which says that there is no password. */
export const isSecret = (hash: string): boolean => /[^!*]/.test(hash) && hash !== "x";

export const needsShadow = (args: UserArgs): boolean =>
  (args.password !== undefined && args.update_password === "always") ||
  args.password_lock !== undefined ||
  ageingDifferences(args, undefined).length > 0;

/** What the hash is to be. `current` is undefined for a new user. */
export function wantedHash(args: UserArgs, current: string | undefined): string {
  const { password, password_lock, update_password } = args;
  let hash = current ?? "!";
  if (password !== undefined && (current === undefined || update_password === "always")) {
    // The same password does not lift a lock.
    const isSet = current !== undefined && isLocked(current) && unlocked(current) === unlocked(password);
    if (!isSet) hash = password;
  }
  if (password_lock === true && !isLocked(hash)) return `!${hash}`;
  // Unlocking a bare `!` would let anyone in without a password.
  return password_lock === false ? unlocked(hash) || hash : hash;
}

/** For a diff, which must not show either hash. */
export function hashDifferences(before: string, after: string): Difference[] {
  return [
    ...(unlocked(before) === unlocked(after) ? [] : differing("password", "(old)", "(new)")),
    ...differing("password_lock", String(isLocked(before)), String(isLocked(after))),
  ];
}

/** With chage's flags. */
export function ageingDifferences(args: UserArgs, current: Shadow | undefined): Difference[] {
  const { expires } = args;
  const expiryDay = expires === undefined ? undefined : Math.max(-1, Math.floor(expires / SECONDS_A_DAY));
  return [
    ...differing("expires (days since 1970)", current?.expires, expiryDay, "-E"),
    ...differing("password_expire_min", current?.min, args.password_expire_min, "-m"),
    ...differing("password_expire_max", current?.max, args.password_expire_max, "-M"),
    ...differing("password_expire_warn", current?.warn, args.password_expire_warn, "-W"),
    ...differing(
      "password_expire_account_disable",
      current?.inactive,
      args.password_expire_account_disable,
      "-I",
    ),
  ];
}
