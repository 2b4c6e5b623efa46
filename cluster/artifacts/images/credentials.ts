// Logins to registries, as `docker login` and `podman login` keep them.
// oxlint-disable-next-line no-restricted-imports -- Only `keelson bundle` gets here.
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { KeelsonError } from "../../../engine/errors.ts";
import { existsSync } from "../../../engine/files.ts";
import { validate } from "../../../engine/schema/validate.ts";
import type { Value } from "../../../engine/values.ts";
import { readText } from "../../../engine/yaml/read.ts";
import { DOCKER_HUB } from "./reference.ts";

const TEXT = { type: "string" } as const;
const HELPER = { type: "string", pattern: "^[\\w.-]*$" } as const;
const LOGINS = {
  type: "object",
  properties: {
    auths: {
      type: "object",
      additionalProperties: { type: "object", properties: { auth: TEXT, username: TEXT, password: TEXT } },
    },
    credHelpers: { type: "object", additionalProperties: HELPER },
    credsStore: HELPER,
  },
} as const;

const HUB_KEY = "https://index.docker.io/v1/";
const HELPER_TIMEOUT_MS = 60_000;

/** The Authorization header for a registry's HOST[:PORT], if the user has logged in there. */
export type Logins = (host: string) => Promise<string | undefined>;

const hostIn = (key: string) =>
  key.replace(/^\w+:\/\/|\/.*$/g, "").replace(/^(index|registry-1)\.docker\.io$/, DOCKER_HUB);

const entryFor = <Entry>(host: string, entries: Readonly<Record<string, Entry>> = {}) =>
  Object.entries(entries).find(([key]) => hostIn(key) === hostIn(host))?.[1];

const basic = (user: string, password: string) =>
  `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;

/** A helper fails for a registry that it does not know, and a public image needs no login. */
async function askHelper(helper: string, host: string): Promise<string | undefined> {
  const asking = promisify(execFile)(`docker-credential-${helper}`, ["get"], { timeout: HELPER_TIMEOUT_MS });
  asking.child.stdin?.on("error", () => {}).end(hostIn(host) === DOCKER_HUB ? HUB_KEY : host);
  try {
    const { Username, Secret } = JSON.parse((await asking).stdout) as Record<string, string>;
    return Username && Secret ? basic(Username, Secret) : undefined;
  } catch {
    return undefined;
  }
}

function parsed(path: string): Value {
  const text = readText(path);
  try {
    return JSON.parse(text) as Value;
  } catch {
    // The parser's own message would quote the file.
    throw new KeelsonError(`${path} is not JSON`);
  }
}

export function readLogins(given: string | undefined): Logins {
  const path = given ?? join(process.env.DOCKER_CONFIG || join(homedir(), ".docker"), "config.json");
  const { auths, credHelpers, credsStore } = validate(
    LOGINS,
    given || existsSync(path) ? parsed(path) : {},
    path,
  );
  return async (host) => {
    const helper = entryFor(host, credHelpers) ?? credsStore;
    const helped = helper && (await askHelper(helper, host));
    const { auth, username, password } = entryFor(host, auths) ?? {};
    return helped || (auth ? `Basic ${auth}` : username && password ? basic(username, password) : undefined);
  };
}
