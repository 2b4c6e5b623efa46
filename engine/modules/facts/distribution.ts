import { pairsOf, type Collector } from "./survey.ts";

/** Ansible's names, where they are not the ID of os-release with a capital. */
const NAMES = new Map([
  ["almalinux", "AlmaLinux"],
  ["amzn", "Amazon"],
  ["arch", "Archlinux"],
  ["centos", "CentOS"],
  ["cloudlinux", "CloudLinux"],
  ["linuxmint", "Linux Mint"],
  ["ol", "OracleLinux"],
  ["openeuler", "openEuler"],
  ["opensuse-leap", "openSUSE Leap"],
  ["opensuse-microos", "openSUSE MicroOS"],
  ["opensuse-tumbleweed", "openSUSE Tumbleweed"],
  ["pop", "Pop!_OS"],
  ["raspbian", "Debian"],
  ["rhel", "RedHat"],
  ["sles", "SLES"],
]);

/** The family of each ID, or ID_LIKE, that names one. */
const FAMILIES = new Map(
  Object.entries({
    Debian: ["debian", "ubuntu"],
    RedHat: ["rhel", "fedora", "centos", "amzn", "openeuler"],
    Suse: ["suse", "opensuse", "sles"],
    Archlinux: ["arch"],
  }).flatMap(([family, ids]) => ids.map((id) => [id, family])),
);

export const unquote = (value: string): string =>
  value.replace(/^(["'])(.*)\1$/, "$2").replaceAll(/\\(["'$`\\])/g, "$1");

export const distribution: Collector = {
  subsets: [
    "distribution",
    "distribution_version",
    "distribution_major_version",
    "distribution_release",
    "os_family",
    "lsb",
  ],
  minimal: true,
  files: ["/etc/os-release", "/usr/lib/os-release", "/etc/debian_version"],
  facts(survey) {
    const release = new Map(pairsOf(survey("/etc/os-release") || survey("/usr/lib/os-release"), "="));
    const field = (name: string) => unquote(release.get(name) ?? "");
    const id = field("ID").toLowerCase();
    const name = NAMES.get(id) ?? (id.replace(/^./, (letter) => letter.toUpperCase()) || "OtherLinux");
    // Debian keeps its point release out of os-release.
    const point = id === "debian" ? /^\d+\.(\d+)$/.exec(survey("/etc/debian_version")) : null;
    const version = point?.[0] ?? (field("VERSION_ID") || "NA");
    const major = version.split(".")[0];
    const stream = field("NAME") === "CentOS Stream" ? "Stream" : "";
    const codename = field("VERSION_CODENAME") || stream || /\((.+)\)/.exec(field("VERSION"))?.[1] || "NA";
    const families = [id, ...field("ID_LIKE").split(" ")].map((like) => FAMILIES.get(like));
    return {
      distribution: name,
      distribution_version: version,
      distribution_major_version: major,
      distribution_minor_version: point?.[1],
      distribution_release: codename,
      os_family: families.find(Boolean) ?? name,
      lsb: {
        id: name,
        description: field("PRETTY_NAME"),
        release: field("VERSION_ID"),
        major_release: major,
        codename,
      },
    };
  },
};
