import { KeelsonError } from "../../errors.ts";
import { sh } from "../../transport/script.ts";
import { entriesOf, isList, toText, type Value, type ValueMap } from "../../values.ts";
import { attributeArgs, attributesOf } from "../files/attributes.ts";
import { contentsFrom } from "../files/contents.ts";
import { propertyDiff } from "../files/diff.ts";
import { pathQuery } from "../files/observe-path.ts";
import { planFile } from "../files/plan-file.ts";
import { ask } from "../files/query.ts";
import { defineModule, type Change, type TaskContext } from "../module.ts";
import { downloadBytes } from "../network/download.ts";
import { isUrl, requestFor } from "../network/request.ts";
import { runOrFail } from "../remote.ts";

const words = (description: string) => ({ type: "array", items: { type: "string" }, description }) as const;
const option = (description: string) => ({ type: "boolean", description }) as const;

/** Each becomes the field of the same name in sources.list(5). */
const FIELDS = {
  name: { type: "string", description: "The repository's name, which also names its files." },
  types: {
    type: "array",
    items: { type: "string", enum: ["deb", "deb-src"] },
    default: ["deb"],
    description: "Binary packages, source packages or both.",
  },
  uris: words("The repository's URLs."),
  suites: words("Releases, or one exact path that ends in a slash."),
  components: words("Components, such as main. An exact path takes none."),
  signed_by: {
    type: "string",
    description:
      "The signing key: a path on the host, a fingerprint, an armoured key, or a URL to download it from.",
  },
  architectures: words("The architectures to fetch lists for."),
  languages: words("The languages to fetch descriptions in."),
  targets: words("The kinds of index to fetch."),
  enabled: option("Whether apt uses the repository."),
  trusted: option("Trust it without checking its signature."),
  allow_insecure: option("Allow it to be unsigned."),
  allow_weak: option("Allow a weak signature."),
  allow_downgrade_to_insecure: option("Allow it to stop being signed."),
  by_hash: option("Fetch indexes by their checksums."),
  pdiffs: option("Fetch changes to indexes, not whole ones."),
  check_date: option("Refuse a release that is dated in the future."),
  check_valid_until: option("Refuse a release that has expired."),
  date_max_future: { type: "integer", description: "The seconds by which a release's date may be ahead." },
  inrelease_path: { type: "string", description: "The path of the InRelease file, from its usual folder." },
} as const;

const fieldName = (key: string) =>
  ({ name: "X-Repolib-Name", uris: "URIs" })[key] ??
  key.replaceAll("_", "-").replace(/\b[a-z]/g, (letter) => letter.toUpperCase());

function fieldText(key: string, value: Value): string {
  if (typeof value === "boolean") return ` ${value ? "yes" : "no"}`;
  const text = (isList(value) ? value.map(toText).join(" ") : toText(value)).trim();
  if (!/[\r\n]/.test(text)) return ` ${text}`;
  if (key !== "signed_by") throw new KeelsonError(`${key} cannot hold a line break`);
  return text
    .split("\n")
    .map((line) => `\n ${line.trim() || "."}`)
    .join("");
}

/** In Ansible's order and spelling, so that a file which Ansible wrote does not change. */
const stanzaOf = (fields: ValueMap) =>
  entriesOf(fields)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => `${fieldName(key)}:${fieldText(key, value)}\n`)
    .join("");

/** One bad stanza would stop apt from reading any. */
function checkStanza({
  uris = [],
  suites = [],
  components = [],
}: Partial<Record<"uris" | "suites" | "components", string[]>>) {
  if (uris.length === 0 || suites.length === 0)
    throw new KeelsonError("deb822_repository needs uris and suites");
  if (
    uris.some(
      (uri) =>
        !uri
          .trim()
          .split(/ +/)
          .every((word) => /^[a-z][\w+.-]*:\S+$/i.test(word)),
    )
  ) {
    throw new KeelsonError("Each of uris must be a URL, with any space written as %20");
  }
  if (suites.some((suite) => suite.endsWith("/") !== (components.length === 0))) {
    throw new KeelsonError(
      "A suite needs components, unless it is an exact path that ends in a slash, which takes none",
    );
  }
}

const keyPath = (slug: string, ending: string) => `/etc/apt/keyrings/${slug}.${ending}`;

async function removal({ host }: TaskContext, paths: readonly string[]): Promise<Change | undefined> {
  const observed = await ask(
    host,
    "look at the repository's files",
    paths.map((path) => pathQuery({ path })),
  );
  const present = observed.filter(({ status }) => status).map(({ path }) => path);
  if (present.length === 0) return undefined;
  return {
    diffs: present.map((path) => propertyDiff(path, "state", "file", "absent")),
    async apply() {
      await runOrFail(host, "remove the repository", sh`rm -f ${present}`);
    },
  };
}

async function planKey(task: TaskContext, url: string, slug: string) {
  const request = requestFor(url, task);
  const key = await downloadBytes(task.host, request);
  const isArmoured = key.includes("-----BEGIN PGP PUBLIC KEY BLOCK-----");
  // Every OpenPGP packet starts with this bit set.
  if (!isArmoured && (key[0] ?? 0) < 0x80)
    throw new KeelsonError(`${request.url.href} is not an OpenPGP key`);
  const path = keyPath(slug, isArmoured ? "asc" : "gpg");
  const file = { path, attributes: attributesOf({ mode: "0644" }), folders: attributesOf({ mode: "0755" }) };
  return { path, change: (await planFile(task, file, contentsFrom(key))).change };
}

export const deb822Repository = defineModule({
  name: "deb822_repository",
  summary:
    "Writes or removes one of apt's .sources files, with its key. It does not refresh the package lists.",
  args: {
    ...FIELDS,
    state: {
      type: "string",
      enum: ["present", "absent"],
      default: "present",
      description: "Write it, or remove it.",
    },
    mode: { ...attributeArgs.mode, default: "0644" },
  },
  required: ["name"],
  async plan({ state, mode, ...fields }, task) {
    const slug = fields.name
      .toLowerCase()
      .replace(/[_\s]+/g, "-")
      .replace(/[^a-z\d-]/g, "");
    if (!/[^-]/.test(slug))
      throw new KeelsonError("name needs an ASCII letter or digit, to name the file by");
    const dest = `/etc/apt/sources.list.d/${slug}.sources`;
    if (state === "absent") {
      return {
        result: { repo: null, dest },
        change: await removal(task, [dest, keyPath(slug, "asc"), keyPath(slug, "gpg")]),
      };
    }
    checkStanza(fields);
    const { signed_by } = fields;
    const key = signed_by && isUrl(signed_by) ? await planKey(task, signed_by, slug) : undefined;
    const repo = stanzaOf({ ...fields, signed_by: key?.path ?? signed_by });
    const file = await planFile(task, { path: dest, attributes: attributesOf({ mode }) }, contentsFrom(repo));
    const changes = [key?.change, file.change].filter((change) => change !== undefined);
    const result = { repo, dest, key_filename: key?.path ?? (signed_by?.startsWith("/") ? signed_by : null) };
    if (changes.length === 0) return { result };
    async function apply() {
      for (const change of changes) await change.apply();
    }
    return { result, change: { diffs: changes.flatMap(({ diffs = [] }) => diffs), apply } };
  },
});
