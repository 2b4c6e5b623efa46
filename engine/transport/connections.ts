import { refuseIfConfined } from "../confinement.ts";
import type { Host } from "./host.ts";
import { localTransport } from "./local.ts";
import { Login } from "./shell/login.ts";
import { sshTransports } from "./ssh/transport.ts";
import type { Become, SshTarget, Target } from "./target.ts";
import type { ConnectionOptions, Transport } from "./transport.ts";

/** Every connection of a run. */
export class Connections {
  readonly #options: ConnectionOptions;
  readonly #logins = new Map<string, Promise<Login>>();
  #ssh: Promise<(target: SshTarget) => Transport> | undefined;

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  /** Connects on the first run, and again on the run after a lost link. No command is ever repeated. */
  host(target: Target, become?: Become): Host {
    const key = JSON.stringify(target);
    if (become?.password) this.#options.mask?.(become.password);
    if (target.connection === "ssh" && target.password) this.#options.mask?.(target.password);
    return { run: async (script, options) => (await this.#login(key, target)).run(become, script, options) };
  }

  /** Drops a host's connection, so that the next run logs in again. Scripts still running there are stopped. */
  reset(target: Target): Promise<void> {
    return this.#logOut(JSON.stringify(target));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#logins.keys()].map((key) => this.#logOut(key)));
  }

  #login(key: string, target: Target): Promise<Login> {
    const known = this.#logins.get(key);
    if (known) return known;
    const { warn = () => {} } = this.#options;
    const forget = () => {
      if (this.#logins.get(key) === login) this.#logins.delete(key);
    };
    const login: Promise<Login> = this.#transport(target).then(
      (transport) => new Login({ hostName: target.name, transport, warn }, forget),
    );
    this.#logins.set(key, login);
    return login;
  }

  async #transport(target: Target): Promise<Transport> {
    if (target.connection === "local") {
      refuseIfConfined(`use a local connection, as ${target.name} does`);
      this.#options.onLogin?.(target, true);
      return localTransport(this.#options);
    }
    this.#ssh ??= sshTransports(this.#options);
    return (await this.#ssh)(target);
  }

  async #logOut(key: string): Promise<void> {
    const pending = this.#logins.get(key);
    this.#logins.delete(key);
    const login = await pending?.catch(() => undefined);
    await login?.close();
  }
}
