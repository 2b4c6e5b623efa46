import { KeelsonError } from "../../../errors.ts";

/** One line of an ssh_config file, or one `-o`. */
export interface Option {
  readonly name: string;
  /** All after the name, as typed. */
  readonly text: string;
  readonly values: readonly string[];
  /** Where it was set, to follow "in". */
  readonly origin: string;
}

const WORD = /#.*|(?:\\["'\\ ]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\\(?!["'\\ ])|[^\s"'\\])+|["']/gs;
const QUOTING = /\\(["'\\ ])|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'/gs;
/** The rest of these lines is for a shell. */
const COMMAND = /^(Proxy|Local|Remote|KnownHosts)Command$/i;

const unquote = (word: string) =>
  word.replace(
    QUOTING,
    (_, escaped?: string, double?: string, single?: string) =>
      escaped ?? (double ?? single ?? "").replace(/\\(["'\\])/g, "$1"),
  );

export function parseOption(line: string, origin: string): Option {
  const [, name, text] = /^(\w+)(?:\s*=\s*|\s+)(\S.*)$/s.exec(line.trim()) ?? [];
  if (!name || !text) throw new KeelsonError(`'${line.trim()}' in ${origin} must have the form Name=value`);
  if (COMMAND.test(name)) return { name, text, values: [text], origin };
  const words = (text.match(WORD) ?? []).filter((word) => !word.startsWith("#"));
  if (words.some((word) => /^["']$/.test(word))) {
    throw new KeelsonError(`${name} in ${origin} has a quote that is not closed`);
  }
  return { name, text, values: words.map(unquote), origin };
}

export const optionOf = (name: string, value: string, origin: string): Option => ({
  name,
  text: /^[^\s"'\\#]+$/.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`,
  values: [value],
  origin,
});

/** Text in which OpenSSH finds no `%h` to fill in. */
export const withoutTokens = (text: string) => text.replaceAll("%", "%%");

/** Each pair is one setting. */
const SLOTS = new Map([
  ["proxycommand", "proxyjump"],
  ["challengeresponseauthentication", "kbdinteractiveauthentication"],
  ["pubkeyacceptedkeytypes", "pubkeyacceptedalgorithms"],
]);
const slotOf = (name: string) => SLOTS.get(name.toLowerCase()) ?? name.toLowerCase();

/** The options of one host. As in OpenSSH, the first value given for an option wins. */
export class Options {
  readonly #bySlot = new Map<string, Option[]>();

  constructor(options: readonly Option[]) {
    for (const option of options) this.add(option);
  }

  add(option: Option): void {
    this.#bySlot.set(slotOf(option.name), [...this.all(option.name), option]);
  }

  all(name: string): readonly Option[] {
    return this.#bySlot.get(slotOf(name)) ?? [];
  }

  /** The options that won. SendEnv adds up instead. */
  effective(): Option[] {
    return [...this.#bySlot].flatMap(([slot, options]) =>
      slot === "sendenv" ? options : options.slice(0, 1),
    );
  }

  one<Setting>(name: string, wanted: string, parse: (text: string) => Setting | undefined) {
    const [option] = this.all(name);
    if (!option) return undefined;
    const text = option.values.join(" ");
    const setting = parse(text);
    if (setting !== undefined) return setting;
    throw new KeelsonError(`${name} in ${option.origin} must be ${wanted}, not '${text}'`);
  }

  text(name: string): string | undefined {
    return this.one(name, "text", String);
  }

  choice<const Setting>(name: string, choices: Readonly<Record<string, Setting>>): Setting | undefined {
    const byWord = new Map(Object.entries(choices));
    return this.one(name, `one of ${[...byWord.keys()].join(", ")}`, (text) =>
      byWord.get(text.toLowerCase()),
    );
  }

  flag(name: string): boolean | undefined {
    return this.choice(name, { yes: true, no: false, true: true, false: false });
  }
}
