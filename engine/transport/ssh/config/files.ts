// ssh_config files. The ssh-config package is of no use here: it knows neither Include nor negated criteria.
import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import picomatch from "picomatch";
import { KeelsonError, messageOf } from "../../../errors.ts";
import { cached } from "../cached.ts";
import { matchesPatterns } from "../patterns.ts";
import { expandHome, type Surroundings } from "../surroundings.ts";
import type { Arguments } from "./arguments.ts";
import { Options, parseOption, type Option } from "./options.ts";

const SYSTEM_FOLDER = "/etc/ssh";
const DEEPEST_INCLUDE = 16;
const WITHOUT_CONFIG = "To leave the SSH config out, add '-F none' to ansible_ssh_common_args.";

/** What the files say about one host. */
export interface Resolved {
  readonly options: Options;
  /** A line whose effect only `ssh` itself can work out. */
  undecided: Option | undefined;
}

interface Reading extends Resolved {
  readonly originalHost: string;
  /** Set in the second pass, which `Match final` asks for. */
  finalHost: string | undefined;
  wantsFinalPass: boolean;
}

export const hostNameOf = (options: Options, originalHost: string) =>
  options.text("HostName")?.replace(/%([h%])/g, (_, token) => (token === "h" ? originalHost : "%")) ??
  originalHost;

/** Undefined for the criteria that we do not evaluate. */
function meets(criterion: string, patterns: string, { options, originalHost }: Reading): boolean | undefined {
  const isHost = (host: string) => matchesPatterns(patterns.toLowerCase().split(","), host.toLowerCase());
  const isUser = (user = userInfo().username) => matchesPatterns(patterns.split(","), user);
  if (criterion === "host") return isHost(hostNameOf(options, originalHost));
  if (criterion === "originalhost") return isHost(originalHost);
  if (criterion === "user") return isUser(options.text("User"));
  return criterion === "localuser" ? isUser() : undefined;
}

function matches(line: Option, reading: Reading): boolean {
  const words = [...line.values];
  const outcomes: (boolean | undefined)[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, not, name = "", attached] = /^(!?)([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const criterion = name.toLowerCase();
    let isMet: boolean | undefined = true;
    if (criterion === "final" || criterion === "canonical") {
      reading.wantsFinalPass ||= criterion === "final" && !not;
      isMet = reading.finalHost !== undefined;
    } else if (criterion !== "all") {
      const patterns = attached ?? words.shift();
      if (patterns === undefined) throw new KeelsonError(`'Match ${name}' in ${line.origin} needs a value`);
      isMet = meets(criterion, patterns, reading);
    }
    outcomes.push(isMet === undefined ? undefined : isMet === !not);
  }
  if (outcomes.includes(false)) return false;
  if (outcomes.includes(undefined)) reading.undecided ??= line;
  return !outcomes.includes(undefined);
}

/** The SSH configuration of a run. Each file is read once. */
export class ConfigFiles {
  readonly #surroundings: Surroundings;
  readonly #linesIn = cached((path) => {
    const text = this.#read(path);
    return text
      ?.split("\n")
      .flatMap((line, index) => (/^\s*(#|$)/.test(line) ? [] : parseOption(line, `${path}:${index + 1}`)));
  });
  readonly #pathsLike = cached((pattern) =>
    pattern
      .split("/")
      .reduce((folders, part) => folders.flatMap((folder) => this.#children(folder, part)), ["/"]),
  );

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  resolve(host: string, given: Arguments): Resolved {
    const userFolder = join(this.#surroundings.home, ".ssh");
    const reading: Reading = {
      options: new Options(given.options),
      undecided: undefined,
      originalHost: host,
      finalHost: undefined,
      wantsFinalPass: false,
    };
    const pass = () => {
      if (given.configFile === undefined) {
        this.#apply(join(userFolder, "config"), userFolder, reading);
        this.#apply(join(SYSTEM_FOLDER, "ssh_config"), SYSTEM_FOLDER, reading);
      } else if (given.configFile !== "none") {
        const path = expandHome(given.configFile, this.#surroundings);
        if (!this.#linesIn(path)) throw new KeelsonError(`Could not read ${path}: there is no such file`);
        this.#apply(path, userFolder, reading);
      }
    };
    pass();
    if (reading.wantsFinalPass) {
      reading.finalHost = hostNameOf(reading.options, host).toLowerCase();
      reading.options.add(parseOption("HostName %h", "the defaults")); // The name is settled by now.
      pass();
    }
    const [canonicalizes] = reading.options.all("CanonicalizeHostname");
    if (/^(yes|true|always)$/i.test(canonicalizes?.values[0] ?? "")) reading.undecided ??= canonicalizes;
    return reading;
  }

  #apply(path: string, includesFrom: string, reading: Reading, depth = 0): void {
    let isActive = true;
    for (const line of this.#linesIn(path) ?? []) {
      const keyword = line.name.toLowerCase();
      if (keyword === "host")
        isActive = matchesPatterns(line.values, reading.finalHost ?? reading.originalHost);
      else if (keyword === "match") isActive = matches(line, reading);
      else if (!isActive) continue;
      else if (keyword !== "include") reading.options.add(line);
      else if (line.values.some((pattern) => /%|\$\{|^~[^/]/.test(pattern))) reading.undecided ??= line;
      else if (depth === DEEPEST_INCLUDE) throw new KeelsonError(`The Include in ${line.origin} never ends`);
      else {
        const patterns = line.values.map((text) =>
          resolve(includesFrom, expandHome(text, this.#surroundings)),
        );
        for (const file of patterns.flatMap(this.#pathsLike))
          this.#apply(file, includesFrom, reading, depth + 1);
      }
    }
  }

  #children(folder: string, pattern: string): string[] {
    if (!/[*?[]/.test(pattern)) return [join(folder, pattern)];
    const isMatch = picomatch(pattern, { nobrace: true, noextglob: true, nonegate: true, posix: true });
    const names = this.#surroundings.list(folder).filter((name) => isMatch(name));
    return names.sort().map((name) => join(folder, name));
  }

  #read(path: string): string | undefined {
    try {
      return this.#surroundings.read(path);
    } catch (cause) {
      // An Include's pattern may match a folder, which OpenSSH reads as empty.
      if (cause instanceof Error && "code" in cause && cause.code === "EISDIR") return "";
      throw new KeelsonError(`Could not read ${path}: ${messageOf(cause)}`, { cause, hint: WITHOUT_CONFIG });
    }
  }
}
