// Everything that the lab takes from Debian: the hosts' root, and packages unpacked beside it.
import { ensurePackages } from "../support/packages.ts";
import { cached } from "./cache.ts";
import { run } from "./commands.ts";

/** Logs in with the same key as root, and may use sudo without a password. */
export const SUDO_USER = "lab";

const HOST_PACKAGES = `systemd systemd-sysv dbus openssh-server sudo mount iproute2 iptables nftables
  conntrack procps kmod curl ca-certificates keepalived`;

const CONFIGURE_HOST = `
  useradd --create-home --shell /bin/bash ${SUDO_USER}
  echo '${SUDO_USER} ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/${SUDO_USER}
  rm /etc/ssh/ssh_host_*
  # Tests drop connections on purpose, for which sshd would shut the hub out.
  echo 'PerSourcePenalties no' >/etc/ssh/sshd_config.d/lab.conf
  systemctl disable keepalived
  systemctl mask getty.target console-getty.service systemd-binfmt.service systemd-modules-load.service \
    apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer \
    sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount dev-hugepages.mount
  # Each would take an inotify instance, of which the machine has few.
  systemctl mask systemd-ask-password-console.path systemd-ask-password-wall.path`;

export function ensureLabTools() {
  ensurePackages({
    ip: "iproute2",
    ssh: "openssh-client",
    mmdebstrap: "mmdebstrap",
    // Early Debian 12 keyrings lack the key that signs Debian 13.
    "/usr/share/keyrings/debian-archive-trixie-automatic.gpg": "debian-archive-keyring",
  });
}

function bootstrap(name: string, options: string[], suite = "trixie") {
  const argv = ["mmdebstrap", "--keyring=/usr/share/keyrings/debian-archive-keyring.gpg", ...options, suite];
  return cached(name, argv, (folder) => {
    ensureLabTools();
    // In a namespace of its own, a killed build leaves no mount behind.
    return run(["unshare", "--mount", ...argv, folder]);
  });
}

/** The read-only root that every host's disk lies over. */
export const hostRoot = () =>
  bootstrap("root", [
    "--variant=apt",
    `--include=${HOST_PACKAGES}`,
    "--dpkgopt=force-unsafe-io",
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    `--chrooted-customize-hook=${CONFIGURE_HOST}`,
  ]);

/** Packages and their dependencies, unpacked but not installed. Their programs run under `chroot`. */
export const unpackedPackages = (name: string, packages: string[], options: string[] = [], suite?: string) =>
  bootstrap(
    name,
    [
      "--variant=extract",
      `--include=base-files ${packages.join(" ")}`,
      '--extract-hook=ls "$1/var/cache/apt/archives" >"$1/packages"',
      ...options,
    ],
    suite,
  );

/** From Debian 14, whose index lasts a week. mmdebstrap does not read what the machine's apt says about that. */
export async function containerd2() {
  const policy = await run(["apt-config", "dump", "Acquire::Check-Valid-Until"]);
  return unpackedPackages("containerd-2", ["containerd"], policy ? [`--aptopt=${policy}`] : [], "forky");
}
