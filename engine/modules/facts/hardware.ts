import type { ValueMap } from "../../values.ts";
import { pairsOf, type Collector } from "./survey.ts";

function memoryFacts(meminfo: string): ValueMap {
  const sizes = new Map(pairsOf(meminfo, ":"));
  const megabytes = (name: string) => Math.floor(Number.parseInt(sizes.get(name) ?? "0") / 1024);
  const usage = (total: number, free: number) => ({ total, free, used: total - free });
  const real = usage(megabytes("MemTotal"), megabytes("MemFree"));
  const swap = { ...usage(megabytes("SwapTotal"), megabytes("SwapFree")), cached: megabytes("SwapCached") };
  const reclaimable = real.free + megabytes("Cached") + megabytes("Buffers");
  return {
    memtotal_mb: real.total,
    memfree_mb: real.free,
    swaptotal_mb: swap.total,
    swapfree_mb: swap.free,
    memory_mb: { real, swap, nocache: { free: reclaimable, used: real.total - reclaimable } },
  };
}

/** How many processors a list such as `0-3,8` names. */
const countListed = (list: string) =>
  list.split(",").reduce((count, range) => {
    const [first = 0, last = first] = range.split("-").map(Number);
    return count + last - first + 1;
  }, 0);

function processorFacts(cpuinfo: string, status: string): ValueMap {
  const fields = pairsOf(cpuinfo, ":");
  const valuesOf = (...names: string[]) =>
    fields.filter(([name]) => names.includes(name)).map(([, value]) => value);
  const vcpus = valuesOf("processor").length;
  const cores = Number(valuesOf("cpu cores")[0] ?? 1);
  const allowed = /^Cpus_allowed_list:\s*(\S+)/m.exec(status)?.[1];
  return {
    processor: valuesOf("processor", "vendor_id", "model name"),
    processor_count: new Set(valuesOf("physical id")).size || vcpus,
    processor_cores: cores,
    processor_threads_per_core: Math.ceil(Number(valuesOf("siblings")[0] ?? cores) / cores),
    processor_vcpus: vcpus,
    // The list also has the processors that could be plugged in later.
    processor_nproc: allowed ? Math.min(countListed(allowed), vcpus) : vcpus,
  };
}

export const dmiFile = (name: string): string => `/sys/class/dmi/id/${name}`;

const DMI_FILES = Object.entries({
  bios_vendor: "bios_vendor",
  bios_version: "bios_version",
  product_name: "product_name",
  product_serial: "product_serial",
  product_uuid: "product_uuid",
  product_version: "product_version",
  system_vendor: "sys_vendor",
});

export const hardware: Collector = {
  subsets: ["hardware", "processor", "processor_cores", "processor_count", "loadavg"],
  minimal: false,
  files: [
    ...["meminfo", "cpuinfo", "self/status", "uptime", "loadavg"].map((name) => `/proc/${name}`),
    ...DMI_FILES.map(([, file]) => dmiFile(file)),
  ],
  facts(survey) {
    const [one, five, fifteen] = survey("/proc/loadavg").split(" ").map(Number);
    return {
      ...memoryFacts(survey("/proc/meminfo")),
      ...processorFacts(survey("/proc/cpuinfo"), survey("/proc/self/status")),
      ...Object.fromEntries(DMI_FILES.map(([fact, file]) => [fact, survey(dmiFile(file)) || "NA"])),
      uptime_seconds: Number.parseInt(survey("/proc/uptime") || "0"),
      loadavg: { "1m": one, "5m": five, "15m": fifteen },
    };
  },
};
