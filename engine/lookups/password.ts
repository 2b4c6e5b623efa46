import { resolve } from "node:path";
import { KeelsonError } from "../errors.ts";
import { hashPassword, randomSalt, SCHEME_NAMES, schemeNamed } from "../functions/topics/passwords.ts";
import { generator } from "../functions/topics/random.ts";
import { parseKeyValues } from "../key-values.ts";
import { withHome } from "../local-machine.ts";
import type { Shape } from "../schema/schema.ts";
import {
  defineLookup,
  mergeOptions,
  playbookFolder,
  textsOf,
  type Lookup,
  type LookupContext,
} from "./lookup.ts";

const OPTIONS = {
  length: {
    type: "integer",
    minimum: 1,
    maximum: 4096,
    default: 20,
    description: "The length of a new password.",
  },
  chars: {
    type: ["string", "array"],
    items: { type: "string" },
    default: ["ascii_letters", "digits", ".,:-_"],
    description:
      "Its characters: any text, or `ascii_letters`, `ascii_lowercase`, `ascii_uppercase`, `digits`, `hexdigits`, `octdigits`, `punctuation`. In text, commas separate them and `,,` is a comma.",
  },
  encrypt: {
    enum: SCHEME_NAMES,
    description: "Gives the password's hash, whose salt is kept in the file too.",
  },
  seed: { type: "string", description: "The same seed gives the same password." },
} as const;

type Options = Shape<typeof OPTIONS>;

const LOWER = "abcdefghijklmnopqrstuvwxyz";
const CHARACTER_SETS = new Map([
  ["ascii_letters", LOWER + LOWER.toUpperCase()],
  ["ascii_lowercase", LOWER],
  ["ascii_uppercase", LOWER.toUpperCase()],
  ["digits", "0123456789"],
  ["hexdigits", "0123456789abcdefABCDEF"],
  ["octdigits", "01234567"],
  ["punctuation", "!#$%&()*+,-./:;<=>?@[\\]^_`{|}~"],
]);

function generate({ length, chars, seed }: Options): string {
  const sets = typeof chars === "string" ? [...chars.split(","), chars.includes(",,") ? "," : ""] : chars;
  const alphabet = [
    ...new Set(
      sets
        .map((set) => CHARACTER_SETS.get(set) ?? set)
        .join("")
        .replace(/["'\s]/g, ""),
    ),
  ];
  if (alphabet.length === 0) throw new KeelsonError("The password lookup's 'chars' has no usable characters");
  const below = generator(seed ?? null);
  return Array.from({ length }, () => alphabet[below(alphabet.length)]).join("");
}

/** The file has Ansible's format, so that those which it wrote go on working. */
function stored(path: string, options: Options, { scope: { machine }, mask }: LookupContext) {
  const read = () => {
    const [, password = "", salt] =
      /^(.*?)(?: salt=(\S+)(?: ident=\S+)?)?$/s.exec(machine.readText(path).trimEnd()) ?? [];
    if (password === "")
      throw new KeelsonError(`The password file ${path} is empty`, {
        hint: "Remove it to get a new password.",
      });
    mask(password);
    return { password, salt };
  };
  if (!machine.stat(path)) machine.writeSecret(path, `${generate(options)}\n`, { replace: false });
  const found = read();
  if (!options.encrypt || found.salt) return found;
  machine.writeSecret(path, `${found.password} salt=${randomSalt()}\n`, { replace: true });
  return read();
}

export const password: Lookup = defineLookup({
  name: "password",
  summary:
    "The password in a file, which is first made up and saved if there is none. It is masked in output. `/dev/null` gives a new, unmasked one each time.",
  example: "lookup('password', 'credentials/db length=32')",
  options: OPTIONS,
  run: (terms, given, context) =>
    textsOf(terms, "password").map((term) => {
      const [, name = "", words = ""] = /^(.*?)(?:\s+(\w+=.*))?$/s.exec(term.trim()) ?? [];
      const options = mergeOptions(password, given, parseKeyValues(words));
      const path = resolve(playbookFolder(context), withHome(context.scope.machine, name));
      const { password: plain, salt = randomSalt() } =
        path === "/dev/null"
          ? { password: generate(options), salt: undefined }
          : stored(path, options, context);
      return options.encrypt ? hashPassword(plain, schemeNamed(options.encrypt), salt, null) : plain;
    }),
});
