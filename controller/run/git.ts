// Checks out a project with the system's git.
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { KeelsonError } from "../../engine/errors.ts";
import { quote } from "../../engine/transport/script.ts";
import { exceedsSize, type RunFolder } from "./folder.ts";
import { WAY_OUT, type Credentials, type RunRequest } from "./protocol.ts";
import { asLines, passwordIn } from "./secrets.ts";
import { supervise } from "./supervise.ts";

const MAX_SECONDS = 300;
const LIMITS = { memoryMiB: 512, folderMiB: 256 };
const CONFIG = {
  "core.hooksPath": "/dev/null",
  "gc.auto": "0",
  "maintenance.auto": "false",
  "pack.threads": "1",
};

const SSH_URL =
  /^(ssh:\/\/(\w[\w.-]*@)?(\w[\w.-]*|\[[\da-f:]+\])(:\d+)?\/|\w[\w.-]*@\w[\w.-]*:(?![-:]))[^\p{Cc}]+$/iu;
/** Anything else would be an option, a refspec or a pattern. */
const REF = /^[^-+\s:*?[\\~^\p{Cc}][^\s:*?[\\~^\p{Cc}]*$/u;

type Source = NonNullable<RunRequest["git"]>;

/** The URL is never quoted, since people put tokens in it. Such a login moves to the credentials. */
function remoteOf({ url: given, credentials }: Source, isConfined: boolean) {
  const url = given.trim();
  if (SSH_URL.test(url)) return { url, credentials };
  if ((isConfined ? /^https:\/\//i : /^https?:\/\//i).test(url) && URL.canParse(url)) {
    const { origin, pathname, username, password } = new URL(url);
    const decoded = (text: string) => new URLSearchParams(`_=${text.replaceAll("+", "%2B")}`).get("_") ?? "";
    const login = username || password ? { username: decoded(username), password: decoded(password) } : {};
    return { url: origin + pathname, origin, credentials: { ...login, ...credentials } };
  }
  if (!isConfined && /^(\/|(file|git):\/\/[^@]*$)/.test(url)) return { url, credentials };
  throw new KeelsonError("The git URL must be https://HOST/PATH, ssh://[USER@]HOST/PATH or USER@HOST:PATH", {
    hint: isConfined ? `A confined run can use no other protocol. ${WAY_OUT}` : undefined,
  });
}

/** git's settings, as environment variables. Credentials go in files only. */
async function settingsFor(origin: string | undefined, credentials: Credentials, folder: string) {
  async function save(name: string, text: string) {
    await writeFile(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  }
  const { "ssh-privatekey": key, known_hosts: knownHosts = "", "ca.crt": ca } = credentials;
  const [username, password] = [credentials["username"]?.trim(), passwordIn(credentials["password"])];
  if (/[\r\n\0]/.test(`${username}${password}`))
    throw new KeelsonError("The username and password for git must each be one line");
  const ssh = [
    "BatchMode=yes",
    "ConnectTimeout=30",
    "StrictHostKeyChecking=yes",
    "UpdateHostKeys=no",
    "GlobalKnownHostsFile=none",
    `UserKnownHostsFile="${await save("known_hosts", asLines(knownHosts))}"`,
    "IdentityAgent=none",
    "IdentitiesOnly=yes",
    `IdentityFile="${key ? await save("ssh-privatekey", asLines(key)) : "none"}"`,
  ];
  const login = `username=${username || "git"}\npassword=${password ?? ""}\n`;
  const config = Object.entries({
    ...CONFIG,
    // It is for this server alone, and not for one that it redirects to.
    ...(origin &&
      (username || password) && {
        [`credential.${origin}.helper`]: `!cat ${quote(await save("login", login))} #`,
      }),
  });
  return {
    GIT_SSH_COMMAND: `ssh -F none ${ssh.map((option) => `-o ${quote(option)}`).join(" ")}`,
    ...(ca && { GIT_SSL_CAINFO: await save("ca.crt", asLines(ca)) }),
    GIT_CONFIG_COUNT: String(config.length),
    ...Object.fromEntries(config.map(([key], index) => [`GIT_CONFIG_KEY_${index}`, key])),
    ...Object.fromEntries(config.map(([, value], index) => [`GIT_CONFIG_VALUE_${index}`, value])),
  };
}

const wallsAround = ({ git }: RunFolder) => ({
  PATH: process.env["PATH"],
  HOME: git,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ALLOW_PROTOCOL: "https:ssh",
});

const HINTS: readonly [RegExp, string][] = [
  [/Host key verification failed/, "Put the server's key in known_hosts of the git Secret."],
  [/Permission denied \(/, "Check ssh-privatekey in the git Secret."],
  [/could not read Username|Authentication failed/, "Check username and password in the git Secret."],
  [/certificate/, "For a private CA, put its certificate in ca.crt of the git Secret."],
  [/find remote ref|not our ref/, "The ref must be a branch, a tag or a whole commit id."],
];

function failure(stderr: string, url: string, isConfined: boolean): KeelsonError {
  // git relays the body of an error page, which may come from a service that only the controller can reach.
  const lines = stderr.split(/[\r\n]+/).filter((line) => !(isConfined && line.startsWith("remote:")));
  const said = lines
    .join("\n")
    .replaceAll(url, "the repository")
    .replace(/\w+:\/\/[^\s']+/g, "another address");
  return new KeelsonError(`Could not fetch the git project: ${said.trim()}`, {
    hint: HINTS.find(([sign]) => sign.test(stderr))?.[1],
  });
}

/** Fills the project's folder from one commit, and gives its id. */
export async function checkOut(
  source: Source,
  folder: RunFolder,
  { isConfined, signal }: { readonly isConfined: boolean; readonly signal: AbortSignal },
): Promise<string> {
  const { url, origin, credentials } = remoteOf(source, isConfined);
  const ref = source.ref?.trim() || "HEAD";
  if (!REF.test(ref)) throw new KeelsonError(`The git ref '${ref}' is not a branch, a tag or a commit id`);
  const env = {
    ...(isConfined ? wallsAround(folder) : process.env),
    ...(await settingsFor(origin, credentials, folder.git)),
    GIT_DIR: join(folder.git, "repository"),
    GIT_WORK_TREE: folder.project,
    GIT_TERMINAL_PROMPT: "0",
    LC_ALL: "C",
  };
  const deadline = Date.now() + MAX_SECONDS * 1000;
  const tooLarge = () =>
    new KeelsonError(`The git project is too large for a confined run's ${LIMITS.folderMiB} MiB. ${WAY_OUT}`);

  async function git(...words: string[]): Promise<string> {
    signal.throwIfAborted();
    const { child, kill, ended } = supervise(
      ["git", ...words],
      { env, cwd: folder.project, stdio: ["ignore", "pipe", "pipe"] },
      folder.root,
      isConfined ? LIMITS : undefined,
    );
    const timer = setTimeout(kill, deadline - Date.now());
    signal.addEventListener("abort", kill);
    const [{ status, stderr, exceeded }, stdout] = await Promise.all([
      ended,
      child.stdout ? textOf(child.stdout) : "",
    ]).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener("abort", kill);
    });
    signal.throwIfAborted();
    if (exceeded) throw tooLarge();
    if (status === 0) return stdout.trim();
    if (Date.now() >= deadline) throw new KeelsonError(`The git project did not arrive in ${MAX_SECONDS} s`);
    throw failure(stderr, url, isConfined);
  }

  await git("init", "--quiet", "--template=");
  await git("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, ref);
  await git("checkout", "--quiet", "--detach", "FETCH_HEAD");
  const commit = await git("rev-parse", "HEAD");
  if (isConfined && (await exceedsSize(folder.root, LIMITS.folderMiB))) throw tooLarge();
  await rm(folder.git, { recursive: true });
  return commit;
}
