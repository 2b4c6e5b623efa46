import { unquote } from "./distribution.ts";
import { existing, pairsOf, type Collector } from "./survey.ts";

export const security: Collector = {
  subsets: ["selinux", "apparmor", "fips"],
  minimal: true,
  files: [
    "/sys/fs/selinux/enforce",
    "/sys/fs/selinux/policyvers",
    "/etc/selinux/config",
    "/proc/sys/crypto/fips_enabled",
  ],
  probes: { apparmor: existing(["/sys/kernel/security/apparmor"]) },
  facts(survey) {
    const enforce = survey("/sys/fs/selinux/enforce");
    const config = new Map(pairsOf(survey("/etc/selinux/config"), "="));
    return {
      selinux: enforce
        ? {
            status: "enabled",
            mode: enforce === "1" ? "enforcing" : "permissive",
            config_mode: unquote(config.get("SELINUX") ?? "unknown"),
            type: unquote(config.get("SELINUXTYPE") ?? "unknown"),
            policyvers: Number(survey("/sys/fs/selinux/policyvers")),
          }
        : { status: "disabled" },
      apparmor: { status: survey("apparmor") ? "enabled" : "disabled" },
      fips: survey("/proc/sys/crypto/fips_enabled") === "1",
    };
  },
};
