// Measures the transport against a loopback sshd: npx tsx test/engine/transport/bench.ts
import { execFileSync } from "node:child_process";
import { createReadStream, createWriteStream, rmSync } from "node:fs";
import { finished } from "node:stream/promises";
import { Connections } from "../../../engine/transport/connections.ts";
import { sh } from "../../../engine/transport/script.ts";
import { targetOf } from "../../../engine/transport/target.ts";
import { scopeOf } from "../../support/modules.ts";
import { scratch } from "../../support/scratch.ts";
import { startSshd } from "../../support/sshd.ts";

const [REQUESTS, SIZE] = [2000, 10 ** 9];
const sshd = await startSshd({ config: "Subsystem sftp internal-sftp" });
const connections = new Connections({});
const hostAt = (name, variables = sshd.variables) => connections.host(targetOf(name, scopeOf(variables), {}));

async function medianSeconds(work, reset = () => {}) {
  const times = [];
  for (let round = 0; round < 3; round++) {
    reset();
    const began = performance.now();
    await work(round);
    times.push((performance.now() - began) / 1000);
  }
  return times.sort((a, b) => a - b)[1];
}

const bastion = `Host bastion\nHostName 127.0.0.1\nPort ${sshd.port}\nIdentityFile ${sshd.key}\nUserKnownHostsFile ${sshd.knownHosts}`;
const jump = { ansible_ssh_extra_args: `-F ${scratch({ bastion })}/bastion -J bastion` };
const system = { ansible_connection: "openssh" };
const WAYS = { ssh2: {}, "ssh2, bastion": jump, ssh: system, "ssh, bastion": { ...system, ...jump } };
for (const [way, more] of Object.entries(WAYS)) {
  const at = (name) => hostAt(name, { ...sshd.variables, ...more });
  const host = at("one");
  const seconds = await medianSeconds(async () => {
    for (let count = 0; count < REQUESTS / 10; count++) await host.run(sh`:`);
  });
  const logins = await medianSeconds((round) =>
    Promise.all([...Array(20).keys()].map((n) => at(`h${round}-${n}`).run(sh`:`))),
  );
  console.log(
    `${way}: ${Math.round(REQUESTS / 10 / seconds)} requests/s, 20 logins in ${logins.toFixed(2)} s`,
  );
}

const remote = hostAt("remote");
for (const [name, host] of Object.entries({
  local: hostAt("local", { ansible_connection: "local" }),
  ssh: remote,
})) {
  for (const [kind, options] of Object.entries({
    plain: {},
    foreign: { foreign: true },
    "1 kB input": { stdin: "x".repeat(1000) },
  })) {
    const seconds = await medianSeconds(async () => {
      for (let count = 0; count < REQUESTS; count++) await host.run(sh`:`, options);
    });
    console.log(`${name}, ${kind}: ${Math.round(REQUESTS / seconds)} requests/s`);
  }
}

const folder = scratch();
const [source, copy] = [`${folder}/source`, `${folder}/copy`];
execFileSync("sh", ["-c", `head -c ${SIZE} /dev/urandom >${source}; sync ${source}`]);
const scp = (from, to) =>
  execFileSync("scp", [
    "-qF",
    "none",
    "-P",
    String(sshd.port),
    "-i",
    sshd.key,
    "-o",
    "IdentityAgent=none",
    "-o",
    `UserKnownHostsFile=${sshd.knownHosts}`,
    from,
    to,
  ]);
const transfers = {
  upload: () => remote.run(sh`cat >${copy}`, { stdin: { size: SIZE, open: () => createReadStream(source) } }),
  "scp upload": () => scp(source, `root@127.0.0.1:${copy}`),
  async download() {
    const stdout = createWriteStream(copy);
    await remote.run(sh`cat ${source}`, { stdout });
    await finished(stdout.end());
  },
  "scp download": () => scp(`root@127.0.0.1:${source}`, copy),
};
for (const [name, transfer] of Object.entries(transfers)) {
  const seconds = await medianSeconds(transfer, () => rmSync(copy, { force: true }));
  execFileSync("cmp", [source, copy]);
  console.log(`1 GB ${name}: ${seconds.toFixed(1)} s`);
}
console.log(`Peak memory: ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
await connections.close();
await sshd.stop();
