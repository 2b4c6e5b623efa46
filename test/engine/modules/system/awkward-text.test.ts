// Awkward text either reaches the host exactly, or is refused by the module with nothing changed.
import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { KeelsonError } from "../../../../engine/errors.ts";
import { accountModules } from "../../../../engine/modules/accounts/index.ts";
import { factModules } from "../../../../engine/modules/facts/index.ts";
import { systemModules } from "../../../../engine/modules/system/index.ts";
import { sh } from "../../../../engine/transport/script.ts";
import { runModule } from "../../../support/modules.ts";
import { fc } from "../../../support/properties.ts";
import { publicKey } from "../accounts/keys.ts";
import { labHost } from "./lab-host.ts";

const MODULES = [...accountModules, ...systemModules, ...factModules];
const PIECES = [
  " ",
  "'",
  '"',
  "$HOME",
  "$(echo x)",
  "`echo x`",
  "\n",
  "-",
  "é",
  "字",
  "\\",
  "*",
  "#",
  ";",
  "%s",
  "\t",
];
const awkward = fc
  .tuple(fc.constantFrom("a", "-"), fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 3 }))
  .map(([first, pieces]) => `${first}${pieces.join("")}z`);
/** Every piece is tried at least once: with a line break, with both quotes, and with neither. */
const examples = [
  [`-${PIECES.join("")}z`],
  [`-${PIECES.join("").replaceAll(/[\n\t]/g, "")}z`],
  ["-a 'é' $HOME z"],
  ["aéz"],
];

const KEY = publicKey("awkward");
const ROOT = "/srv/awkward";
const STATE = sh`cat /etc/passwd /etc/group /etc/shadow /etc/hostname /proc/mounts; uname -n
  find ${ROOT} /etc/cron.d /var/spool/cron /etc/modprobe.d /etc/modules-load.d -printf '%p %s %T@\\n' 2>&1; :`;

const hasLineBreak = (text) => text.includes("\n");
const never = () => false;

