import { stringify } from "smol-toml";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import { isMap } from "../../engine/values.ts";
import type { HostFile } from "../plan.ts";
import type { ClusterSettings, NodeSettings } from "../settings.ts";
import { override, valueAt } from "./overrides.ts";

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

/** config.toml, in the layout that this version of containerd reads natively. */
export function containerdConfig(version: string, pauseImage: string, overrides: object): string {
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
  // containerd refuses inline mirrors beside a config_path.
  const hasMirrors = keysAt(overrides, "plugins", isVersion1 ? CRI : CRI_IMAGES, "registry").includes(
    "mirrors",
  );
  const registry = { config_path: hasMirrors ? "" : "/etc/containerd/certs.d" };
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

export function containerdFiles(
  { version, pauseImage }: { readonly version: string; readonly pauseImage: string },
  node: NodeSettings,
  _cluster: ClusterSettings,
): HostFile[] {
  const content = containerdConfig(version, pauseImage, node.containerd_config);
  return [{ path: "/etc/containerd/config.toml", content, service: "containerd", secret: true }];
}
