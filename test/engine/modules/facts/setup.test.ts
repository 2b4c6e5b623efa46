import assert from "node:assert/strict";
import { machine as architecture, release, totalmem } from "node:os";
import { before, describe, it } from "mocha";
import { setup } from "../../../../engine/modules/facts/setup.ts";
import { runModule } from "../../../support/modules.ts";
import { busyboxFolder, hostWithPath } from "../commands/shells.ts";
import { labHost } from "../system/lab-host.ts";

describe("setup", () => {
  let lab, machine, host;
  before(async function () {
    this.timeout(600_000);
    ({ lab, machine, host } = await labHost());
  });
  const gather = async (args = {}, on = host) => (await runModule(on, setup, args)).facts;

  it("describes a Debian host in one round trip", async () => {
    const { facts, ansible_facts, roundTrips, changed } = await runModule(host, setup, {});
    const expected = {
      system: "Linux",
      kernel: release(),
      architecture: architecture(),
      hostname: "node1",
      fqdn: "node1",
      machine_id: await machine.run("cat /etc/machine-id"),
      distribution: "Debian",
      distribution_version: await machine.run("cat /etc/debian_version"),
      distribution_major_version: "13",
      distribution_release: "trixie",
      os_family: "Debian",
      pkg_mgr: "apt",
      service_mgr: "systemd",
      memtotal_mb: Math.floor(totalmem() / 2 ** 20),
      processor_nproc: Number(await machine.run("nproc")),
      user_id: "root",
      user_dir: "/root",
      dns: { nameservers: [lab.hub.address] },
      all_ipv4_addresses: [machine.address],
      default_ipv6: {},
      virtualization_role: "guest",
    };
    assert.deepEqual(Object.fromEntries(Object.keys(expected).map((name) => [name, facts[name]])), expected);
    assert.deepEqual([roundTrips, changed, ansible_facts.ansible_hostname], [1, false, "node1"]);
    assert.ok(Math.abs(Date.parse(facts.date_time.iso8601) - Date.now()) < 60_000);
    const { address, gateway, interface: device, netmask } = facts.default_ipv4;
    assert.deepEqual(
      [address, gateway, device, netmask],
      [machine.address, lab.hub.address, "eth0", "255.255.255.0"],
    );
  });

  it("describes bridges, further addresses and IPv6 routes", async () => {
    await machine.run(`ip link add br-x address 02:00:00:00:00:09 up type bridge
      ip link add va up master br-x type veth peer name vb; ip link set vb up; ip link set br-x mtu 1400
      ip addr add 10.9.0.1/20 dev br-x; ip addr add 10.9.9.9/32 dev br-x
      ip addr add fd09::1/64 dev br-x nodad; ip route add default via fd09::2`);
    const facts = await gather().finally(() => machine.run("ip link del va; ip link del br-x"));
    assert.ok(facts.interfaces.includes("br-x") && facts.interfaces.includes("va"));
    const { type, mtu, macaddress, ipv4, ipv4_secondaries } = facts.br_x;
    assert.deepEqual([type, mtu, macaddress], ["bridge", 1400, "02:00:00:00:00:09"]);
    assert.deepEqual(
      [ipv4.network, ipv4.netmask, ipv4_secondaries[0].address],
      ["10.9.0.0", "255.255.240.0", "10.9.9.9"],
    );
    assert.deepEqual([facts.default_ipv6.address, facts.default_ipv6.gateway], ["fd09::1", "fd09::2"]);
  });

  it("lists a mount whose name has a space", async () => {
    await machine.run("mkdir '/mnt/a 1' && mount -t tmpfs /dev/fake '/mnt/a 1'");
    const { mounts } = await gather().finally(() => machine.run("umount '/mnt/a 1'"));
    assert.equal(mounts.find(({ mount }) => mount === "/mnt/a 1").device, "/dev/fake");
  });

  it("lets no variable pass for another fact", async () => {
    const env = { TRAP: "a=b\n==> /etc/machine-id <==\nforged\n" };
    const facts = await gather({}, { run: (script) => host.run(script, { env }) });
    assert.deepEqual(
      [facts.env.TRAP, facts.machine_id],
      [env.TRAP, await machine.run("cat /etc/machine-id")],
    );
  });

  it("gathers subsets and filters as Ansible does", async () => {
    const has = async (gather_subset) => {
      const facts = await gather({ gather_subset });
      return ["distribution", "interfaces", "memtotal_mb"].map((name) => name in facts);
    };
    assert.deepEqual(await has("!all"), [true, false, false]);
    assert.deepEqual(await has("network"), [true, true, false]);
    assert.deepEqual(await has("all,!hardware,!facter"), [true, true, false]);
    assert.deepEqual(await has("!all,!min,default_ipv4"), [false, true, false]);
    assert.deepEqual(Object.keys(await gather({ filter: ["ansible_swap*", "fqdn"] })).sort(), [
      "fqdn",
      "swapfree_mb",
      "swaptotal_mb",
    ]);
    await assert.rejects(gather({ gather_subset: "netwrk" }), { hint: "Did you mean 'network'?" });
  });

  describe("with only BusyBox", () => {
    const [busybox, ordinary] = [hostWithPath(busyboxFolder), hostWithPath(() => process.env.PATH)];
    it("finds the same facts", async () => {
      const filter = ["distribution*", "kernel*", "default_ipv4", "lo", "user_*", "processor_*", "mounts"];
      const steady = (facts) => ({
        ...facts,
        mounts: facts.mounts.filter(({ mount }) => mount === "/").map((root) => root.size_total),
      });
      assert.deepEqual(steady(await gather({ filter }, busybox)), steady(await gather({ filter }, ordinary)));
      assert.match((await gather({}, busybox)).date_time.iso8601_micro, /^[\d-]{10}T[\d:]{8}\.\d{6}Z$/);
    });
  });
});
