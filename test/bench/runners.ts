import { join } from "node:path";
import { quote } from "shlex";
import type { Outcome } from "../lab/commands.ts";
import type { Lab } from "../lab/lab.ts";
import { installPeers } from "./peers.ts";
import type { Workload } from "./workload.ts";

/** One way of running a workload on all of a lab's hosts. */
export interface Runner {
  label: string;
  /** The whole process, which is what gets timed. */
  run(): Promise<Outcome>;
  /** How many changes each host that succeeded reports. */
  changesIn(outcome: Outcome): number[];
  /** Whether it runs the workload on blank hosts before it is timed. */
  warmsUp: boolean;
  maxRuns?: number;
}

// OpenSSH's default key exchange is post-quantum and slow. All runners get the one that ssh2 picks on Node 20.
const KEY_EXCHANGE = "-o KexAlgorithms=curve25519-sha256";

export const changesInRecap = ({ stdout }: Pick<Outcome, "stdout">) =>
  [...stdout.matchAll(/^\S+ +: ok=\d+ +changed=(\d+) +unreachable=0 +failed=0 /gm)].map(([, n]) => Number(n));

function keelson(lab: Lab, { playbook }: Workload): Runner {
  const inventory = lab.writeInventory();
  return {
    label: "Keelson",
    run: () => lab.keelson(["run", "-i", inventory, playbook], { env: { NO_COLOR: "1" } }),
    changesIn: changesInRecap,
    warmsUp: true,
  };
}

async function ansiblePlaybook(lab: Lab, { playbook }: Workload, strategy: string) {
  const { python, libraries, versionOf } = await installPeers();
  const argv = [python, "-m", "ansible", "playbook", "-i", lab.writeInventory(), playbook];
  const env = {
    PYTHONPATH: libraries,
    LC_ALL: "C.UTF-8",
    ANSIBLE_CONFIG: join(import.meta.dirname, "ansible.cfg"),
    ANSIBLE_HOME: join(lab.folder, "ansible"),
    ANSIBLE_SSH_CONTROL_PATH_DIR: join(lab.folder, "ansible"),
    ANSIBLE_SSH_ARGS: `-o ControlMaster=auto -o ControlPersist=10m ${KEY_EXCHANGE}`,
    ANSIBLE_FORKS: String(lab.hosts.length),
    ANSIBLE_STRATEGY: strategy,
    ANSIBLE_STRATEGY_PLUGINS: join(libraries, "ansible_mitogen/plugins/strategy"),
  };
  return { run: () => lab.exec(argv, { env }), changesIn: changesInRecap, versionOf };
}

async function ansible(lab: Lab, workload: Workload): Promise<Runner> {
  const { versionOf, ...runner } = await ansiblePlaybook(lab, workload, "linear");
  // A run takes minutes.
  return { ...runner, label: `ansible-core ${versionOf("ansible_core")}`, warmsUp: false, maxRuns: 1 };
}

async function mitogen(lab: Lab, workload: Workload): Promise<Runner> {
  const { versionOf, ...runner } = await ansiblePlaybook(lab, workload, "mitogen_linear");
  const label = `ansible-core ${versionOf("ansible_core")} with Mitogen ${versionOf("mitogen")}`;
  return { ...runner, label, warmsUp: true };
}

function floor(lab: Lab, { floorScript }: Workload): Runner {
  const logins = lab.hosts.map((host) => {
    const [ssh, ...args] = lab.sshCommand(host);
    return `${ssh} ${KEY_EXCHANGE} ${args.map(quote).join(" ")} sh <${quote(floorScript)} | tail -n 1 &`;
  });
  return {
    label: "Shell floor",
    run: () => lab.exec(["sh", "-c", [...logins, "wait"].join("\n")]),
    changesIn: ({ stdout }) => (stdout.match(/^finished$/gm) ?? []).map(() => 0),
    warmsUp: false,
  };
}

export const RUNNERS = { keelson, mitogen, ansible, floor };
