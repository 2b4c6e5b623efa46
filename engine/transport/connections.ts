import { UnreachableError } from "../errors.ts";
import type { Host } from "./host.ts";
import { localTransport } from "./local.ts";
import { ShellHost } from "./shell/host.ts";
import { sshTransports } from "./ssh/transport.ts";
import type { Become, SshTarget, Target } from "./target.ts";
import type { ConnectionOptions, Transport } from "./transport.ts";

/** One login to a host, and its shell for each account. */
interface Login {
  readonly transport: Transport;
  readonly shells: Map<string, ShellHost>;
}

/** Every connection of a run. */
export class Connections {
  readonly #options: ConnectionOptions;
  readonly #hosts = new Map<string, Host>();
  readonly #logins = new Map<string, Promise<Login>>();
  #ssh: Promise<(target: SshTarget) => Transport> | undefined;

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  /** Connects on the first run, and again on the run after a lost link. No command is ever repeated. */
  host(target: Target, become?: Become): Host {
    const targetKey = JSON.stringify(target);
    const becomeKey = become ? JSON.stringify([become.user, become.password]) : "";
    let host = this.#hosts.get(targetKey + becomeKey);
    if (!host) {
      if (become?.password) this.#options.mask?.(become.password);
      if (target.connection === "ssh" && target.password) this.#options.mask?.(target.password);
      host = {
        run: async (script, options) => {
          const login = await this.#login(targetKey, target);
          // As in Ansible, becoming oneself needs no sudo.
          const isSelf = !become || become.user === login.transport.user;
          const shell = isSelf
            ? this.#shell(login, target, "")
            : this.#shell(login, target, becomeKey, become);
          return shell.run(script, options);
        },
      };
      this.#hosts.set(targetKey + becomeKey, host);
    }
    return host;
  }

  /** Drops a host's connection, so that the next run logs in again. Scripts still running there are stopped. */
  reset(target: Target): Promise<void> {
    return this.#logOut(JSON.stringify(target));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#logins.keys()].map((key) => this.#logOut(key)));
  }

  #login(key: string, target: Target): Promise<Login> {
    let login = this.#logins.get(key);
    if (!login) {
      login = this.#transport(target).then((transport) => ({ transport, shells: new Map() }));
      this.#logins.set(key, login);
    }
    return login;
  }

  async #transport(target: Target): Promise<Transport> {
    if (target.connection === "local") return localTransport(this.#options);
    this.#ssh ??= sshTransports(this.#options);
    return (await this.#ssh)(target);
  }

  #shell({ transport, shells }: Login, target: Target, key: string, become?: Become): ShellHost {
    let shell = shells.get(key);
    if (!shell) {
      const { warn = () => {} } = this.#options;
      shell = new ShellHost({ hostName: target.name, transport, become, warn });
      shells.set(key, shell);
    }
    return shell;
  }

  async #logOut(key: string): Promise<void> {
    const pending = this.#logins.get(key);
    this.#logins.delete(key);
    const login = await pending?.catch(() => undefined);
    if (!login) return;
    const reason = new UnreachableError("The connection was closed before the command finished");
    await Promise.all([...login.shells.values()].map((shell) => shell.close(reason)));
    login.transport.disconnect();
  }
}
