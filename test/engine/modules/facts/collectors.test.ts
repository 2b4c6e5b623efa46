import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { distribution } from "../../../../engine/modules/facts/distribution.ts";
import { hardware } from "../../../../engine/modules/facts/hardware.ts";
import { platform } from "../../../../engine/modules/facts/platform.ts";
import { security } from "../../../../engine/modules/facts/security.ts";

const factsOf = (collector, answers) => collector.facts((name) => answers[name] ?? "");

describe("facts of hosts unlike the lab's", () => {
  const releases = [
    ['ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\nVERSION_CODENAME=noble', "Ubuntu 24.04 24 noble Debian"],
    [
      'ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.4"\nVERSION="9.4 (Blue Onyx)"',
      "Rocky 9.4 9 Blue Onyx RedHat",
    ],
    ['ID="rhel"\nVERSION_ID="9.4"\nVERSION="9.4 (Plow)"', "RedHat 9.4 9 Plow RedHat"],
    ['NAME="CentOS Stream"\nID="centos"\nVERSION_ID="9"', "CentOS 9 9 Stream RedHat"],
    ["ID=alpine\r\nVERSION_ID=3.20.1\r\n", "Alpine 3.20.1 3 NA Alpine"],
    ["", "OtherLinux NA NA NA OtherLinux"],
  ];
  for (const [text, expected] of releases) {
    it(`recognises ${expected}`, () => {
      const facts = factsOf(distribution, { "/etc/os-release": text, "/etc/debian_version": "trixie/sid" });
      const names = ["", "_version", "_major_version", "_release"].map((end) => facts[`distribution${end}`]);
      assert.equal([...names, facts.os_family].join(" "), expected);
    });
  }

  it("takes the full name from /etc/hosts, but never localhost's", () => {
    const hosts =
      "127.0.0.1 localhost.localdomain web\n# 10.0.0.1 old.test web\n10.0.0.2 web.example.test web";
    const facts = factsOf(platform, { hostname: "web", "/etc/hosts": hosts });
    assert.deepEqual([facts.fqdn, facts.domain], ["web.example.test", "example.test"]);
  });

  it("counts sockets, cores and threads", () => {
    const cpu = (n) => `processor\t: ${n}\nphysical id\t: ${n >> 2}\nsiblings\t: 4\ncpu cores\t: 2\n`;
    const facts = factsOf(hardware, {
      "/proc/cpuinfo": Array.from({ length: 8 }, (_, n) => cpu(n)).join("\n"),
      "/proc/self/status": "Cpus_allowed_list:\t0-1,5",
    });
    const counts = ["count", "cores", "threads_per_core", "vcpus", "nproc"].map(
      (name) => facts[`processor_${name}`],
    );
    assert.deepEqual(counts, [2, 2, 2, 8, 3]);
  });

  it("tells SELinux's running mode from its configured one", () => {
    const { selinux } = factsOf(security, {
      "/sys/fs/selinux/enforce": "0",
      "/sys/fs/selinux/policyvers": "33",
      "/etc/selinux/config": "# SELINUX= can be\nSELINUX=enforcing\nSELINUXTYPE=targeted",
    });
    assert.deepEqual(selinux, {
      status: "enabled",
      mode: "permissive",
      config_mode: "enforcing",
      type: "targeted",
      policyvers: 33,
    });
  });
});
