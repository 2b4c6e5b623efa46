import { sh } from "../../transport/script.ts";
import { rowsOf, type Collector } from "./survey.ts";

/** What the kernel says of itself, each with the flag of `uname` for kernels that lack the file. */
const UNAME = { ostype: "-s", osrelease: "-r", version: "-v", hostname: "-n", arch: "-m" };

const kernelFile = (name: string) => `/proc/sys/kernel/${name}`;

/** The host's full name by /etc/hosts alone, since a resolver can take a minute to give up. */
function fullName(nodename: string, hosts: string): string {
  if (nodename.includes(".")) return nodename;
  const names = rowsOf(hosts.replaceAll(/#.*/g, ""))
    .filter((row) => row.includes(nodename))
    .flatMap((row) => row.slice(1));
  return names.find((name) => name.includes(".") && !name.startsWith("localhost")) ?? nodename;
}

export function nameFacts(nodename: string, hosts: string) {
  const fqdn = fullName(nodename, hosts);
  return { nodename, hostname: nodename.split(".")[0], fqdn, domain: fqdn.split(".").slice(1).join(".") };
}

export const platform: Collector = {
  subsets: ["platform", "system", "kernel", "kernel_version", "machine", "architecture", "machine_id"],
  minimal: true,
  files: [...Object.keys(UNAME).map(kernelFile), "/etc/machine-id", "/var/lib/dbus/machine-id", "/etc/hosts"],
  probes: Object.fromEntries(
    Object.entries(UNAME).map(([name, flag]) => [name, sh`[ -r ${kernelFile(name)} ] || uname ${flag}`]),
  ),
  facts(survey) {
    const uname = (name: keyof typeof UNAME) => survey(kernelFile(name)) || survey(name);
    return {
      system: uname("ostype"),
      kernel: uname("osrelease"),
      kernel_version: uname("version"),
      machine: uname("arch"),
      architecture: uname("arch").replace(/^i[3-6]86$/, "i386"),
      ...nameFacts(uname("hostname"), survey("/etc/hosts")),
      machine_id: survey("/etc/machine-id") || survey("/var/lib/dbus/machine-id") || undefined,
    };
  },
};

export const cmdline: Collector = {
  subsets: ["cmdline"],
  minimal: true,
  files: ["/proc/cmdline"],
  facts(survey) {
    const words = survey("/proc/cmdline").match(/(?:[^\s"]|"[^"]*")+/g) ?? [];
    const parameters = words.map((word): [string, string | true] => {
      const [name = "", ...value] = word.replaceAll('"', "").split("=");
      return [name, value.length === 0 || value.join("=")];
    });
    return { cmdline: Object.fromEntries(parameters) };
  },
};
