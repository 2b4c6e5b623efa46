// Turns the keys of Secrets into what the engine logs in with.
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { HostCredentials, RunOptions } from "../../engine/run/options.ts";
import { parseKnownHosts } from "../../engine/transport/ssh/known-hosts.ts";
import type { Credentials, RunRequest } from "./protocol.ts";
import type { Reporter } from "./reporter.ts";
import { asLines, passwordIn } from "./secrets.ts";

const HINTS = {
  unknown:
    "Add it to known_hosts in the Inventory's Secret, or give the Inventory `hostKeys: PinOnFirstContact`.",
  changed: "put its new key in known_hosts in the Inventory's Secret.",
};

/** A key in a Secret replaces the one that was pinned for its host. */
function pinsBeside(knownHosts: string, pinnedKeys: string): string {
  const known = parseKnownHosts(knownHosts, "").filter(({ marker }) => !marker);
  const isReplaced = (line: string) => known.some(({ matches }) => matches(line.split(" ")[0] ?? ""));
  return pinnedKeys
    .split("\n")
    .filter((line) => !isReplaced(line))
    .join("\n");
}

/** Keys are files, because the system's `ssh` may have to read them. */
export function loginOptions(
  { credentials, hostCredentials, pinnedKeys, pinsNewKeys }: RunRequest,
  folder: string,
  reporter: Pick<Reporter, "onLogin" | "onPinned">,
): Pick<RunOptions, "login" | "credentialsOf" | "hostKeys" | "jumpKeyFile" | "onLogin"> {
  function save(name: string, text: string): string {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, asLines(text), { mode: 0o600 });
    return path;
  }
  function loginOf(secret: Credentials, place: string): HostCredentials {
    const key = secret["ssh-privatekey"]?.trim();
    return {
      privateKeyFile: key ? save(join(place, "ssh-privatekey"), key) : undefined,
      password: passwordIn(secret["password"]),
      becomePassword: passwordIn(secret["become-password"]),
    };
  }
  const common = loginOf(credentials, "");
  const byHost = new Map(
    Object.entries(hostCredentials).map(([host, secret]) => {
      const own = loginOf(secret, `host-${encodeURIComponent(host).slice(0, 240)}`);
      const hasLogin = own.privateKeyFile !== undefined || own.password !== undefined;
      return [
        host,
        hasLogin ? own : { ...common, becomePassword: own.becomePassword ?? common.becomePassword },
      ];
    }),
  );
  const secrets = [credentials, ...Object.values(hostCredentials)];
  const knownHosts = [...new Set(secrets.flatMap(({ known_hosts }) => known_hosts?.trim() ?? []))].join("\n");
  const pins = save("pinned_keys", pinsBeside(knownHosts, pinnedKeys));
  let pinsSeen = statSync(pins).size;
  return {
    // Both SSH clients add to the file while they log in.
    onLogin(target, succeeded) {
      reporter.onLogin(target, succeeded);
      if (!pinsNewKeys || statSync(pins).size === pinsSeen) return;
      const added = readFileSync(pins).subarray(pinsSeen);
      pinsSeen += added.length;
      reporter.onPinned(added.toString());
    },
    // The name of the account that we run under means nothing on a host.
    login: { user: "root" },
    credentialsOf: (host) => byHost.get(host) ?? common,
    jumpKeyFile: common.privateKeyFile,
    hostKeys: {
      files: [pins, save("known_hosts", knownHosts)],
      acceptsNew: pinsNewKeys,
      hints: HINTS,
    },
  };
}
