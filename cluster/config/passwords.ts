import { entriesOf, isList, isMap, type Value, type ValueMap } from "../../engine/values.ts";

const WITH_PASSWORDS = ["registries", "http_proxy", "https_proxy", "containerd_config"];

/** People type a URL's password encoded, or with its @, # and % as they are. */
function decodeLogin(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export const encodeLogin = (text: string): string => encodeURIComponent(decodeLogin(text));

function passwordsAt(key: string, value: Value): string[] {
  if (isList(value)) return value.flatMap((item) => passwordsAt(key, item));
  if (isMap(value))
    return entriesOf(value).flatMap(([name, field]) => [...inUrl(name), ...passwordsAt(name, field)]);
  if (typeof value !== "string") return [];
  return key === "password" ? [value] : inUrl(value);
}

function inUrl(text: string): string[] {
  const password = /^[^:]*:(.*)@/s.exec(text.replace(/^\w+:\/\//, ""))?.[1];
  return password ? [password, decodeLogin(password), encodeLogin(password)] : [];
}

/** The passwords in a host's settings, valid or not, in each form that they take on the way to the host. */
export const passwordsIn = (given: ValueMap): string[] =>
  WITH_PASSWORDS.flatMap((name) => passwordsAt(name, given[name] ?? null));