describe("awkward text", () => {
  let host;
  before(async function () {
    this.timeout(600_000);
    ({ host } = await labHost());
    await output(sh`mkdir ${ROOT} && useradd -m -d ${ROOT}/home awkward`);
  });

  async function output(script) {
    const { status, stdout, stderr } = await host.run(script);
    assert.equal(status, 0, stderr.toString());
    return stdout.toString();
  }
  const run = (name, args) =>
    runModule(
      host,
      MODULES.find((module) => module.name === name),
      args,
    );

  /** `check` looks at what the module did with a text that `isRefused` lets through. */
  function passes(name, what, argsFor, isRefused, check?) {
    it(`passes through ${what} of ${name}`, async () => {
      const property = fc.asyncProperty(awkward, async (text) => {
        const args = await argsFor(text);
        if (isRefused(text)) {
          const state = await output(STATE);
          await assert.rejects(run(name, args), KeelsonError);
          return assert.equal(await output(STATE), state);
        }
        const result = await run(name, args);
        assert.deepEqual([result.failed, (await run(name, args)).changed], [false, false]);
        await check?.(text, result);
      });
      await fc.assert(property, { examples, numRuns: examples.length + 4, endOnFailure: true });
    });
  }

  // Debian's tools have rules of their own for names.
  const isNoName = (text) => !/^[a-z][\w-]*$/.test(text);
  for (const [module, database] of [
    ["user", "passwd"],
    ["group", "group"],
  ]) {
    passes(
      module,
      "the name",
      (name) => ({ name }),
      isNoName,
      (name) => output(sh`getent ${database} ${name}`),
    );
  }

  const fields = (text) => ({ comment: text, home: `${ROOT}/home-${text}`, shell: `/bin/${text}` });
  passes(
    "user",
    "the fields and the key",
    (text) => ({
      name: "odd",
      ...fields(text),
      generate_ssh_key: true,
      ssh_key_type: "ed25519",
      ssh_key_file: text,
      ssh_key_comment: text,
    }),
    (text) => /[\n\t]/.test(text),
    async (text) => {
      const { comment, home, shell } = fields(text);
      assert.deepEqual((await output(sh`getent passwd odd`)).split(":").slice(4), [
        comment,
        home,
        `${shell}\n`,
      ]);
      assert.equal(await output(sh`cut -d ' ' -f 3- ${`${home}/${text}.pub`}`), `${text}\n`);
    },
  );

  const keyFile = (text) => `${ROOT}/home/${text}/${text}`;
  passes(
    "authorized_key",
    "the path",
    (text) => ({ user: "awkward", key: KEY, path: keyFile(text) }),
    never,
    async (text) => assert.equal(await output(sh`cat ${keyFile(text)}`), `${KEY}\n`),
  );
  const command = (text) => `command="${text.replaceAll('"', '\\"')}"`;
  passes(
    "authorized_key",
    "the comment and options",
    (comment) => ({ user: "awkward", key: KEY, comment, key_options: command(comment) }),
    hasLineBreak,
    async (text) => {
      const file = `${ROOT}/home/.ssh/authorized_keys`;
      assert.equal(await output(sh`cat ${file}`), `${command(text)} ${KEY} ${text}\n`);
      assert.match(await output(sh`ssh-keygen -l -f ${file}`), /^256 .*\(ED25519\)\n$/);
    },
  );

  const mounted = (text) => ({
    path: `${ROOT}/mount-${text}`,
    src: text,
    fstype: "tmpfs",
    fstab: `${ROOT}/fstab-${text}`,
  });
  for (const state of ["mounted", "ephemeral"]) {
    passes(
      "mount",
      `the ${state} path and source`,
      (text) => ({ ...mounted(text), state }),
      never,
      async (text) => {
        const { path, fstab } = mounted(text);
        for (const table of state === "mounted" ? [[], ["--fstab", "--tab-file", fstab]] : [[]]) {
          const { filesystems } = JSON.parse(
            await output(sh`findmnt ${table} --json -o SOURCE,TARGET --mountpoint ${path}`),
          );
          assert.deepEqual(filesystems, [{ source: text, target: path }]);
        }
        await run("mount", { ...mounted(text), state: "absent" });
        assert.equal(await output(sh`! test -e ${path} && cat ${fstab}`), "");
      },
    );
  }

  passes(
    "hostname",
    "the name",
    (text) => ({ name: `${text}.` }),
    () => true,
  );

  passes(
    "cron",
    "the name and job",
    (text) => ({ user: "awkward", name: text, job: text }),
    hasLineBreak,
    async (text) =>
      assert.equal(
        await output(sh`crontab -u awkward -l && crontab -u awkward -r`),
        `#Ansible: ${text}\n* * * * * ${text}\n`,
      ),
  );
  passes(
    "cron",
    "a variable and its file",
    (value) => ({ cron_file: `${ROOT}/cron-${value}`, env: true, name: "A", value }),
    (text) => hasLineBreak(text) || (text.includes('"') && text.includes("'")),
    async (text) => assert.equal((await output(sh`cat ${`${ROOT}/cron-${text}`}`)).slice(3, -2), text),
  );

  const setting = (value) => ({
    name: "kernel.x",
    value,
    reload: false,
    sysctl_file: `${ROOT}/sysctl-${value}`,
  });
  passes("sysctl", "the value and file", setting, hasLineBreak, async (text) =>
    assert.equal(await output(sh`cat ${setting(text).sysctl_file}`), `kernel.x=${text}\n`),
  );
  passes(
    "sysctl",
    "the name",
    (name) => ({ ...setting("1"), name, ignoreerrors: true, reload: true }),
    (text) => /^-|[\s*]/.test(text),
    async (text) =>
      assert.ok((await output(sh`cat ${setting("1").sysctl_file}`)).split("\n").includes(`${text}=1`)),
  );

  passes(
    "modprobe",
    "the name",
    (text) => ({ name: `${text}.`, persistent: "present" }),
    () => true,
  );
  passes(
    "modprobe",
    "the parameters",
    (text) => ({ name: "overlay", params: `a="${text}"`, persistent: "present" }),
    (text) => /["\n\\]/.test(text),
    async (text) =>
      assert.ok(
        (await output(sh`modprobe --showconfig`))
          .split("\n")
          .includes(`options overlay a="${text.replaceAll("\t", " ")}"`),
      ),
  );

  // A unit's name holds other characters as escapes, which systemctl writes itself.
  const unitFile = (text) => sh`"/run/systemd/system/$(systemd-escape --mangle -- ${text} 2>/dev/null)"`;
  passes(
    "systemd",
    "the name",
    async (name) => {
      await output(
        sh`printf '[Service]\\nType=oneshot\\nRemainAfterExit=yes\\nExecStart=true\\n' >${unitFile(name)}`,
      );
      return { name, state: "started" };
    },
    (text) => text.includes("*"),
    (text) => output(sh`unit=${unitFile(text)}; systemctl is-active -- "\${unit##*/}"`),
  );

  passes(
    "wait_for",
    "the path and pattern",
    async (text) => {
      const path = `${ROOT}/wait-${text}`;
      await output(sh`printf '<%s>' ${text} >${path}`);
      return { path, search_regex: `<(${text.replaceAll(/[$()*\\]/g, "\\$&")})>`, timeout: 0 };
    },
    never,
    (text, { match_groups }) => assert.deepEqual(match_groups, [text]),
  );

  passes(
    "getent",
    "the key",
    (key) => ({ database: "services", key, fail_key: false }),
    never,
    (key, { facts }) => assert.deepEqual(facts, { getent_services: { [key]: null } }),
  );

  passes(
    "setup",
    "the subset",
    (text) => ({ gather_subset: [text] }),
    () => true,
  );
  it("passes from the host through the facts of setup", async () => {
    const setup = MODULES.find(({ name }) => name === "setup");
    const property = fc.asyncProperty(awkward, async (text) => {
      const inEnvironment = { run: (script) => host.run(script, { env: { AWKWARD: text } }) };
      const path = `${ROOT}/fact-${text}`;
      await output(sh`mkdir ${path} && mount -t tmpfs ${`/${text}`} ${path}`);
      const { facts } = await runModule(inEnvironment, setup, {
        gather_subset: "mounts",
        filter: [text, "env", "mounts"],
      });
      await output(sh`umount ${path} && rmdir ${path}`);
      assert.deepEqual(
        [facts.env.AWKWARD, facts.mounts.find(({ mount }) => mount === path)?.device],
        [text, `/${text}`],
      );
    });
    await fc.assert(property, { examples, numRuns: examples.length + 4, endOnFailure: true });
  });
});
