import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";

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

export const ownSurroundings = (): Surroundings => ({
  home: homedir(),
  environment: process.env,
  allowsAgent: true,
  allowsPrograms: true,
  read: (path) => (existsSync(path) ? readFileSync(path, "utf8") : undefined),
  list: (folder) => (existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder) : []),
  append(path, text) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    appendFileSync(path, text);
  },
});

export const expandHome = (path: string, { home }: Surroundings) => path.replace(/^~(?=\/|$)/, () => home);
