import { confinement, refuseIfConfined } from "../../../confinement.ts";
import { KeelsonError } from "../../../errors.ts";
import type { SshTarget } from "../../target.ts";
import type { ConnectionOptions } from "../../transport.ts";
import { expandHome, type Surroundings } from "../surroundings.ts";
import { resolvedBySsh, type Invocation } from "../system/invocation.ts";
import { parseArguments, wordsOf } from "./arguments.ts";
import { ConfigFiles } from "./files.ts";
import { jumpIn, lastJump, type Destination } from "./jumps.ts";
import { optionOf, Options, parseOption, withoutTokens, type Option } from "./options.ts";
import { loginSettingsOf, type LoginSettings } from "./settings.ts";

/** All that decides how one host is reached. Jump hosts with equal routes share a connection. */
export interface Route extends LoginSettings {
  readonly hostName: string;
  readonly isJumpHost: boolean;
  readonly password: string | undefined;
  /** The host that this one is reached through. */
  readonly jump: Route | undefined;

  /** The same, for the system's `ssh`. */
  readonly invocation: Invocation;
}

const MOST_JUMPS = 16;

/** Variables outrank the arguments for `ssh`, and those outrank the config files. */
function destinationOf(target: SshTarget): Destination {
  const origin = `the SSH arguments of ${target.name}`;
  const { options, configFile, operands } = parseArguments(wordsOf(target.sshArguments, origin), origin);
  if (operands.length > 0) throw new KeelsonError(`'${operands[0]}' in ${origin} is not supported`);
  const variables = Object.entries({
    Port: target.port,
    User: target.user,
    ConnectTimeout: target.timeoutSeconds,
    IdentityFile: target.privateKeyFile && withoutTokens(target.privateKeyFile),
    StrictHostKeyChecking: target.checksHostKey === false ? "accept-new" : undefined,
  }).flatMap(([name, value]) =>
    value ? optionOf(name, String(value), `the variables of ${target.name}`) : [],
  );
  return { host: target.address, options: [...variables, ...options], configFile };
}

type Kept = Pick<ConnectionOptions, "hostKeys" | "jumpKeyFile">;

function keptOptions({ hostKeys, jumpKeyFile }: Kept, isJumpHost: boolean): Option[] {
  const origin = "the run's credentials";
  const path = (file: string) => optionOf("File", withoutTokens(file), origin).text;
  const lines = hostKeys && [
    `UserKnownHostsFile ${hostKeys.files.map(path).join(" ")}`,
    "GlobalKnownHostsFile none",
    `StrictHostKeyChecking ${hostKeys.acceptsNew ? "accept-new" : "yes"}`,
  ];
  const key = isJumpHost && jumpKeyFile ? [`IdentityFile ${path(jumpKeyFile)}`] : [];
  return [...(lines ?? []), ...key].map((line) => parseOption(line, origin));
}

/** In a confined run, nothing outranks the caller's options, and there is no config file. */
function withKept(destination: Destination, kept: readonly Option[]): Destination {
  const { options, configFile = "none" } = destination;
  if (!confinement()) return { ...destination, options: [...options, ...kept] };
  if (configFile !== "none") refuseIfConfined(`read the SSH config ${configFile}`);
  return { ...destination, options: [...kept, ...options], configFile };
}

/** Works out routes from one reading of the SSH configuration. */
export class Routes {
  readonly #surroundings: Surroundings;
  readonly #timeoutSeconds: number;
  readonly #files: ConfigFiles;
  readonly #kept: Kept;

  constructor(surroundings: Surroundings, defaultTimeoutSeconds: number, kept: Kept = {}) {
    this.#kept = kept;
    this.#surroundings = surroundings;
    this.#timeoutSeconds = defaultTimeoutSeconds;
    this.#files = new ConfigFiles(surroundings);
  }

  to(target: SshTarget): Route {
    const route = this.#route(destinationOf(target), target.program ?? "ssh", 0);
    return { ...route, hostName: target.name, password: target.password };
  }

  #route(given: Destination, program: string, depth: number): Route {
    const destination = withKept(given, keptOptions(this.#kept, depth > 0));
    const { host, configFile } = destination;
    const resolved = this.#files.resolve(host, destination);
    const invocation = {
      program: expandHome(program, this.#surroundings),
      host,
      arguments: [
        ...(configFile === undefined ? [] : ["-F", expandHome(configFile, this.#surroundings)]),
        ...destination.options.flatMap(({ name, text }) => ["-o", `${name}=${text}`]),
      ],
    };
    const { undecided } = resolved;
    const options =
      undecided && this.#surroundings.allowsPrograms
        ? new Options([...resolvedBySsh(invocation), ...resolved.options.effective()])
        : resolved.options;
    const settings = loginSettingsOf(host, options, this.#surroundings, this.#timeoutSeconds);

    const proxy = options.text("ProxyJump") === "none" ? undefined : options.all("ProxyJump")[0];
    const jump = proxy && (/command/i.test(proxy.name) ? jumpIn(proxy) : lastJump(proxy, configFile));
    if (proxy && depth === MOST_JUMPS) {
      throw new KeelsonError(`${proxy.name} in ${proxy.origin} leads in a circle, through ${host}`, {
        hint: `Give ${host} 'ProxyJump none', above that line.`,
      });
    }
    const forSsh = [undecided, jump ? undefined : proxy].flatMap((option) => option ?? []);
    return {
      ...settings,
      beyondSsh2: [...forSsh.map(({ name, origin }) => `${name} in ${origin}`), ...settings.beyondSsh2],
      hostName: host,
      isJumpHost: depth > 0,
      password: undefined,
      jump: jump && this.#route(jump, program, depth + 1),

      invocation,
    };
  }
}
