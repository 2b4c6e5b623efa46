// Users and groups as the host's name service reports them.
import { KeelsonError } from "../../errors.ts";
import { sh, type Script } from "../../transport/script.ts";
import type { Query } from "../files/query.ts";
import type { Diff } from "../module.ts";
import { linesOf } from "../system/lines.ts";

/** Refuses what the databases cannot hold, or a tool would take for an option or a number. useradd is stricter. */
export function checkName(kind: "user" | "group", name: string): void {
  const isPlain = /^[^-+~#\s:,/\p{Cc}][^\s:,/\p{Cc}]*$/u.test(name) && !/^(\d+|\.\.?)$/.test(name);
  if (!isPlain) throw new KeelsonError(`${JSON.stringify(name)} cannot be the name of a ${kind}`);
}

/** Prints the entries for `keys`, or all. A key that has none is no failure. */
export const lookUp = (database: string, keys: readonly string[]): Script =>
  sh`getent -- ${database} ${keys} || [ $? = 2 ] || exit`;

const rowsIn = (output: Buffer) => linesOf(output.toString()).map((line) => line.split(":"));

export interface Account {
  readonly uid: number;
  readonly gid: number;
  readonly comment: string;
  readonly home: string;
  readonly shell: string;
}

export const accountQuery = (name: string): Query<Account | undefined> => ({
  script: lookUp("passwd", [name]),
  parse(output) {
    const [, , uid, gid, comment = "", home = "", shell = ""] = rowsIn(output)[0] ?? [];
    return uid === undefined ? undefined : { uid: Number(uid), gid: Number(gid), comment, home, shell };
  },
});

export interface Group {
  readonly name: string;
  readonly gid: number;
  readonly members: readonly string[];
}

/** The groups with these names or numbers, or with no keys, all that can be listed. */
export const groupsQuery = (keys: readonly string[]): Query<Group[]> => ({
  script: lookUp("group", keys),
  parse: (output) =>
    rowsIn(output).map(([name = "", , gid, members = ""]) => ({
      name,
      gid: Number(gid),
      members: members.split(","),
    })),
});

/** In days, or -1 where there is no limit. `expires` counts from 1970. */
export type Ageing = Readonly<Record<"min" | "max" | "warn" | "inactive" | "expires", number>>;

export interface Shadow extends Ageing {
  readonly hash: string;
}

export const shadowQuery = (name: string): Query<Shadow | undefined> => ({
  script: lookUp("shadow", [name]),
  parse(output) {
    const [, hash, , ...days] = rowsIn(output)[0] ?? [];
    const [min = -1, max = -1, warn = -1, inactive = -1, expires = -1] = days.map((each) =>
      Number(each || -1),
    );
    return hash === undefined ? undefined : { hash, min, max, warn, inactive, expires };
  },
});

/** A property that is to change, and the tool's flags that change it. */
export interface Difference {
  readonly property: string;
  readonly before: string | number | undefined;
  readonly after: string | number;
  readonly flags: readonly string[];
}

/** The difference, if a value was asked for and is not yet there. */
export const differing = (
  property: string,
  before: Difference["before"],
  after: Difference["before"],
  ...flags: string[]
): Difference[] =>
  after === undefined || after === before
    ? []
    : [{ property, before, after, flags: flags.length > 0 ? [...flags, String(after)] : [] }];

export const flagsOf = (differences: readonly Difference[]): string[] =>
  differences.flatMap(({ flags }) => flags);

/** Overrides for login.defs. */
export const definitionFlags = (values: Readonly<Record<string, string | number | undefined>>): string[] =>
  Object.entries(values).flatMap(([key, value]) => (value === undefined ? [] : ["-K", `${key}=${value}`]));

export function diffOf(path: string, differences: readonly Difference[]): Diff {
  const side = (which: "before" | "after") =>
    differences
      .map((each) => (each[which] === undefined ? "" : `${each.property}: ${each[which]}\n`))
      .join("");
  return { path, before: side("before"), after: side("after") };
}
