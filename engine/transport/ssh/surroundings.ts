// oxlint-disable-next-line no-restricted-imports -- Each path is checked below.
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { confinement, liesIn, readable, writable } from "../../confinement.ts";
import { isFolder } from "../../yaml/read.ts";

/** All that SSH takes from the machine we run on. No other file reaches for keys, settings or programs. */
export interface Surroundings {
  readonly home: string;
  readonly environment: Readonly<Record<string, string | undefined>>;
  readonly allowsAgent: boolean;
  /** The system's `ssh`, and with it ProxyCommand and `Match exec`. */
  readonly allowsPrograms: boolean;
  /** A config file, key or known_hosts, if it exists. */
  readonly read: (path: string) => string | undefined;
  readonly list: (folder: string) => string[];
  readonly append: (path: string, text: string) => void;
}

export function ownSurroundings(): Surroundings {
  const confined = confinement();
  const checked = (check: (path: string) => string, path: string) =>
    confined && liesIn([confined.sshFolder], path) ? path : check(path);
  return {
    home: homedir(),
    environment: confined ? {} : process.env,
    allowsAgent: !confined,
    allowsPrograms: !confined,
    read: (path) => (existsSync(checked(readable, path)) ? readFileSync(path, "utf8") : undefined),
    list: (folder) => (isFolder(folder) ? readdirSync(folder) : []),
    append(path, text) {
      mkdirSync(dirname(checked(writable, path)), { recursive: true, mode: 0o700 });
      appendFileSync(path, text);
    },
  };
}

export const expandHome = (path: string, { home }: Surroundings) => path.replace(/^~(?=\/|$)/, () => home);
