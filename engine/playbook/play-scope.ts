import type { Scope } from "../scope.ts";
import type { Layer } from "../variables/deferred.ts";
import type { TaskLayers } from "../variables/store.ts";
import type { Context, Play } from "./model.ts";

export interface PlayLayers extends Pick<Play, "vars" | "varsFiles"> {
  /** Of the roles whose variables the whole play sees. */
  readonly roleDefaults: readonly Layer[];
  readonly roleVars: readonly Layer[];
  readonly magic: readonly Layer[];
}

/** Puts a play's variables around a step's. `scopeOf` adds those from outside the playbook. */
export function playScope(
  play: PlayLayers,
  context: Context,
  hasFacts: () => boolean,
  scopeOf: (layers: TaskLayers) => Scope,
): Scope {
  const playVars = [...play.vars];
  const build = () =>
    scopeOf({
      defaults: [...play.roleDefaults, ...context.roleDefaults],
      vars: [...playVars, ...play.roleVars, ...context.roleVars, ...context.vars],
      params: context.params,
      magic: play.magic,
    });
  for (const read of play.varsFiles) {
    const layer = read(build, hasFacts());
    if (layer) playVars.push(layer);
  }
  return build();
}
