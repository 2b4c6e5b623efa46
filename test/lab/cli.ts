// `npm run lab`: the lab for people.
import { Command } from "commander";
import type { Outcome } from "./commands.ts";
import { DEMO_LAB, Lab, labBundle } from "./lab.ts";

const program = new Command("npm run lab --")
  .description("Debian hosts with systemd and sshd, in namespaces on this machine")
  .option("--lab <name>", "the lab to act on; npm start makes the default one", DEMO_LAB)
  .enablePositionalOptions();

const labName = () => program.opts<{ lab: string }>().lab;
const openLab = () => Lab.open(labName());
// npm runs scripts in the project's root, but paths are typed relative to where the user is.
const terminal = { live: true, cwd: process.env.INIT_CWD };
const exitLike = ({ status }: Outcome) => void (process.exitCode = status);

function hostNamed(lab: Lab, name: string) {
  const host = lab.hosts.find((candidate) => candidate.name === name);
  if (!host) throw new Error(`${lab.name} has no ${name}, only ${lab.hosts.map((h) => h.name).join(", ")}`);
  return host;
}

/** A command that hands all its arguments, flags included, to another program. */
const wrapper = (usage: string, description: string) =>
  program.command(usage).description(description).helpOption(false).passThroughOptions().allowUnknownOption();

program
  .command("up")
  .description("boot bare hosts that stay until `down`, or start an existing lab's")
  .argument("[hosts]", "how many the lab should have at least", Number, 3)
  .action(async (hosts: number) => {
    const lab = await Lab.keepUp(labName(), hosts);
    for (const host of lab.hosts) console.log(`${host.name}  ${host.address}`);
    console.log(`Inventory: ${lab.writeInventory({ file: "all-hosts.yml" })}`);
  });

wrapper("ssh <host> [command...]", "log in to a host as root").action(
  async (name: string, command: string[]) => {
    const lab = openLab();
    exitLike(await lab.exec([...lab.sshCommand(hostNamed(lab, name)), ...command], terminal));
  },
);

wrapper("kubectl [args...]", "run kubectl against the lab's cluster").action(async (args: string[]) =>
  exitLike(await openLab().kubectl(args, terminal)),
);

wrapper("keelson [args...]", "run keelson where it can reach the hosts").action(async (args: string[]) =>
  exitLike(await openLab().keelson(args, terminal)),
);

wrapper("exec <command...>", "run any program where it can reach the hosts").action(async (argv: string[]) =>
  exitLike(await openLab().exec(argv, terminal)),
);

program
  .command("bundle [version]")
  .description("print the folder of the lab's offline bundle, building it if need be")
  .action(async (version?: string) => console.log(await labBundle(version)));

program
  .command("list")
  .description("show every lab on this machine")
  .action(() => {
    for (const { name, hosts } of Lab.names().map((each) => Lab.open(each))) {
      console.log(
        `${name}: ${hosts.filter((host) => host.isRunning).length} of ${hosts.length} hosts running`,
      );
    }
  });

program
  .command("down")
  .description("remove the lab and its disks")
  .action(async () => {
    if (!Lab.names().includes(labName())) return console.log(`There is no lab named ${labName()}.`);
    await openLab().destroy();
    console.log(`Removed the lab ${labName()}.`);
  });

program
  .command("reap")
  .description("remove the labs of test runs that died")
  .action(() => Lab.reap());

await program.parseAsync().catch((error: Error) => program.error(error.message));
