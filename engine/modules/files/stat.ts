import { posix } from "node:path";
import { sh } from "../../transport/script.ts";
import type { ValueMap } from "../../values.ts";
import { defineModule } from "../module.ts";
import { pathQuery, type Observed } from "./observe-path.ts";
import { ask, NO_QUERY, type Query } from "./query.ts";
import { CHECKSUM_ALGORITHM_ARG, statFields } from "./stat-fields.ts";
import type { Status } from "./status.ts";

// These two look at the `$path` that the path's own query leaves.
const REAL_PATH: Query<string> = {
  script: sh`[ ! -L "$path" ] || readlink -f "$path" || :`,
  parse: (output) => output.toString().slice(0, -1),
};

const MIME: Query<ValueMap> = {
  script: sh`file -b --mime-type --mime-encoding "$path" 2>/dev/null || :`,
  parse(output) {
    const [, mimetype = "unknown", charset = "unknown"] =
      /^(\S+); charset=(\S+)/.exec(output.toString()) ?? [];
    return { mimetype, charset };
  },
};

const describe = (path: string, { access, checksum }: Observed, status: Status): ValueMap => ({
  exists: true,
  ...statFields(path, status),
  blocks: status.blocks,
  block_size: status.blockSize,
  readable: access.includes("r"),
  writeable: access.includes("w"),
  executable: access.includes("x"),
  ...(checksum && { checksum }),
});

export const stat = defineModule({
  name: "stat",
  summary: "Reports whether a path exists, and its type, attributes and checksum.",
  args: {
    path: { type: "string", aliases: ["dest", "name"], description: "The path on the host." },
    follow: { type: "boolean", default: false, description: "Describe what a link leads to." },
    get_checksum: { type: "boolean", default: true, description: "Return a file's checksum." },
    checksum_algorithm: CHECKSUM_ALGORITHM_ARG,
    get_mime: {
      type: "boolean",
      default: false,
      aliases: ["mime", "mime_type", "mime-type"],
      description: "Return `mimetype` and `charset`, which are unknown on a host without `file`.",
    },
    get_attributes: {
      type: "boolean",
      enum: [false],
      aliases: ["attr", "attributes"],
      description: "Only false is supported: lsattr's flags are never returned.",
    },
  },
  required: ["path"],
  async plan({ path, follow, get_checksum, checksum_algorithm, get_mime }, { host }) {
    if (path === "") return { result: { stat: { exists: false } } };
    const checksum = get_checksum ? checksum_algorithm : undefined;
    const [observed, realPath, mime] = await ask(host, `look at ${path}`, [
      pathQuery({ path, follow: follow || path.endsWith("/"), checksum }),
      REAL_PATH,
      get_mime ? MIME : NO_QUERY,
    ]);
    const { status, linkTarget } = observed;
    if (!status) return { result: { stat: { exists: false } } };
    const link = linkTarget !== undefined && {
      lnk_target: linkTarget,
      lnk_source: realPath || posix.resolve(posix.dirname(observed.path), linkTarget),
    };
    const shown = path.startsWith("~") ? observed.path : path;
    return { result: { stat: { ...describe(shown, observed, status), ...link, ...mime } } };
  },
});
