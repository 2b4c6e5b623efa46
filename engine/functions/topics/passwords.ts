import { hash as hashOf, randomInt } from "node:crypto";
import { KeelsonError } from "../../errors.ts";
import { filter } from "../definition.ts";
import { cached } from "../limits.ts";
import { choice, integer, optional, text } from "../parameters.ts";

const ALPHABET = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const USUAL_ROUNDS = 5_000;
const MAX_ROUNDS = 1_000_000;
const MAX_PASSWORD_BYTES = 512;

/** The scheme shuffles a digest's bytes in threes, each three rotated by `turn` places more than the last. */
const SCHEMES = {
  sha256: { id: 5, groups: 10, turn: 2, tail: [31, 30] },
  sha512: { id: 6, groups: 21, turn: 1, tail: [63] },
};

type Algorithm = keyof typeof SCHEMES;

/** The digest of "Unix crypt using SHA-256 and SHA-512", which /etc/shadow holds. */
function stretch(algorithm: Algorithm, password: Buffer, salt: Buffer, rounds: number): Buffer {
  const hash = (...parts: Buffer[]) => hashOf(algorithm, Buffer.concat(parts), "buffer");
  const repeated = (part: Buffer, times: number) => hash(Buffer.alloc(part.length * times, part));
  const alternate = hash(password, salt, password);
  const byLength = [];
  for (let bits = password.length; bits > 0; bits >>= 1) byLength.push(bits & 1 ? alternate : password);
  let digest = hash(password, salt, Buffer.alloc(password.length, alternate), ...byLength);
  const key = Buffer.alloc(password.length, repeated(password, Math.max(password.length, 1)));
  const seasoning = Buffer.alloc(salt.length, repeated(salt, 16 + digest.readUInt8(0)));
  for (let round = 0; round < rounds; round++) {
    const middle = [...(round % 3 ? [seasoning] : []), ...(round % 7 ? [key] : [])];
    digest = round % 2 ? hash(key, ...middle, digest) : hash(digest, ...middle, key);
  }
  return digest;
}

function encode(algorithm: Algorithm, digest: Buffer): string {
  const { groups, turn, tail } = SCHEMES[algorithm];
  const threes = Array.from({ length: groups }, (_, group) =>
    [0, 1, 2].map((place) => group + ((place + group * turn) % 3) * groups),
  );
  return [...threes, tail]
    .flatMap((offsets) => {
      const word = offsets.reduce((sum, offset) => sum * 256 + digest.readUInt8(offset), 0);
      return Array.from({ length: offsets.length + 1 }, (_, digit) =>
        ALPHABET.charAt((word >> (6 * digit)) & 63),
      );
    })
    .join("");
}

/** The default rounds take most of a second, and each host of a play asks for the same hash. */
const hashOnce = cached((request) => {
  const [algorithm, password, salt, rounds] = JSON.parse(request) as [Algorithm, string, string, number];
  return encode(algorithm, stretch(algorithm, Buffer.from(password), Buffer.from(salt), rounds));
});

export const SCHEME_NAMES = ["sha512", "sha256", "sha512_crypt", "sha256_crypt"] as const;

export const schemeNamed = (name: (typeof SCHEME_NAMES)[number]): Algorithm =>
  name.startsWith("sha512") ? "sha512" : "sha256";

export const randomSalt = (length = 16): string =>
  Array.from({ length }, () => ALPHABET.charAt(randomInt(64))).join("");

export function hashPassword(
  password: string,
  algorithm: Algorithm,
  salt: string,
  givenRounds: number | null,
): string {
  // Ansible's defaults, so that a salted hash which it stored does not change.
  const rounds = givenRounds ?? (algorithm === "sha512" ? 656_000 : 535_000);
  if (!/^[./\da-z]{1,16}$/i.test(salt))
    throw new KeelsonError("A salt is 1 to 16 letters, digits, dots or slashes");
  if (rounds < 1000 || rounds > MAX_ROUNDS)
    throw new KeelsonError(`'rounds' must be from 1000 to ${MAX_ROUNDS}`);
  if (Buffer.byteLength(password) > MAX_PASSWORD_BYTES) {
    throw new KeelsonError(`A password can have at most ${MAX_PASSWORD_BYTES} bytes`);
  }
  const cost = rounds === USUAL_ROUNDS ? "" : `rounds=${rounds}$`;
  const digest = hashOnce(JSON.stringify([algorithm, password, salt, rounds]));
  return `$${SCHEMES[algorithm].id}$${cost}${salt}$${digest}`;
}

export const PASSWORDS = [
  filter({
    name: "password_hash",
    summary: "A password as /etc/shadow stores it; without a `salt`, the result differs on each run.",
    example: ["('secret' | password_hash('sha512', 'pepper', rounds=1000))[:22]", "$6$rounds=1000$pepper$"],
    parameters: [
      text("password"),
      choice("hashtype", SCHEME_NAMES, "sha512"),
      optional(text("salt")),
      optional(integer("rounds")),
    ],
    run: (password, scheme, salt, rounds) =>
      hashPassword(password, schemeNamed(scheme), salt ?? randomSalt(), rounds),
  }),
];
