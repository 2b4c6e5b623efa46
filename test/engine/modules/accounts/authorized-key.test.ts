import assert from "node:assert/strict";
import { before, describe, it } from "mocha";
import { authorizedKey } from "../../../../engine/modules/accounts/authorized-key.ts";
import { parseKey, withKeys, withoutKeys } from "../../../../engine/modules/accounts/public-keys.ts";
import { sh } from "../../../../engine/transport/script.ts";
import { runModule } from "../../../support/modules.ts";
import { fc } from "../../../support/properties.ts";
import { convergeInTwo, labHost } from "../system/lab-host.ts";
import { publicKey } from "./keys.ts";

const [A, B, C] = ["a", "b", "c"].map(publicKey);

describe("authorized_key", () => {
  let machine, host;
  before(async function () {
    this.timeout(600_000);
    ({ machine, host } = await labHost());
  });
  const run = (args, options?) => runModule(host, authorizedKey, args, options);
  const converge = (args) => convergeInTwo(host, authorizedKey, args);
  const keysOf = (user) => machine.run(`cat ~${user}/.ssh/authorized_keys`);
  const rightsOf = (user) => machine.run(`cd ~${user}/.ssh; stat -c '%U:%G %a' . *`);

  it("lets a key log in, and then manage its own file", async () => {
    await machine.run("useradd -m -p '*' ida");
    const key = await machine.run("cat /root/.ssh/authorized_keys");
    const { keyfile, state } = await converge({ user: "ida", key });
    assert.deepEqual([keyfile, state], ["/home/ida/.ssh/authorized_keys", "present"]);
    assert.equal(await rightsOf("ida"), "ida:ida 700\nida:ida 600");
    const { host: asIda } = await labHost({ user: "ida" });
    assert.equal((await asIda.run(sh`id -un`)).stdout.toString(), "ida\n");
    await convergeInTwo(asIda, authorizedKey, { user: "ida", key: A });
  });

  it("adds, changes and removes keys, and keeps the other lines", async () => {
    await machine.run(
      `useradd -m jo; mkdir ~jo/.ssh; printf '# mine\n${A}  old\n#${B}' >~jo/.ssh/authorized_keys`,
    );
    await converge({ user: "jo", key: `${B} b\r\n\r\n# note\n${C}\n` });
    assert.equal(await rightsOf("jo"), "jo:jo 700\njo:jo 600");
    const key_options = 'no-pty,command="echo \\"a, b\\" ssh-rsa AAAA"';
    await converge({ user: "jo", key: B, key_options, comment: "new" });
    await converge({ user: "jo", key: `${C} other`, state: "absent" });
    assert.equal(await keysOf("jo"), `# mine\n${A}  old\n#${B}\n${key_options} ${B} new`);
    await converge({ user: "jo", key: C, exclusive: true });
    assert.equal(await keysOf("jo"), `# mine\n#${B}\n${C}`);
  });

  it("reads keys from a URL, but takes no empty answer for an exclusive list", async () => {
    await machine.run(`useradd -m kim; echo '${A}' >/root/some.keys; : >/root/no.keys`);
    await converge({ user: "kim", key: "file:///root/some.keys" });
    await assert.rejects(
      run({ user: "kim", key: "file:///root/no.keys", exclusive: true }),
      /would lock kim out/,
    );
    await assert.rejects(run({ user: "kim", key: "file:///root/none", exclusive: true }), /curl/);
    assert.equal(await keysOf("kim"), A);
  });

  it("writes to a folder of root's without giving it away", async () => {
    await machine.run("useradd lou; mkdir -m 755 /etc/ssh/keys");
    await converge({ user: "lou", key: A, path: "/etc/ssh/keys/lou" });
    assert.equal(await machine.run("cd /etc/ssh/keys; stat -c '%U %a' . lou"), "root 755\nlou 600");
    await assert.rejects(run({ user: "lou", key: A }), /No such file or directory/);
  });

  it("refuses bad input, and a missing user except as a prediction", async () => {
    await assert.rejects(
      run({ user: "root", key: `${A}\nsecret` }),
      /^Error: Line 2 of 'key' is not an SSH public key$/,
    );
    await assert.rejects(run({ user: "root", key: A, comment: `a\n${B}` }), /single line/);
    await assert.rejects(run({ user: "root", key: A, key_options: `no-pty ${B}` }), /not a list of options/);
    await assert.rejects(run({ user: "nemo", key: A }), /There is no user nemo/);
    const { changed, warnings } = await run({ user: "nemo", key: A }, { check: true });
    assert.deepEqual([changed, warnings.length], [true, 1]);
  });

  it("replaces a link, or follows it if asked", async () => {
    await machine.run(
      `useradd -m max; cd ~max; runuser -u max -- sh -c 'mkdir .ssh; : >real; ln -s ../real .ssh/authorized_keys'`,
    );
    await converge({ user: "max", key: A, follow: true });
    await converge({ user: "max", key: B });
    assert.deepEqual([await machine.run("cat ~max/real"), await keysOf("max")], [A, `${A}\n${B}`]);
  });

  it("is not led out of a home by the user's links", async () => {
    await machine.run(`useradd -m ned; mkdir -m 755 /srv/roots; cd /srv/roots
      echo public >authorized_keys; echo private >secret; chmod 600 secret`);
    const state = () => machine.run("cd /srv/roots; find . -printf '%p %u %m\\n'; cat *");
    const original = await state();
    for (const [link, follow] of [
      ["ln -s /srv/roots .ssh", false],
      ["ln -s /srv/roots .ssh", true],
      ["mkdir .ssh; ln -s /srv/roots/secret .ssh/authorized_keys", false],
      ["mkdir .ssh; ln -s /srv/roots/authorized_keys .ssh/authorized_keys", true],
      ["mkdir .ssh; ln -s /srv/roots/new .ssh/authorized_keys", true],
    ]) {
      await machine.run(`cd ~ned; rm -rf .ssh; runuser -u ned -- sh -c '${link}'`);
      await assert.rejects(run({ user: "ned", key: A, follow }), /permission denied/i, link);
      assert.equal(await state(), original);
    }
  });

  it("loses no key when several tasks add theirs at once", async () => {
    await machine.run("useradd -m oz");
    await Promise.all([A, B, C].map((key) => run({ user: "oz", key })));
    assert.deepEqual((await keysOf("oz")).split("\n").sort(), [A, B, C].sort());
  });

  it("edits any file idempotently, touching only its own key", () => {
    const ours = [A, `  no-pty ${A} x`, `from="a b",no-pty\t${A}`];
    const line = fc.constantFrom(
      ...ours,
      B,
      `#${A}`,
      `# ${A}`,
      `command="${A} " ${B}`,
      `${B} ${A}`,
      "",
      "junk",
    );
    const others = (lines) => lines.filter((each) => !ours.includes(each));
    const keys = [parseKey(A)];
    const property = fc.property(fc.array(line), (lines) => {
      const edited = withKeys(lines, keys, false);
      assert.deepEqual(withKeys(edited, keys, false), edited);
      assert.deepEqual([others(edited), edited.filter((each) => ours.includes(each))], [others(lines), [A]]);
      assert.deepEqual(withoutKeys(lines, keys), others(lines));
    });
    fc.assert(property);
  });
});
