import { resolve } from "node:path";
import { invokeModule } from "../../engine/modules/invoke.ts";

export const scopeOf = (variables) => ({
  get: (name) => (Object.hasOwn(variables, name) ? variables[name] : undefined),
  names: () => Object.keys(variables),
});

/** Runs one module on `host` without a playbook. The result also holds `diffs`, `facts` and `roundTrips`. */
export async function runModule(
  host,
  module,
  args,
  { check = false, diff = false, variables = {}, project = "." } = {},
) {
  let roundTrips = 0;
  const warnings = [];
  const { result, diffs, facts } = await invokeModule(module, args, {
    hostName: "host",
    host: {
      run(script, options) {
        roundTrips += 1;
        return host.run(script, options);
      },
    },
    hostNamed: () => host,
    variables: scopeOf(variables),
    checkMode: check,
    wantsDiff: diff,
    verbosity: 0,
    signal: new AbortController().signal,
    findFile: (_folder, name) => resolve(project, name),
    mask() {},
    progress() {},
    warn: (message) => warnings.push(message),
  });
  return { ...result, diffs, facts, warnings, roundTrips };
}
