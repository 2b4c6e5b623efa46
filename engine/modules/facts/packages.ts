import { KeelsonError } from "../../errors.ts";
import { sh } from "../../transport/script.ts";
import type { ValueMap } from "../../values.ts";
import { ask } from "../files/query.ts";
import { defineModule } from "../module.ts";
import { linesOf } from "../system/lines.ts";
import { textQuery } from "../system/scripts.ts";

type Package = ValueMap & { readonly name: string };

const DPKG_FORMAT = "${Package}\\t${Version}\\t${Architecture}\\t${Section}\\t${db:Status-Status}\\n";
const RPM_FORMAT = "%{NAME}\\t%{VERSION}\\t%{RELEASE}\\t%{EPOCH}\\t%{ARCH}\\n";

function debianPackages(rows: readonly string[][]): Package[] {
  const native = rows.find(([name]) => name === "dpkg")?.[2];
  return rows
    .filter(([, , , , status]) => status !== "not-installed" && status !== "config-files")
    .map(([name = "", version, arch, category]) => ({
      name: arch === native || arch === "all" ? name : `${name}:${arch}`,
      version,
      arch,
      category,
      source: "apt",
    }));
}

const rpmPackages = (rows: readonly string[][]): Package[] =>
  rows.map(([name = "", version, release, epoch, arch]) => ({
    name,
    version,
    release,
    epoch: epoch === "(none)" ? null : Number(epoch),
    arch: arch === "(none)" ? null : arch,
    source: "rpm",
  }));

const DATABASES = {
  apt: { program: "dpkg-query", options: ["-W", "-f", DPKG_FORMAT], packagesIn: debianPackages },
  rpm: { program: "rpm", options: ["-qa", "--qf", RPM_FORMAT], packagesIn: rpmPackages },
};

const databasesOf = (manager: string) =>
  manager === "auto" ? [DATABASES.apt, DATABASES.rpm] : [manager === "apt" ? DATABASES.apt : DATABASES.rpm];

export const packageFacts = defineModule({
  name: "package_facts",
  summary:
    "Lists the installed packages in `ansible_facts.packages`. Unlike in Ansible, there is no bare variable `packages`.",
  args: {
    manager: {
      type: "array",
      items: { type: "string", enum: ["auto", "apt", "rpm", "dnf", "dnf5", "yum", "zypper"] },
      default: ["auto"],
      description:
        "Whose database to read. Unlike in Ansible, only dpkg's and rpm's are known, and Debian's packages have no `origin`.",
    },
    strategy: {
      type: "string",
      enum: ["first", "all"],
      default: "first",
      description: "Whether to stop at the first database that has packages.",
    },
  },
  async plan({ manager, strategy }, { host }) {
    const databases = [...new Set(manager.flatMap(databasesOf))];
    const queries = databases.map(({ program, options }) =>
      textQuery(
        sh`if command -v ${program} >/dev/null; then ${program} ${options} || exit; printf '\\0'; fi`,
      ),
    );
    const answers = await ask(host, "list the packages", queries);
    if (answers.every((answer) => answer === "")) {
      throw new KeelsonError(`The host has no ${databases.map(({ program }) => program).join(" or ")}`);
    }
    const lists = databases
      .map(({ packagesIn }, at) =>
        packagesIn(linesOf(answers[at]?.slice(0, -1) ?? "").map((line) => line.split("\t"))),
      )
      .filter((list) => list.length > 0);
    const packages = new Map<string, Package[]>();
    for (const each of lists.slice(0, strategy === "first" ? 1 : undefined).flat()) {
      packages.set(each.name, [...(packages.get(each.name) ?? []), each]);
    }
    const facts = { packages: Object.fromEntries(packages) };
    return { facts, result: { ansible_facts: facts } };
  },
});
