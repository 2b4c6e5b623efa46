// Gathers all that a run needs from the API, so that the runner needs no access to it.
import { posix } from "node:path";
import { KeelsonError } from "../../engine/errors.ts";
import { isMap, type ValueMap } from "../../engine/values.ts";
import { parseYaml } from "../../engine/yaml/parse.ts";
import { Held } from "../hold.ts";
import { credentialsOf, pinsKeys, readCredentials, readPins } from "../inventory/credentials.ts";
import { documentOf, narrowed } from "../inventory/hosts.ts";
import type { Project, VarsFrom } from "../resources/inputs.ts";
import type { Inventory } from "../resources/inventory.ts";
import type { Playbook } from "../resources/playbook.ts";
import { PROTOCOL_FORMAT, type RunRequest } from "../run/protocol.ts";
import type { Api } from "../runtime/api.ts";
import { encoded, readStore, titleOf, type StoreRef } from "../stores.ts";

/** Every Secret and ConfigMap that a project and its variables come from. */
export const storesOf = ({
  project = {},
  varsFrom = [],
}: {
  project?: Project;
  varsFrom?: VarsFrom;
}): StoreRef[] =>
  [
    { configMapRef: project.configMapRef },
    { secretRef: project.git?.secretRef },
    ...(project.files ?? []),
    ...varsFrom,
  ].filter((ref: StoreRef) => ref.configMapRef ?? ref.secretRef);

async function filesOf(api: Api, namespace: string, { configMapRef, files = [] }: Project) {
  const all: RunRequest["files"][number][] = [];
  const sources: typeof files = configMapRef ? [{ configMapRef }, ...files] : files;
  for (const source of sources) {
    for (const [key, bytes] of await readStore(api, namespace, source)) {
      // A leading or trailing pair is part of a name, as in __init__.py.
      const own = key.replace(/(?<=[^_])__(?=[^_.])/g, "/");
      const path = source.key !== undefined && source.path ? source.path : posix.join(source.path ?? "", own);
      all.push({ path, content: encoded(bytes), secret: source.secretRef !== undefined });
    }
  }
  return all;
}

function variablesIn(text: string, source: VarsFrom[number]): ValueMap {
  const subject = `The key '${source.key}' of the ${titleOf(source)}`;
  try {
    const values = parseYaml(text, subject).value ?? {};
    if (isMap(values)) return values;
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    // The parser's message may quote the text.
    const cause = source.secretRef ? "" : `: ${error.message}`;
    throw new Held(
      "InvalidVariables",
      `${subject} is not valid YAML, at line ${error.position?.line}${cause}`,
    );
  }
  throw new Held("InvalidVariables", `${subject} is not a map of variables`);
}

/** `--from-file` keeps the line break that an editor puts after a one-line value. */
const withoutFinalBreak = (text: string) => /^([^\r\n]*)\r?\n$/.exec(text)?.[1] ?? text;

export async function variablesFrom(
  api: Api,
  namespace: string,
  source: VarsFrom[number],
): Promise<ValueMap> {
  const keys = await readStore(api, namespace, source);
  if (source.key !== undefined) return variablesIn(keys.get(source.key)?.toString() ?? "", source);
  return Object.fromEntries(Array.from(keys, ([key, bytes]) => [key, withoutFinalBreak(bytes.toString())]));
}

const dataOf = (api: Api, namespace: string, varsFrom: VarsFrom) =>
  Promise.all(
    varsFrom.map(async (source) => ({
      values: await variablesFrom(api, namespace, source),
      secret: source.secretRef !== undefined,
    })),
  );

export async function requestFor(
  api: Api,
  { metadata: { namespace }, spec }: Playbook,
  inventory: Inventory,
): Promise<RunRequest> {
  const {
    project = {},
    varsFrom = [],
    vars = {},
    playbook,
    limit,
    tags,
    skipTags,
    check,
    diff,
    verbosity,
  } = spec;
  const { git } = project;
  const hosts = narrowed(inventory.spec, spec.nodes);
  const [credentials, gitCredentials, pinnedKeys, files, data] = await Promise.all([
    credentialsOf(api, namespace, hosts),
    git?.secretRef ? readCredentials(api, namespace, git.secretRef.name) : {},
    pinsKeys(inventory) ? readPins(api, inventory.metadata) : "",
    filesOf(api, namespace, project),
    dataOf(api, namespace, varsFrom),
  ]);
  return {
    format: PROTOCOL_FORMAT,
    playbook,
    git: git && { url: git.url, ref: git.ref, credentials: gitCredentials },
    files,
    inventory: documentOf(hosts),
    ...credentials,
    pinnedKeys,
    pinsNewKeys: pinsKeys(inventory),
    data,
    vars: vars as ValueMap,
    limit,
    tags,
    skipTags,
    check,
    diff,
    verbosity,
    wantsKubeconfig: spec.kubeconfigSecretRef !== undefined && !check,
  };
}
