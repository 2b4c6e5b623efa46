import { KeelsonError, UndefinedError } from "../errors.ts";
import type { LeafStep, Task } from "../playbook/model.ts";
import type { Scope } from "../scope.ts";
import type { Host } from "../transport/host.ts";
import { BECOME_PASSWORD, targetOf, type Become, type Target } from "../transport/target.ts";
import { entriesOf, isMap, kindOf, OMIT, parseBoolean, toText } from "../values.ts";
import { evaluate, type Layer } from "../variables/deferred.ts";
import type { HostRun } from "./host-run.ts";
import type { Turn } from "./loop.ts";
import type { Run } from "./run.ts";

/** Variables outrank keywords, which outrank the command line. `hostScope` is the delegate's, if there is one. */
function targetFor(
  name: string,
  { context: { settings } }: LeafStep,
  scope: Scope,
  hostScope: Scope,
  run: Run,
): Target {
  const login = { ...run.options.login, ...run.options.credentialsOf?.(name) };
  const target = targetOf(name, hostScope, {
    ...login,
    user: settings.get("remote_user", scope) ?? login.user,
    connection: settings.get("connection", scope) ?? login.connection,
  });
  return target.connection === "local"
    ? target
    : { ...target, port: target.port ?? settings.get("port", scope) };
}

function becomeFor(
  hostName: string,
  { context: { settings } }: Task,
  scope: Scope,
  hostScope: Scope,
  run: Run,
): Become | undefined {
  const variable = (...names: string[]) =>
    names.map((name) => toText(hostScope.get(name) ?? null)).find((text) => text !== "");
  const defaults = run.options.become;
  const asked = variable("ansible_become");
  const enabled =
    asked === undefined ? (settings.get("become", scope) ?? defaults?.enabled ?? false) : parseBoolean(asked);
  if (enabled === undefined) throw new KeelsonError(`ansible_become must be true or false, not '${asked}'`);
  if (!enabled) return undefined;
  const method = variable("ansible_become_method") ?? settings.get("become_method", scope) ?? "sudo";
  if (!/^(ansible\.builtin\.)?sudo$/.test(method))
    throw new KeelsonError(`The only become method is sudo, not '${method}'`);
  const unsupported = ["ansible_become_exe", "ansible_become_flags"].find((name) => variable(name));
  if (unsupported) throw new KeelsonError(`${unsupported} is not supported`);
  return {
    user: variable("ansible_become_user") ?? settings.get("become_user", scope) ?? defaults?.user ?? "root",
    password:
      variable(...BECOME_PASSWORD) ??
      run.options.credentialsOf?.(hostName).becomePassword ??
      defaults?.password,
  };
}

function environmentOf({ context }: Task, scope: Scope): Record<string, string> {
  const entries = context.environment.flatMap((source) => {
    const map = evaluate(source, scope);
    if (map === null || map === "" || map === OMIT) return [];
    if (!isMap(map)) throw new KeelsonError(`'environment' must be a map, not ${kindOf(map)}`);
    return entriesOf(map).map(([name, value]) => [name, toText(value)] as const);
  });
  return Object.fromEntries(entries);
}

/** A play's environment often extends facts, as in `{{ ansible_env.PATH }}:/opt/bin`, which setup has yet to gather. */
function environmentFor(task: Task, scope: Scope): Record<string, string> {
  try {
    return environmentOf(task, scope);
  } catch (error) {
    if (error instanceof UndefinedError && task.module.name === "setup") return {};
    throw error;
  }
}

/** How a step reaches the host `name`. */
export const stepTarget = (name: string, step: LeafStep, host: HostRun, item?: Layer): Target =>
  targetFor(name, step, host.scope(step, item), host.scope(step, item, name), host.play.run);

/** Drops the connection that a step has to the host `name`. */
export const disconnect = (name: string, step: LeafStep, host: HostRun, item?: Layer): Promise<void> =>
  host.play.run.connections.reset(stepTarget(name, step, host, item));

/** The shell on which a task runs. Nothing is resolved until it is used, since many modules never do. */
export function taskHost(name: string, task: Task, { host, scope, item }: Turn, signal: AbortSignal): Host {
  const { run } = host.play;
  let prepared: { readonly shell: Host; readonly env: Record<string, string> } | undefined;
  function prepare() {
    const hostScope = name === host.name ? scope : host.scope(task, item, name);
    const target = targetFor(name, task, scope, hostScope, run);
    return {
      shell: run.connections.host(target, becomeFor(name, task, scope, hostScope, run)),
      env: environmentFor(task, scope),
    };
  }
  return {
    async run(script, options) {
      const { shell, env } = (prepared ??= prepare());
      return shell.run(script, {
        ...options,
        env: { ...env, ...options?.env },
        signal: options?.signal ? AbortSignal.any([signal, options.signal]) : signal,
      });
    },
  };
}
