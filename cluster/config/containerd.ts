import { stringify } from "smol-toml";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import { isMap } from "../../engine/values.ts";
import type { HostFile } from "../plan.ts";
import type { NodeSettings } from "../settings.ts";
import { override, textAt, valueAt } from "./overrides.ts";
import { proxyFiles, type Environment } from "./proxy.ts";
import { REGISTRY_FOLDER, registryFiles, registryLogins, type Registries } from "./registries.ts";

const CRI = "io.containerd.grpc.v1.cri";
const CRI_IMAGES = "io.containerd.cri.v1.images";
const CRI_RUNTIME = "io.containerd.cri.v1.runtime";
const CNI_PLUGINS = "/opt/cni/bin";

/** The keys that containerd 2 still reads under the old plugin's name. */
const SERVER_KEY = /stream|^disable_tcp_service$/;

const RUNTIMES = {
  default_runtime_name: "runc",
  runtimes: {
    runc: {
      runtime_type: "io.containerd.runc.v2",
      options: { SystemdCgroup: true, BinaryName: "/usr/local/sbin/runc" },
    },
  },
};

function keysAt(overrides: object, ...path: string[]): string[] {
  const table = valueAt(overrides, ...path);
  return isMap(table) ? Object.keys(table) : [];
}

/** containerd ignores keys that belong to its other layout, so a cluster would silently lack them. */
const misplacedKeys = (isVersion1: boolean, overrides: object) =>
  isVersion1
    ? keysAt(overrides, "plugins").filter((plugin) => [CRI_IMAGES, CRI_RUNTIME].includes(plugin))
    : keysAt(overrides, "plugins", CRI).filter((key) => !SERVER_KEY.test(key));

/** `own` is what containerd_config has in the same place. */
function registryTable(own: unknown, registries: Registries) {
  // containerd refuses inline mirrors beside a config_path.
  const config_path = valueAt(own, "mirrors") ? "" : REGISTRY_FOLDER;
  const folders = textAt(override({ config_path }, isMap(own) ? own : {}), "config_path")?.split(":");
  if (!folders?.includes(REGISTRY_FOLDER) && registryFiles(registries).length > 0) {
    throw new KeelsonError(
      "With containerd_config's registry.mirrors or config_path, containerd would ignore registries",
      {
        hint: "Move them to registries.",
      },
    );
  }
  const configs = registryLogins(registries);
  return { config_path, ...(Object.keys(configs).length > 0 && { configs }) };
}

/** config.toml, in the layout that this version of containerd reads natively. */
export function containerdConfig(
  version: string,
  pauseImage: string,
  overrides: object,
  registries: Registries = {},
): string {
  const isVersion1 = version.startsWith("1.");
  const misplaced = misplacedKeys(isVersion1, overrides);
  if (misplaced.length > 0) {
    throw new KeelsonError(
      `containerd ${version} would ignore ${misplaced.join(", ")} in containerd_config`,
      {
        hint: `Its CRI settings go under ${isVersion1 ? CRI : `${CRI_IMAGES} and ${CRI_RUNTIME}`}.`,
      },
    );
  }
  const registry = registryTable(
    valueAt(overrides, "plugins", isVersion1 ? CRI : CRI_IMAGES, "registry"),
    registries,
  );
  // Distributions' builds look elsewhere by default. 2.1 turned the setting into a list.
  const cni = /^(1|2\.0)\./.test(version) ? { bin_dir: CNI_PLUGINS } : { bin_dirs: [CNI_PLUGINS] };
  const base = isVersion1
    ? { version: 2, plugins: { [CRI]: { sandbox_image: pauseImage, registry, cni, containerd: RUNTIMES } } }
    : {
        version: 3,
        plugins: {
          [CRI_IMAGES]: { pinned_images: { sandbox: pauseImage }, registry },
          [CRI_RUNTIME]: { cni, containerd: RUNTIMES },
        },
      };
  try {
    return stringify(override(base, overrides));
  } catch (cause) {
    throw new KeelsonError(`containerd_config cannot be written as TOML: ${messageOf(cause)}`, { cause });
  }
}

export interface Containerd {
  readonly version: string;
  readonly pauseImage: string;
  readonly proxy: Environment;
}

/** config.toml is private: it holds the registries' passwords. */
export function containerdFiles({ version, pauseImage, proxy }: Containerd, node: NodeSettings): HostFile[] {
  const content = containerdConfig(version, pauseImage, node.containerd_config, node.registries);
  return [
    ...registryFiles(node.registries),
    ...proxyFiles(proxy),
    { path: "/etc/containerd/config.toml", content, secret: true },
  ].map((file) => ({ ...file, service: "containerd" }));
}
