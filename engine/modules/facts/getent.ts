import { sh } from "../../transport/script.ts";
import type { Value } from "../../values.ts";
import { isSecret, unlocked } from "../accounts/password.ts";
import { defineModule, TaskFailure } from "../module.ts";
import { scriptFailure } from "../remote.ts";
import { linesOf } from "../system/lines.ts";

const WITH_COLONS = ["passwd", "shadow", "group", "gshadow"];
const [NO_SUCH_KEY, CANNOT_LIST] = [2, 3];

/** Each record's other fields by its first, or a list of them where several records share it. */
function byFirstField(records: readonly string[][]): Record<string, Value> {
  const found = new Map<string, string[][]>();
  for (const [first = "", ...rest] of records) found.set(first, [...(found.get(first) ?? []), rest]);
  return Object.fromEntries(Array.from(found, ([first, all]) => [first, all.length > 1 ? all : all.flat()]));
}

export const getent = defineModule({
  name: "getent",
  summary: "Reads one of the name service's databases into the fact `getent_DATABASE`.",
  args: {
    database: {
      type: "string",
      pattern: "^\\w+$",
      description:
        "Such as `passwd`, `group` or `hosts`. Unlike in Ansible, password hashes are masked in output.",
    },
    key: { type: "string", description: "The entry to look up. By default, all of them." },
    service: { type: "string", description: "The only source to ask, such as `files`." },
    split: {
      type: "string",
      minLength: 1,
      description: "What separates fields. By default a colon for users and groups, and else blanks.",
    },
    fail_key: { type: "boolean", default: true, description: "False gives a missing key the value null." },
  },
  required: ["database"],
  async plan({ database, key, service, split, fail_key }, task) {
    const outcome = await task.host.run(
      sh`getent ${service ? ["-s", service] : []} -- ${database} ${key === undefined ? [] : [key]}`,
    );
    const isMissing = outcome.status === NO_SUCH_KEY;
    // Playbooks look for these words of Ansible's.
    const msg = isMissing ? "One or more supplied key could not be found in the database." : undefined;
    if (msg && fail_key) throw new TaskFailure(msg, { key, database });
    if (outcome.status === CANNOT_LIST)
      throw new TaskFailure(`${database} cannot be listed, so it needs a 'key'`, {});
    if (outcome.status !== 0 && !isMissing)
      throw scriptFailure(`read the database ${database}`, { ...outcome, stdout: undefined });

    const lines = linesOf(outcome.stdout.toString());
    const hasColons = WITH_COLONS.includes(database);
    for (const [, hash = ""] of hasColons ? lines.map((line) => line.split(":")) : []) {
      if (isSecret(hash)) task.mask(unlocked(hash));
    }
    const separator = split ?? (hasColons ? ":" : undefined);
    const records = lines.map((line) => (separator ? line.split(separator) : line.trim().split(/\s+/)));
    const facts = { [`getent_${database}`]: isMissing ? { [key ?? ""]: null } : byFirstField(records) };
    // Roles use the bare name as often as the fact.
    return { facts, variables: facts, result: { ansible_facts: facts, msg } };
  },
});
