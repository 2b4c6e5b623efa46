import { didYouMean, KeelsonError } from "../../errors.ts";
import { entriesOf } from "../../values.ts";
import { defineModule } from "../module.ts";
import { runOrFail } from "../remote.ts";
import { distribution } from "./distribution.ts";
import { dns } from "./dns.ts";
import { hardware } from "./hardware.ts";
import { packageManager, serviceManager } from "./managers.ts";
import { mounts } from "./mounts.ts";
import { network } from "./network.ts";
import { cmdline, platform } from "./platform.ts";
import { security } from "./security.ts";
import { factsPlan, parseSurvey, surveyScript, type Collector } from "./survey.ts";
import { dateTime } from "./time.ts";
import { environment, user } from "./user.ts";
import { virtual } from "./virtual.ts";

/** The network goes first, so that an interface's name cannot displace another fact. */
const COLLECTORS = [
  network,
  platform,
  cmdline,
  distribution,
  packageManager,
  serviceManager,
  security,
  user,
  environment,
  dateTime,
  dns,
  hardware,
  mounts,
  virtual,
];

/** Subsets that playbooks often leave out, and that we never gather. */
const NEVER_GATHERED = ["!facter", "!ohai", "!devices", "!local"];

function collectorsIn(subset: string): readonly Collector[] {
  if (subset === "all") return COLLECTORS;
  const members = COLLECTORS.filter(({ minimal, subsets }) =>
    subset === "min" ? minimal : subsets.includes(subset),
  );
  if (members.length > 0) return members;
  const known = new Set(["all", "min", ...COLLECTORS.flatMap(({ subsets }) => subsets)]);
  const hint = didYouMean(subset, known) ?? `The subsets are ${[...known].join(", ")}.`;
  throw new KeelsonError(`There is no subset of facts called '${subset}'`, { hint });
}

/** As in Ansible, `min` is implied, and a subset that is asked for by name outweighs any exclusion. */
function select(subsets: readonly string[]): Collector[] {
  const named = subsets.filter((subset) => !/^(!|all$|min$)/.test(subset)).flatMap(collectorsIn);
  const broad = collectorsIn(subsets.includes("all") ? "all" : "min");
  const excluded = subsets
    .filter((subset) => subset.startsWith("!") && !NEVER_GATHERED.includes(subset))
    .flatMap((subset) =>
      subset === "!all" ? COLLECTORS.filter(({ minimal }) => !minimal) : collectorsIn(subset.slice(1)),
    );
  return COLLECTORS.filter(
    (each) => named.includes(each) || (broad.includes(each) && !excluded.includes(each)),
  );
}

async function nameFilter(patterns: readonly string[]): Promise<(name: string) => boolean> {
  const given = patterns.filter((pattern) => pattern !== "");
  if (given.length === 0) return () => true;
  const { default: picomatch } = await import("picomatch");
  const matches = picomatch(given, { posix: true });
  return (name) => matches(name) || matches(`ansible_${name}`);
}

export const setup = defineModule({
  name: "setup",
  aliases: ["gather_facts"],
  summary: "Gathers facts about the host.",
  args: {
    gather_subset: {
      type: "array",
      items: { type: "string" },
      default: ["all"],
      description:
        "The families of facts to gather besides `min`: `all`, `hardware`, `network`, `virtual` and others. " +
        "A leading `!` leaves one out. Ansible's `devices`, `local`, `facter` and `ohai` are never gathered.",
    },
    filter: {
      type: "array",
      items: { type: "string" },
      default: [],
      description: "Keeps only the facts whose names match one of these globs.",
    },
  },
  async plan({ gather_subset, filter }, { host }) {
    const collectors = select(gather_subset);
    const output = await runOrFail(host, "gather facts", surveyScript(collectors));
    const survey = parseSurvey(output.toString());
    const isWanted = await nameFilter(filter);
    const facts = collectors
      .flatMap((each) => entriesOf(each.facts(survey)))
      .filter(([name]) => isWanted(name));
    return factsPlan(Object.fromEntries(facts));
  },
});
