import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { cron } from "../../../../engine/modules/system/cron/cron.ts";
import { sh } from "../../../../engine/transport/script.ts";
import { runModule } from "../../../support/modules.ts";
import { convergeInTwo, labHost } from "./lab-host.ts";

describe("cron", () => {
  let machine, host;
  before(async function () {
    this.timeout(600_000);
    ({ machine, host } = await labHost());
  });
  const run = (args, options?) => runModule(host, cron, args, options);
  const converge = (args) => convergeInTwo(host, cron, args);

  it("adds, changes, adopts and removes jobs, and keeps the other lines", async () => {
    await machine.run("printf '# mine\n@daily by-hand\n' | crontab -");
    await converge({ name: "a", job: "one\n", minute: "*/5", hour: "1-3,7", dow: "mon" });
    assert.equal(await machine.run("crontab -l | tail -n 2"), "#Ansible: a\n*/5 1-3,7 * * mon one");
    const { jobs } = await converge({ name: "b", job: "by-hand", special_time: "daily" });
    assert.deepEqual(jobs, ["b", "a"]);
    await converge({ name: "a", job: "two", minute: 0, disabled: true });
    const { backup_file } = await converge({ name: "b", state: "absent", backup: true });
    assert.equal(await machine.run("crontab -l"), "# mine\n#Ansible: a\n#0 * * * * two");
    assert.equal(
      await machine.run(`stat -c %a ${backup_file}; grep by-hand ${backup_file}`),
      "600\n@daily by-hand",
    );
  });

  it("keeps variables in order", async () => {
    const variable = (name, value, rest?) => ({ name, value, env: true, user: "lab", ...rest });
    await converge(variable("A", "1"));
    await converge(variable("B", ""));
    await converge(variable("C", "3", { insertafter: "B" }));
    await converge(variable("A", "x y"));
    await converge(variable("B", undefined, { state: "absent" }));
    assert.equal(await machine.run("crontab -u lab -l"), 'C="3"\nA="x y"');
    await assert.rejects(run(variable("D", "4", { insertbefore: "Z" })), /has no variable Z/);
  });

  it("writes a file that cron runs, and removes it with its last line", async () => {
    const variable = { cron_file: "greet", name: "WORDS", env: true, value: 'say "é" $x' };
    const job = { cron_file: "greet", name: "greet", user: "lab", special_time: "reboot" };
    await converge(variable);
    await converge({ ...job, job: "printenv WORDS >/tmp/greeting" });
    const greeting = await machine.run(`cron -f >/dev/null 2>&1 & daemon=$!
      timeout 20 sh -c 'until [ -s /tmp/greeting ]; do sleep 0.05; done'; kill $daemon; cat /tmp/greeting`);
    assert.equal(greeting, variable.value);
    await converge({ ...job, state: "absent" });
    await converge({ ...variable, state: "absent" });
    await machine.run("! test -e /etc/cron.d/greet");
  });

  it("loses no job when several tasks add theirs at once", async () => {
    for (const [place, read] of [
      [{ user: "daemon" }, "crontab -u daemon -l"],
      [{ user: "daemon", cron_file: "shared" }, "cat /etc/cron.d/shared"],
    ] as const) {
      await Promise.all(["a", "b", "c"].map((name) => run({ ...place, name, job: `echo ${name}` })));
      assert.equal(await machine.run(`${read} | grep -c echo`), "3");
    }
  });

  it("never takes a table that it cannot read for an empty one", async () => {
    const failing = {
      run: (script) => host.run(sh`crontab() { echo "I/O error" >&2; return 1; }; ${script}`),
    };
    await assert.rejects(
      runModule(failing, cron, { name: "a", job: "x" }),
      /Could not read the crontab: I\/O error/,
    );
  });

  it("refuses what cron would misread", async () => {
    for (const [args, message] of [
      [{ job: "x\n* * * * * y" }, /'job' must be a single line/],
      [{ minute: 60 }, /not a valid 'minute'/],
      [{ hour: "1 2" }, /not a valid 'hour'/],
      [{ day: "*/0" }, /not a valid 'day'/],
      [{ special_time: "daily", hour: 1 }, /cannot be combined/],
      [{ cron_file: "x" }, /needs a 'user'/],
      [{ cron_file: "../crontab", user: "root" }, /belongs to the system/],
      [{ user: "nemo" }, /Could not write the crontab of nemo/],
    ] as const) {
      await assert.rejects(run({ name: "bad", job: "x", ...args }), message);
    }
  });
});
