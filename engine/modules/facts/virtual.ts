import { dmiFile } from "./hardware.ts";
import { existing, type Collector, type Survey } from "./survey.ts";

const CONTAINER_SIGNS = { "/.dockerenv": "docker", "/run/.containerenv": "podman" };

/** Ansible's name for each hypervisor, by what the firmware says of its vendor and product. */
const HYPERVISORS: readonly (readonly [RegExp, string])[] = [
  [/OpenStack/, "openstack"],
  [/VMware/, "VMware"],
  [/VirtualBox|innotek/, "virtualbox"],
  [/Microsoft Corporation Virtual Machine/, "VirtualPC"],
  [/Parallels/, "parallels"],
  [/^Xen|HVM domU/, "xen"],
  [/KVM|QEMU|Bochs|Amazon EC2(?!.*metal)|Google|DigitalOcean|Hetzner vServer|Nutanix|Scaleway/, "kvm"],
];

function containerOf(survey: Survey): string | undefined {
  const named = survey("/run/systemd/container");
  if (named) return ["docker", "podman", "lxc"].includes(named) ? named : "container";
  return Object.entries(CONTAINER_SIGNS).find(([path]) => survey("virtualSigns").includes(path))?.[1];
}

function hypervisorOf(survey: Survey): string | undefined {
  const firmware = `${survey(dmiFile("sys_vendor"))} ${survey(dmiFile("product_name"))}`;
  return HYPERVISORS.find(([pattern]) => pattern.test(firmware))?.[1];
}

export const virtual: Collector = {
  subsets: ["virtual", "virtualization_type", "virtualization_role"],
  minimal: false,
  files: ["/run/systemd/container", "/proc/cpuinfo", dmiFile("sys_vendor"), dmiFile("product_name")],
  probes: { virtualSigns: existing([...Object.keys(CONTAINER_SIGNS), "/dev/kvm"]) },
  facts(survey) {
    const unnamed = /^flags.* hypervisor\b/m.test(survey("/proc/cpuinfo")) ? "NA" : undefined;
    const guestOf = containerOf(survey) ?? hypervisorOf(survey) ?? unnamed;
    if (guestOf) return { virtualization_type: guestOf, virtualization_role: "guest" };
    return survey("virtualSigns").includes("/dev/kvm")
      ? { virtualization_type: "kvm", virtualization_role: "host" }
      : { virtualization_type: "NA", virtualization_role: "NA" };
  },
};
