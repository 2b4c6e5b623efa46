import { sh } from "../../transport/script.ts";
import { existing, firstInstalled, type Collector } from "./survey.ts";

/** Prints the host's package tool. Debian can have dnf installed, so dpkg's database settles it first. */
export const packageTool = sh`if [ -s /var/lib/dpkg/status ] && command -v apt-get >/dev/null; then echo apt
  else ${firstInstalled(["dnf5", "dnf", "yum", "zypper", "apk", "pacman"])}; fi`;

export const packageManager: Collector = {
  subsets: ["pkg_mgr"],
  minimal: true,
  probes: { packageTool },
  facts: (survey) => ({ pkg_mgr: survey("packageTool") || "unknown" }),
};

const INIT_SIGNS = { "/run/systemd/system": "systemd", "/sbin/openrc": "openrc", "/etc/init.d": "sysvinit" };

export const serviceManager: Collector = {
  subsets: ["service_mgr"],
  minimal: true,
  probes: { initSigns: existing(Object.keys(INIT_SIGNS)) },
  facts(survey) {
    const sign = Object.entries(INIT_SIGNS).find(([path]) => survey("initSigns").includes(path));
    return { service_mgr: sign?.[1] ?? "service" };
  },
};
