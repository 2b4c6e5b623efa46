import { didYouMean, KeelsonError, UndefinedError } from "../errors.ts";
import { isList, isMap, kindOf, own, toText, type Value } from "../values.ts";
import { timeField } from "./clock.ts";
import { Missing, present, type Maybe } from "./missing.ts";
import { characters, toKey } from "./semantics.ts";

function absent(target: Value, key: Value, label: string): UndefinedError {
  const name = toText(key);
  if (isMap(target)) {
    const hint = didYouMean(name, Object.getOwnPropertyNames(target));
    return new UndefinedError(`${label} has no key '${name}'`, { hint });
  }
  if (isList(target) && typeof key === "number") {
    return new UndefinedError(`${label} has no item ${key}: its length is ${target.length}`);
  }
  return new UndefinedError(`${label} is ${kindOf(target)}, so it has no '${name}'`);
}

/** `target[key]`. It sees only data, never JavaScript's properties. `label` names the target in an error. */
export function member(target: Maybe, key: Value, label: string): Maybe {
  if (target instanceof Missing) {
    const item = typeof key === "number" ? target.items?.at(key) : undefined;
    return item === undefined ? new Missing(target.error) : item;
  }
  let found: Value | undefined;
  if (isMap(target)) found = own(target, typeof key === "string" ? key : toKey(key));
  else if (typeof key === "number" && Number.isInteger(key)) {
    if (isList(target)) found = target.at(key);
    else if (typeof target === "string") found = characters(target).at(key);
  } else if (typeof target === "string" && typeof key === "string") found = timeField(target, key);
  return found === undefined ? new Missing(() => absent(target, key, label)) : found;
}

/** Like `member`, for one step of a dotted path, where an index is written as text. */
export const step = (target: Maybe, name: string, label: string): Maybe =>
  member(target, !isMap(target) && /^-?\d+$/.test(name) ? Number(name) : name, label);

/** Reads a dotted path such as `stat.exists` from each item that it is given. Null reads the item itself. */
export function attributeReader(path: string | null): (item: Maybe) => Maybe {
  const names = path?.split(".") ?? [];
  return (item) => names.reduce((target, name) => step(target, name, "An item"), item);
}

function bound(value: Value): number | undefined {
  if (value === null) return undefined;
  if (typeof value === "number" && Number.isInteger(value)) return value;
  throw new KeelsonError(`A slice takes whole numbers, not ${kindOf(value)}`);
}

/** Python's `target[start:stop:stride]`, with null for a part that is left out. */
export function slice(target: Maybe, start: Value, stop: Value, stride: Value): Maybe {
  if (target instanceof Missing && !target.items) return target;
  const whole = present(target);
  if (typeof whole !== "string" && !isList(whole)) throw new KeelsonError(`Cannot slice ${kindOf(whole)}`);
  const every = bound(stride) ?? 1;
  if (every === 0) throw new KeelsonError("A slice's step cannot be zero");
  // Going backwards is going forwards through the reversed items, where index i is -i - 1.
  const [from, to] = [bound(start), bound(stop)].map((at) => (at === undefined || every > 0 ? at : -at - 1));
  const items: readonly Value[] = typeof whole === "string" ? Array.from(whole) : whole;
  const picked = (every > 0 ? items : items.toReversed())
    .slice(from, to)
    .filter((_, index) => index % every === 0);
  return typeof whole === "string" ? picked.map(toText).join("") : picked;
}
