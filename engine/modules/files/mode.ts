import { KeelsonError } from "../../errors.ts";

/** Gives the permission bits that a path should have, from those that it has or would be created with. */
export type Mode = (current: number, context: { isDirectory: boolean; umask: number }) => number;

export const formatMode = (mode: number): string => mode.toString(8).padStart(4, "0");

const CLAUSE = /^([ugoa]*)((?:[-+=][rwxXstugo]*)+)$/;
const CLASS_BITS: Readonly<Record<string, number>> = { u: 0o4700, g: 0o2070, o: 0o1007, a: 0o7777 };

const union = (letters: string, bits: Readonly<Record<string, number>>) =>
  Array.from(letters).reduce((all, letter) => all | (bits[letter] ?? 0), 0);

function permissionBits(letters: string, mode: number, isDirectory: boolean): number {
  const [u, g, o] = [((mode >> 6) & 7) * 0o111, ((mode >> 3) & 7) * 0o111, (mode & 7) * 0o111];
  const X = isDirectory || mode & 0o111 ? 0o111 : 0;
  return union(letters, { r: 0o444, w: 0o222, x: 0o111, s: 0o6000, t: 0o1000, X, u, g, o });
}

function symbolicMode(text: string): Mode {
  const actions = text.split(",").flatMap((clause) => {
    const [, classes, operations] = CLAUSE.exec(clause.trim()) ?? [];
    if (!operations) {
      throw new KeelsonError(`'${text}' is not a mode`, { hint: `Write it like "0644" or "u=rw,go=r".` });
    }
    return operations.split(/(?=[-+=])/).map((operation) => ({ classes, operation }));
  });
  return (current, { isDirectory, umask }) =>
    actions.reduce((mode, { classes, operation }) => {
      const reach = union(classes || "a", CLASS_BITS);
      const bits = permissionBits(operation, mode, isDirectory) & reach & (classes ? ~0 : ~umask);
      if (operation.startsWith("=")) return (mode & ~reach) | bits;
      return operation.startsWith("+") ? mode | bits : mode & ~bits;
    }, current);
}

/** The owner can read, and nobody can do more than the owner. */
const isPlausible = (mode: number) =>
  mode <= 0o7777 && (mode & 0o400) !== 0 && (((mode >> 3) | mode) & ~(mode >> 6) & 7) === 0;

/** Reads a number, octal digits or chmod's symbols. */
export function parseMode(given: string | number): Mode {
  const digits = /^(?:0o)?([0-7]+)$/.exec(String(given).trim())?.[1];
  if (typeof given === "string" && digits === undefined) return symbolicMode(given);
  const asOctal = Number.parseInt(digits ?? "0", 8);
  const mode = typeof given === "number" ? given : asOctal;
  if (!isPlausible(mode) && isPlausible(asOctal)) {
    throw new KeelsonError(`The mode ${given} is a decimal number, which would mean ${formatMode(mode)}`, {
      hint: `Write "0${given}", with the quotes.`,
    });
  }
  if (mode < 0 || mode > 0o7777) throw new KeelsonError(`The mode ${given} is out of range`);
  return () => mode;
}
